// Package driver is the part of a process that keeps pipelines moving: a worker
// of its own, the pipelines that it has taken on, the follower that reports
// what they do, and their notifications.
package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/operator"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/worker"
	"github.com/ralphfactory/ralph-factory/internal/worker/awake"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// ErrClosed is why a driver's work ends once it has been stopped.
var ErrClosed = errors.New("the factory is closed")

const (
	// leaveTimeout bounds the wait for the Router when stopping, and
	// hastyLeaveTimeout what is left of it once the caller is in a hurry.
	leaveTimeout      = 10 * time.Second
	hastyLeaveTimeout = time.Second
)

// Options configure a Driver.
type Options struct {
	// Slots is how many jobs run at once: 0 for the configuration's number, and negative for none.
	Slots int
	// Enlisted has the worker take jobs of any pipeline that the site gives it, and follow none.
	Enlisted bool
}

// Driver is safe for concurrent use.
type Driver struct {
	site   *site.Site
	id     string
	opts   Options
	worker *worker.Worker
	awake  *awake.Keeper
	// life ends when the worker has stopped serving, with the cause.
	life  context.Context
	close func() error
	// finishNotifying sends what is owed, unless its context ends first.
	finishNotifying func(context.Context)
	taken           *pipelineSet

	// following admits one Follow at a time, and guards the two fields below.
	following sync.Mutex
	follower  *follower
	// released is set when Follow has let go of the pipelines.
	released bool
}

// Start makes the store if need be, and starts a worker that has no pipeline yet.
func Start(ctx context.Context, s *site.Site, opts Options) (*Driver, error) {
	config, err := workflows.LoadConfig(s.Project.ConfigFile())
	if err != nil {
		return nil, protocol.Invalid(err)
	}
	if err := s.CreateStore(ctx); err != nil {
		return nil, err
	}
	release, err := s.Client.Link.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	d := &Driver{site: s, id: uuid.NewString(), opts: opts, taken: &pipelineSet{}, awake: keeper(s, config)}
	var leave func() error
	end, err := s.Client.End(ctx)
	if err == nil {
		leave, err = s.Store.Enter(d.id)
	}
	if err != nil {
		release()
		return nil, err
	}
	d.follower = newFollower(s.Client, d.id, s.Workers.Owner(d.id), d.taken, end)
	d.worker = worker.New(worker.Options{
		ID: d.id, Slots: max(cmp.Or(opts.Slots, config.Slots), 0), Offer: s.Workers.Offer(opts.Enlisted),
		Subjects: s.Client.Subjects, Runner: s.Runner, Awake: d.awake, Logger: s.Logger,
	})
	serve := d.worker.Serve
	if !opts.Enlisted { // Output is collected from the start, since steps do not wait for Follow.
		serve = d.follower.inbox.Filling(s.Client.Subjects, serve)
	}
	life, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	var serving sync.WaitGroup
	serving.Go(func() { stop(s.Client.Persist(life, serve)) })
	d.life, d.close = life, func() error {
		stop(ErrClosed)
		serving.Wait()
		d.awake.Rest()
		release()
		return leave()
	}
	d.finishNotifying = d.startNotifying(ctx, config)
	return d, nil
}

// keeper returns what keeps this machine awake, or nil if that is not wanted or not possible.
func keeper(s *site.Site, config workflows.Config) *awake.Keeper {
	if _, err := launch.FindProgram(awake.Command()[0], s.Runner.Getenv("PATH"), "/"); err != nil || !config.KeepAwake {
		return nil
	}
	return &awake.Keeper{Env: s.Env, Owner: proc.NewOwner(uuid.NewString())}
}

// Pipelines returns the ids of the pipelines that the driver has taken on, in that order.
func (d *Driver) Pipelines() []string { return d.taken.all() }

// Drives reports whether the driver has taken on a pipeline.
func (d *Driver) Drives(id string) bool { return d.taken.has(id) }

// Submit starts pipelines, all or none, and returns the id of each. Where an
// earlier run has started a task's pipeline, it is that one's id, which is
// also among earlier. The driver takes that pipeline on unless another has it.
func (d *Driver) Submit(ctx context.Context, submissions []protocol.Submission) (ids []string, earlier map[string]bool, _ error) {
	submit := &protocol.Submit{Worker: d.site.Workers.Owner(d.id), Pipelines: submissions}
	if err := d.site.Client.Ask(ctx, protocol.Request{Submit: submit}, &ids); err != nil {
		return nil, nil, err
	}
	var adopt protocol.Adopt
	earlier = map[string]bool{}
	for i, id := range ids {
		if id == submissions[i].ID {
			d.taken.add(id)
		} else {
			earlier[id], adopt.Pipelines = true, append(adopt.Pipelines, id)
		}
	}
	if len(earlier) == 0 {
		return ids, nil, nil
	}
	_, err := d.Adopt(ctx, adopt)
	return ids, earlier, err
}

