package factory

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/journal"
	"github.com/ralphfactory/ralph-factory/internal/protocol"
)

// FollowOptions configure [Factory.Follow].
type FollowOptions struct {
	// Wait stays for pipelines that wait for the operator, until they end.
	Wait bool
	// OnEvent, if set, gets each of the pipelines' events once, in order. It
	// may call the Factory's other methods, and being slow holds up no step.
	OnEvent func(Event)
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
		return subjects.Ask(ctx, conn, protocol.Request{Release: release}, &f.released)
	}
	if err := tryRelease(); err != nil {
		return err
	}
	if !f.released {
		err := f.cursor.Follow(ctx, conn, subjects, func(commit []beads.Event) error {
			if !f.deliver(commit) {
				return nil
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
		f.deliver(commit)
		return nil
	})
}

// deliver hands on a commit's events, and reports whether it may have brought
// the pipelines to rest: it touched them, and started nothing.
func (f follower) deliver(commit []beads.Event) bool {
	var touched, started bool
	for _, e := range commit {
		if e.Worker == f.id {
			f.take(e.Pipeline)
		}
		if !f.has(e.Pipeline) {
			continue
		}
		touched = true
		started = started || e.Type == beads.AttemptStarted || e.Type == beads.AttemptContinued
		if f.opts.OnEvent != nil {
			f.opts.OnEvent(f.factory.describe(e))
		}
	}
	return touched && !started
}
