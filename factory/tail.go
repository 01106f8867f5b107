package factory

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
)

// TailOptions configure [Factory.Tail]. Both functions must be set.
type TailOptions struct {
	// OnStart is called first, with the Seq of the last event so far, or 0.
	OnStart func(seq uint64)
	// OnEvent gets each later event once, in order. Being slow holds up no step.
	OnEvent func(Event)
}

// Tail follows the journal from its present end until ctx ends, and returns
// why it stopped. Unlike [Factory.Events] it reads no history and never polls
// a journal, but it stays connected, so this process may come to host the Router.
func (f *Factory) Tail(ctx context.Context, opts TailOptions) error {
	var (
		cursor journal.Cursor
		last   uint64
	)
	if f.exists() {
		err := f.persist(ctx, func(ctx context.Context, conn *nats.Conn) (err error) {
			// In this order, so that the cursor is not ahead of the number.
			if cursor, err = journal.End(ctx, conn, f.subjects); err == nil {
				last, err = query[uint64](ctx, f, question{LastSeq: true})
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	opts.OnStart(last)
	for !f.exists() {
		if err := pause(ctx); err != nil {
			return err
		}
	}
	return f.persist(ctx, func(ctx context.Context, conn *nats.Conn) error {
		return cursor.Follow(ctx, conn, f.subjects, func(commit []beads.Event) error {
			for _, e := range commit {
				if e.Seq > last {
					opts.OnEvent(f.describe(e))
				}
			}
			return nil
		})
	})
}
