// Package journal stores events in a JetStream stream and reads them back.
// The server must sync every write, or a commit is not durable.
package journal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site/cluster"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// ErrDamaged is matched by the error for a journal that lacks committed events,
// or holds ones that cannot be read.
var ErrDamaged = errors.New("the journal is damaged")

// ErrNewer is matched by the error for a journal that a later release has written.
var ErrNewer = errors.New("the journal is of a later release")

func streamName(factory protocol.Subjects) string { return "RALPH_" + string(factory) }

// Writer appends to a journal. It is not safe for concurrent use.
type Writer struct {
	js      jetstream.JetStream
	subject string
	// last is the stream's last message. Each write expects it, which fences
	// out any other writer.
	last uint64
	mark *os.File // nil on a cluster
	// unraised is the state folder, until the first commit has raised its format.
	unraised store.Dir
}

// Open folds the factory's journal into state, creating the journal if it is
// new, and returns its writer. The mark lies in the journal's state folder, and
// is "" on a cluster.
func Open(ctx context.Context, conn *nats.Conn, factory protocol.Subjects, mark Mark, state *fold.State) (*Writer, error) {
	return new(Cache).Open(ctx, conn, factory, mark, state)
}

// Open is [Open], with the cache's help.
func (c *Cache) Open(ctx context.Context, conn *nats.Conn, factory protocol.Subjects, mark Mark, state *fold.State) (*Writer, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	committed := mark.Read()
	stream, err := js.Stream(ctx, streamName(factory))
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if committed > 0 {
			return nil, lost(0, committed)
		}
		stream, err = create(ctx, conn, factory)
	}
	if err != nil {
		return nil, fmt.Errorf("open the journal: %w", err)
	}

	if _, err := c.replay(ctx, stream, state); err != nil {
		return nil, err
	}
	if state.Seq < committed {
		return nil, lost(state.Seq, committed)
	}

	w := &Writer{js: js, subject: factory.Journal(), last: stream.CachedInfo().State.LastSeq}
	if mark == "" {
		return w, nil
	}
	w.unraised = store.Dir(filepath.Dir(string(mark)))
	w.mark, err = os.OpenFile(string(mark), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if state.Seq > committed {
		if err := writeMark(w.mark, state.Seq); err != nil {
			return nil, errors.Join(err, w.Close())
		}
	}
	return w, nil
}

func create(ctx context.Context, conn *nats.Conn, factory protocol.Subjects) (jetstream.Stream, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	return js.CreateStream(ctx, jetstream.StreamConfig{
		Name:       streamName(factory),
		Subjects:   []string{factory.Journal()},
		Storage:    jetstream.FileStorage,
		Replicas:   cluster.Replicas(conn),
		DenyDelete: true,
		DenyPurge:  true,
		// The least there is. Writes are fenced by sequence, and a server that starts rereads this window.
		Duplicates: 100 * time.Millisecond,
	})
}

// FoldInto returns a visitor of commits that applies them to state.
func FoldInto(state *fold.State) func([]beads.Event) error {
	return func(events []beads.Event) error {
		for _, e := range events {
			if err := state.Apply(e); errors.Is(err, fold.ErrUnknown) {
				return fmt.Errorf("%w: %w", ErrNewer, err)
			} else if err != nil {
				return fmt.Errorf("%w: %w", ErrDamaged, err)
			}
		}
		return nil
	}
}

func lost(have, committed uint64) error {
	return fmt.Errorf("%w: events %d to %d were committed and are now missing", ErrDamaged, have+1, committed)
}

// Fence shuts out every writer that was opened before, by a commit of no events.
// It returns a number that is greater than any of theirs.
func (w *Writer) Fence(ctx context.Context) (epoch uint64, err error) {
	err = w.Commit(ctx, nil)
	return w.last, err
}

// Commit returns once events are on disk. After an
// error it is not known whether they are, and the writer must not be used again.
func (w *Writer) Commit(ctx context.Context, events []beads.Event) error {
	data, err := encode(events)
	if err != nil {
		return err
	}
	if w.unraised != "" {
		if err := w.unraised.RaiseFormat(); err != nil {
			return err
		}
		w.unraised = ""
	}
	for _, part := range protocol.Split(w.subject, strconv.FormatUint(w.last+1, 10), data) {
		ack, err := w.js.PublishMsg(ctx, part, jetstream.WithExpectLastSequence(w.last))
		if err != nil {
			return fmt.Errorf("write the journal: %w", err)
		}
		w.last = ack.Sequence
	}
	if w.mark == nil || len(events) == 0 {
		return nil
	}
	return writeMark(w.mark, events[len(events)-1].Seq)
}

// Close releases the mark.
func (w *Writer) Close() error {
	if w.mark == nil {
		return nil
	}
	return w.mark.Close()
}
