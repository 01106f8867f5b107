package journal

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site/bus"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/workflows"
)

const subjects = protocol.Subjects("test")

// fixture is an empty journal on an embedded server.
type fixture struct {
	t     *testing.T
	conn  *nats.Conn
	mark  Mark
	files Files
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	dir := store.Dir(t.TempDir())
	link := bus.New(bus.Options{Dir: dir, Service: func(context.Context, *nats.Conn) (func(context.Context) error, error) {
		return func(context.Context) error { return nil }, nil
	}})
	release, err := link.Acquire(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(release)
	f := &fixture{t: t, mark: Mark(dir.Mark()), files: Files{dir.Streams(), subjects}}
	if err := link.Do(t.Context(), func(_ context.Context, conn *nats.Conn) error { f.conn = conn; return nil }); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *fixture) open() (*Writer, *fold.State, error) {
	var state fold.State
	w, err := Open(f.t.Context(), f.conn, subjects, f.mark, &state)
	if err == nil {
		f.t.Cleanup(func() { _ = w.Close() })
	}
	return w, &state, err
}

// writer opens the journal, which must hold that many events.
func (f *fixture) writer(events uint64) *Writer {
	f.t.Helper()
	w, state, err := f.open()
	if err != nil || state.Seq != events {
		f.t.Fatalf("opened %d events, want %d: %v", state.Seq, events, err)
	}
	return w
}

// commit writes a first event.
func (f *fixture) commit(w *Writer, id string) error {
	return w.Commit(f.t.Context(), []beads.Event{{
		Seq: 1, Type: beads.PipelineStarted, Pipeline: id, Definition: &beads.Definition{Workflow: &workflows.Workflow{}},
	}})
}

func (f *fixture) publish(msg *nats.Msg) {
	f.t.Helper()
	if _, err := f.conn.RequestMsgWithContext(f.t.Context(), msg); err != nil {
		f.t.Fatal(err)
	}
}

func TestSecondWriterIsFencedOut(t *testing.T) {
	f := newFixture(t)
	stale, fresh := f.writer(0), f.writer(0)
	if err := f.commit(fresh, "a"); err != nil {
		t.Fatal(err)
	}
	if err := f.commit(stale, "b"); err == nil {
		t.Error("the stale writer committed")
	}
	f.writer(1)
}

func TestCommitCutShortCountsForNothing(t *testing.T) {
	f := newFixture(t)
	f.writer(0)
	large := strings.Repeat("x", 3<<20)
	f.publish(protocol.Split(subjects.Journal(), "1", []byte(large))[0])
	if err := f.commit(f.writer(0), large); err != nil {
		t.Fatal(err)
	}
	f.writer(1)
}

func TestLostTailIsNamed(t *testing.T) {
	f := newFixture(t)
	if err := f.commit(f.writer(0), "a"); err != nil {
		t.Fatal(err)
	}
	testkit.Write(t, string(f.mark), "5\n")
	if _, _, err := f.open(); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "events 2 to 5") {
		t.Errorf("got %v", err)
	}
	// The mark is not synced, so a power cut may leave anything in it.
	testkit.Write(t, string(f.mark), "\x00\x00")
	f.writer(1)
}

func TestLaterFormatIsRefused(t *testing.T) {
	f := newFixture(t)
	f.writer(0)
	f.publish(&nats.Msg{Subject: subjects.Journal(), Data: []byte(`{"v": 99, "events": "of another shape"}`)})
	if _, _, err := f.open(); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}

func TestReaderThatLagsHasNothingDropped(t *testing.T) {
	f := newFixture(t)
	w := f.writer(0)
	const commits = 3 * readAhead
	for range commits {
		if err := w.Commit(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
	}
	stream, err := find(t.Context(), f.conn, subjects)
	if err != nil {
		t.Fatal(err)
	}
	var read int
	err = new(Cursor).Read(t.Context(), f.conn, subjects, func([]beads.Event) error {
		read++
		// The server sends all that it was asked for before the reader goes on.
		for sending := true; sending; {
			sending = false
			for c := range stream.ListConsumers(t.Context()).Info() {
				sending = c.NumWaiting > 0 && c.NumPending > 0
			}
		}
		return nil
	})
	if err != nil || read != commits || f.conn.LastError() != nil {
		t.Errorf("read %d of %d commits, with %v and %v", read, commits, err, f.conn.LastError())
	}
}
