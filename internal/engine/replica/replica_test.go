package replica

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site/bus"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/workflows"
)

const subjects = protocol.Subjects("test")

func started(seq uint64, id, name string) beads.Event {
	workflow := &workflows.Workflow{Name: name, Steps: []workflows.Step{{ID: "ship", Approve: "ok?"}}}
	return beads.Event{Seq: seq, Type: beads.PipelineStarted, Pipeline: id, Definition: &beads.Definition{Workflow: workflow}}
}

// visit starts a server on dir, and calls work with a function that commits the start of a pipeline.
func visit(t *testing.T, dir store.Dir, work func(conn *nats.Conn, start func(id string))) {
	t.Helper()
	err := bus.Visit(t.Context(), dir, zerolog.Nop(), func(conn *nats.Conn) error {
		var state fold.State
		w, err := journal.Open(t.Context(), conn, subjects, "", &state)
		if err != nil {
			return err
		}
		seq := state.Seq
		work(conn, func(id string) {
			seq++
			if err := w.Commit(t.Context(), []beads.Event{started(seq, id, "w")}); err != nil {
				t.Fatal(err)
			}
		})
		return w.Close()
	})
	if err != nil {
		t.Fatal(err)
	}
}

func expectPipelines(t *testing.T, r *Replica, conn *nats.Conn, seq uint64, want ...string) {
	t.Helper()
	var ids []string
	err := errors.Join(r.CatchUp(t.Context(), conn, seq), r.View(func(state *fold.State) error {
		for _, p := range state.Pipelines {
			ids = append(ids, p.ID)
		}
		return nil
	}))
	if err != nil || !slices.Equal(ids, want) {
		t.Errorf("at event %d it has %v, want %v: %v", seq, ids, want, err)
	}
}

func TestItCatchesUpAcrossCommitsAndServers(t *testing.T) {
	dir, r := store.Dir(t.TempDir()), New(subjects, &journal.Cache{})
	visit(t, dir, func(conn *nats.Conn, start func(string)) {
		expectPipelines(t, r, conn, 0)
		start("a")
		expectPipelines(t, r, conn, 1, "a")
		start("b")
		expectPipelines(t, r, conn, 1, "a") // It has what was asked for, and reads nothing.
		expectPipelines(t, r, conn, 2, "a", "b")
		if err := r.CatchUp(t.Context(), conn, 3); err == nil {
			t.Error("it passed for caught up with an event that is not there")
		}
	})
	visit(t, dir, func(conn *nats.Conn, start func(string)) {
		start("c")
		expectPipelines(t, r, conn, 3, "a", "b", "c")
	})
}

func TestItStartsAfreshWhenTheJournalHasBeenReplaced(t *testing.T) {
	r := New(subjects, &journal.Cache{})
	for _, ids := range [][]string{{"a", "b"}, {"c", "d"}, {"e"}, {"f", "g", "h"}} {
		visit(t, store.Dir(t.TempDir()), func(conn *nats.Conn, start func(string)) {
			for _, id := range ids {
				start(id)
			}
			expectPipelines(t, r, conn, uint64(len(ids)), ids...)
		})
	}
}

func TestAReadThatIsCancelledLosesNothing(t *testing.T) {
	r := New(subjects, &journal.Cache{})
	visit(t, store.Dir(t.TempDir()), func(conn *nats.Conn, start func(string)) {
		start("a")
		expectPipelines(t, r, conn, 1, "a")
		start("b")
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if err := r.CatchUp(cancelled, conn, 2); err == nil {
			t.Error("a cancelled read succeeded")
		}
		expectPipelines(t, r, conn, 2, "a", "b")
	})
}

func TestNames(t *testing.T) {
	var state fold.State
	task := started(3, "b200", "task")
	task.Definition.Task = &beads.Task{ID: "US-1"}
	asked := beads.Event{Seq: 4, Type: beads.ApprovalAsked, Pipeline: "a100", Step: "ship", Ask: "a100-1"}
	for _, e := range []beads.Event{started(1, "a100", "build"), started(2, "a200", "build"), task, asked} {
		if err := state.Apply(e); err != nil {
			t.Fatal(err)
		}
	}
	for name, want := range map[string]string{
		"a100": "a100", "a1": "a100", "build": "a200", "US-1": "b200",
		"a": "starts the ids of 2 pipelines", "biuld": `did you mean "build"`, "": "there is no pipeline",
	} {
		p, err := Find(&state, name)
		if err == nil && p.ID != want || err != nil && (!errors.Is(err, protocol.ErrInvalid) || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q gives %v, %v; want %s", name, p, err, want)
		}
	}
	for name, want := range map[string]string{"a100-1": "a100-1", "a1": "a100-1", "a200": "has no open Ask", "a100-2": "there is no Ask"} {
		_, ask, err := FindAsk(&state, name)
		if got := fmt.Sprint(ask, err); !strings.Contains(got, want) {
			t.Errorf("the Ask %q gives %s, want %s", name, got, want)
		}
	}
}
