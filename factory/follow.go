package factory

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// FollowOptions configure [Factory.Follow].
type FollowOptions struct {
	// Wait stays for pipelines that wait for the operator, until they end.
	Wait bool
	// OnEvent, if set, gets each of the pipelines' events once, in order. It
	// may call the Factory's other methods, and being slow holds up no step.
	OnEvent func(Event)
	// OnOutput, if set, gets what the steps say, after the event that starts
	// each job and before the one that ends it.
	OnOutput func(Output)
	// OnEnd, if set, gets a pipeline that has ended, after its last event.
	// No two of the three are called at once.
	OnEnd func(Pipeline)
}

// Follow waits until none of the pipelines that this Factory submitted or
// resumed can move without the operator, and returns where they stand.
//
// It then lets go of them, so that another process can resume them. To go on
// here, answer and call Follow again.
func (f *Factory) Follow(ctx context.Context, opts FollowOptions) ([]Pipeline, error) {
	f.mu.Lock()
	d, closed := f.driver, f.closed
	f.mu.Unlock()
	if closed {
		return nil, errClosed
	}
	if d == nil {
		return nil, nil
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(d.life, func() { cancel(context.Cause(d.life)) })()

	d.following.Lock()
	defer d.following.Unlock()
	if ids := d.all(); d.released && len(ids) > 0 {
		if _, err := d.adopt(ctx, protocol.Adopt{Pipelines: ids}); err != nil {
			return nil, err
		}
	}
	d.released = false
	if err := f.persist(ctx, follower{d, opts}.follow); err != nil {
		return nil, err
	}
	if err := f.Collect(ctx); err != nil {
		return nil, err
	}
	return f.some(ctx, d.all())
}

type follower struct {
	*driver
	opts FollowOptions
}

// follow reads the journal until the Router agrees that nothing can move.
func (f follower) follow(ctx context.Context, conn *nats.Conn) error {
	subjects := f.factory.subjects
	tryRelease := func() error {
		release := &protocol.Release{Worker: f.id, OnlyEnded: f.opts.Wait}
		if f.factory.OnCluster() {
			release.Pipelines = f.all()
		}
		return f.factory.call(ctx, conn, protocol.Request{Release: release}, &f.released)
	}
	between, stop := f.interleave()
	defer stop()
	deliver := func(commit []beads.Event) (resting bool, err error) {
		between(func() { resting, err = f.deliver(ctx, conn, commit) })
		return resting, err
	}
	if _, err := deliver(f.untold); err != nil {
		return err
	}
	f.untold = nil
	if err := tryRelease(); err != nil {
		return err
	}
	if !f.released {
		err := f.cursor.Follow(ctx, conn, subjects, func(commit []beads.Event) error {
			if resting, err := deliver(commit); !resting {
				return err
			}
			if err := tryRelease(); err != nil || !f.released {
				return err
			}
			return journal.Stop
		})
		if err != nil {
			return err
		}
	}
	return f.cursor.Read(ctx, conn, subjects, func(commit []beads.Event) error {
		_, err := deliver(commit)
		return err
	})
}

// deliver hands on a commit's events, and reports whether it may have brought
// the pipelines to rest: it touched them, and started nothing.
func (f follower) deliver(ctx context.Context, conn *nats.Conn, commit []beads.Event) (bool, error) {
	var touched, started bool
	for i, e := range commit {
		if e.Worker == f.id {
			f.take(e.Pipeline)
		}
		if !f.has(e.Pipeline) {
			continue
		}
		touched = true
		started = started || e.Type == beads.AttemptStarted || e.Type == beads.AttemptContinued
		if f.stories[e.Pipeline] == nil && e.Type != beads.PipelineStarted {
			if err := f.recall(ctx, conn, e.Seq); err != nil {
				f.untold = commit[i:]
				return false, err
			}
		}
		if err := f.tell(e); err != nil {
			return false, err
		}
	}
	return touched && !started, nil
}
