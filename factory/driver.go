package factory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site/bus"
	"github.com/ralphfactory/ralph-factory/internal/worker"
	"github.com/ralphfactory/ralph-factory/workflows"
)

const (
	// leaveTimeout bounds the wait for the Router when closing, and
	// hastyLeaveTimeout what is left of it once the caller is in a hurry.
	leaveTimeout      = 10 * time.Second
	hastyLeaveTimeout = time.Second
)

// driver is a Factory's worker, and the pipelines that it has taken on.
type driver struct {
	factory *Factory
	id      string
	// owner is who its pipelines are given to: its worker, or on a cluster the pool.
	owner  string
	worker *worker.Worker
	// life ends when the worker has stopped serving, with the cause.
	life  context.Context
	close func() error
	// finishNotifying sends what is owed, unless its context ends first.
	finishNotifying func(context.Context)
	// batches collects output from the start, since steps do not wait for Follow.
	batches chan *nats.Msg

	// following admits one Follow at a time, and guards the three fields below.
	following sync.Mutex
	narrator
	cursor journal.Cursor
	// released is set when Follow has let go of the pipelines.
	released bool

	mu        sync.Mutex
	pipelines []string
	taken     map[string]bool
}

// drive returns the driver, starting it and making the store if need be.
func (f *Factory) drive(ctx context.Context) (*driver, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, errClosed
	}
	if f.driver == nil {
		d, err := f.startDriver(ctx)
		if err != nil {
			return nil, err
		}
		f.driver = d
	}
	return f.driver, nil
}

func (f *Factory) startDriver(ctx context.Context) (*driver, error) {
	config, err := workflows.LoadConfig(f.project.ConfigFile())
	if err != nil {
		return nil, invalid{err}
	}
	slots := cmp.Or(f.opts.Slots, config.Slots)
	if err := f.store.Create(); err != nil {
		return nil, err
	}
	if err := f.project.Shield(ctx, string(f.store)); err != nil {
		f.opts.Logger.Warn().Err(err).Msg("git clean could delete the state folder")
	}

	release, err := f.link.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	d := &driver{factory: f, id: uuid.NewString(), taken: map[string]bool{}, batches: make(chan *nats.Msg, outputBacklog)}
	d.narrator = narrator{stories: map[string]*story{}, early: map[protocol.JobID][]earlyBatch{}}
	if d.owner = d.id; f.OnCluster() {
		d.owner = protocol.Pool
	}
	var leave func() error
	if d.cursor, err = f.journalEnd(ctx); err == nil {
		leave, err = f.store.Enter(d.id)
	}
	if err != nil {
		release()
		return nil, err
	}

	d.worker = worker.New(worker.Options{ID: d.id, Slots: max(slots, 0), Offer: f.offer(), Subjects: f.subjects, Runner: f.runner, Logger: f.opts.Logger})
	life, end := context.WithCancelCause(context.WithoutCancel(ctx))
	var serving sync.WaitGroup
	serve := d.worker.Serve
	if !f.works.Load() { // Only one that follows needs every worker's output.
		serve = f.listening(d.batches, serve)
	}
	serving.Go(func() { end(f.persist(life, serve)) })
	d.life, d.close = life, func() error {
		end(errClosed)
		serving.Wait()
		release()
		return leave()
	}
	d.finishNotifying = d.startNotifying(ctx, config)
	return d, nil
}

func (f *Factory) journalEnd(ctx context.Context) (end journal.Cursor, err error) {
	err = f.link.Do(ctx, func(ctx context.Context, conn *nats.Conn) error {
		end, err = journal.End(ctx, conn, f.subjects)
		return err
	})
	return end, err
}

// persist is link.Do for work that outwaits a host that has been stopped, or a cluster that is down.
func (f *Factory) persist(ctx context.Context, work func(context.Context, *nats.Conn) error) error {
	const warnEvery = 30 * time.Second
	for warned := (time.Time{}); ; {
		err := f.link.Do(ctx, work)
		if !errors.Is(err, bus.ErrUnreachable) {
			return err
		}
		if time.Since(warned) > warnEvery {
			f.opts.Logger.Warn().Err(err).Msg("still waiting")
			warned = time.Now()
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

func (d *driver) take(ids ...string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range ids {
		if !d.taken[id] {
			d.pipelines, d.taken[id] = append(d.pipelines, id), true
		}
	}
}

func (d *driver) has(id string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.taken[id]
}

func (d *driver) all() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.pipelines)
}

// stop ends the attempts and tells the Router. If the Router cannot be told,
// the next one finds the worker gone and comes to the same state.
func (d *driver) stop(hurry context.Context) error {
	d.worker.Stop()

	ctx, cancel := context.WithTimeout(d.life, leaveTimeout)
	defer cancel()
	ctx, cancelHasty := after(ctx, hurry, hastyLeaveTimeout)
	defer cancelHasty()
	err := d.worker.Settle(ctx)
	if err == nil {
		err = d.factory.ask(ctx, protocol.Request{Leave: &protocol.Leave{Worker: d.id}}, nil)
	}
	if err != nil {
		d.factory.opts.Logger.Debug().Err(err).Msg("left without the Router's word")
	}
	d.finishNotifying(hurry)
	if err := d.close(); err != nil {
		return fmt.Errorf("close the worker: %w", err)
	}
	return nil
}

// after returns a child of ctx that also ends a delay after trigger does.
func after(ctx, trigger context.Context, delay time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(trigger, func() { time.AfterFunc(delay, cancel) })
	return ctx, func() { stop(); cancel() }
}