// Adopt takes on unfinished pipelines that nobody drives, and ends what a killed factory has left of their jobs.
func (d *Driver) Adopt(ctx context.Context, adopt protocol.Adopt) (adopted protocol.Adopted, err error) {
	adopt.Worker = d.site.Workers.Owner(d.id)
	if err := d.site.Client.Ask(ctx, protocol.Request{By: operator.Name(), Adopt: &adopt}, &adopted); err != nil {
		return adopted, err
	}
	d.taken.add(adopted.Driven...)
	// A job ends its pipeline's orphans before it starts, but a paused pipeline starts none.
	return adopted, d.site.Runner.EndOrphans(adopted.Orphans)
}

// Follow tells the listener what the driver's pipelines do, until none of them
// can move without the operator or, with wait, until all have ended. It then
// lets go of them, and the next call takes them on again.
func (d *Driver) Follow(ctx context.Context, wait bool, listener Listener) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(d.life, func() { cancel(context.Cause(d.life)) })()

	d.following.Lock()
	defer d.following.Unlock()
	if ids := d.taken.all(); d.released && len(ids) > 0 {
		if _, err := d.Adopt(ctx, protocol.Adopt{Pipelines: ids}); err != nil {
			return err
		}
	}
	d.released = false
	if len(d.taken.all()) > 0 && !wait { // No job runs while a provider's limit is waited out.
		defer d.awake.Need()()
	}
	return d.site.Client.Persist(ctx, func(ctx context.Context, conn *nats.Conn) error {
		return d.follower.follow(ctx, conn, listener, func() (bool, error) {
			release := d.site.Workers.Release(d.id, d.taken.all)
			release.OnlyEnded = wait
			err := d.site.Client.Call(ctx, conn, protocol.Request{Release: &release}, &d.released)
			return d.released, err
		})
	})
}

// Serve keeps the site's pipelines moving until ctx ends.
func (d *Driver) Serve(ctx context.Context) error {
	return d.site.Workers.Serve(ctx, func(ctx context.Context) error {
		if d.opts.Slots < 0 {
			<-ctx.Done()
			return nil
		}
		return d.site.Client.Persist(ctx, d.takeUp)
	})
}

// takeUp adopts every free pipeline, and then each that is let go.
func (d *Driver) takeUp(ctx context.Context, conn *nats.Conn) error {
	subjects := d.site.Client.Subjects
	cursor, err := journal.End(ctx, conn, subjects)
	if err == nil {
		_, err = d.Adopt(ctx, protocol.Adopt{})
	}
	if err != nil {
		return err
	}
	return cursor.Follow(ctx, conn, subjects, func(commit []beads.Event) (err error) {
		var free []string
		for _, e := range commit {
			if e.Type == beads.PipelineReleased || e.Type == beads.PipelineReopened && e.Worker == "" {
				free = append(free, e.Pipeline)
			}
		}
		if len(free) > 0 {
			_, err = d.Adopt(ctx, protocol.Adopt{Pipelines: free})
		}
		return err
	})
}

// Work lets the worker take jobs until ctx ends, and returns when those under
// way have ended too, or [Driver.Stop] has interrupted them.
func (d *Driver) Work(ctx context.Context) error {
	select {
	case <-d.life.Done():
		return context.Cause(d.life)
	case <-ctx.Done():
	}
	d.worker.Drain()
	if err := d.worker.Settle(d.life); !errors.Is(err, ErrClosed) {
		return err
	}
	return nil
}

// Stop ends the attempts and tells the Router, with less patience once hurry
// ends. If the Router cannot be told, the next one finds the worker gone and
// comes to the same state.
func (d *Driver) Stop(hurry context.Context) error {
	d.worker.Stop()
	ctx, cancel := context.WithTimeout(d.life, leaveTimeout)
	defer cancel()
	defer context.AfterFunc(hurry, func() { time.AfterFunc(hastyLeaveTimeout, cancel) })()
	err := d.worker.Settle(ctx)
	if err == nil {
		err = d.site.Client.Ask(ctx, protocol.Request{Leave: &protocol.Leave{Worker: d.id}}, nil)
	}
	if err != nil {
		d.site.Logger.Debug().Err(err).Msg("left without the Router's word")
	}
	d.finishNotifying(hurry)
	if err := d.close(); err != nil {
		return fmt.Errorf("close the worker: %w", err)
	}
	return nil
}
