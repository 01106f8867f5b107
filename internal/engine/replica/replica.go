// Package replica is a reader's own fold of the journal. Status, Asks, the
// failure log and every other view are read from one, so that however much
// history a reader loads, the Router goes on scheduling.
package replica

import (
	"context"
	"fmt"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// Replica keeps the state between reads, so each costs only the events that
// are new. It is safe for concurrent use.
type Replica struct {
	factory protocol.Subjects
	cache   *journal.Cache

	mu sync.Mutex
	// state is the fold of the journal up to cursor, or nil before the first read.
	state  *fold.State
	cursor journal.Cursor
	// conn is the connection over which the cursor was last found to be valid.
	// A journal is replaced, by an import or a repair, only while no server runs on it.
	conn *nats.Conn
}

// New returns a replica that has read nothing yet.
func New(factory protocol.Subjects, cache *journal.Cache) *Replica {
	return &Replica{factory: factory, cache: cache}
}

// CatchUp folds the journal at least as far as the event numbered seq.
func (r *Replica) CatchUp(ctx context.Context, conn *nats.Conn, seq uint64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state != nil && r.conn == conn && r.state.Seq >= seq {
		return nil
	}
	if err := r.read(ctx, conn); err != nil {
		return err
	}
	if r.state.Seq < seq {
		return fmt.Errorf("the journal ends at event %d, and the Router has committed event %d", r.state.Seq, seq)
	}
	return nil
}

// ReadAll folds all that is in the journal, for a reader that has no Router to ask how much that is.
func (r *Replica) ReadAll(ctx context.Context, conn *nats.Conn) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.read(ctx, conn)
}

func (r *Replica) read(ctx context.Context, conn *nats.Conn) error {
	if r.state != nil && (r.conn == conn || r.cursor.Valid(ctx, conn, r.factory)) {
		r.conn = conn
		return r.readOn(ctx)
	}
	state := &fold.State{}
	cursor, err := r.cache.Replay(ctx, conn, r.factory, state)
	if err != nil {
		return err
	}
	r.state, r.cursor, r.conn = state, cursor, conn
	return nil
}

// readOn leaves the state whole if the read is cut short, since it applies one commit at a time.
func (r *Replica) readOn(ctx context.Context) error {
	apply := journal.FoldInto(r.state)
	return r.cursor.Read(ctx, r.conn, r.factory, func(commit []beads.Event) error {
		err := apply(commit)
		if err != nil {
			r.conn, r.cursor = nil, journal.Cursor{} // Half of the commit is in the state, so the next read starts afresh.
		}
		return err
	})
}

// View calls read with the state as far as it has been folded. No other view
// or read runs meanwhile, and read must keep nothing that the fold may change.
func (r *Replica) View(read func(*fold.State) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.state == nil {
		return read(&fold.State{})
	}
	return read(r.state)
}
