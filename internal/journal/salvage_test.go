package journal

import (
	"errors"
	"slices"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestSalvageKeepsWhatNoGapCanHaveTouched(t *testing.T) {
	start := func(seq uint64, id string, after ...string) beads.Event {
		return beads.Event{Seq: seq, Type: beads.PipelineStarted, Pipeline: id, Definition: &beads.Definition{Workflow: &workflows.Workflow{}, After: after}}
	}
	end := func(seq uint64, id string) beads.Event {
		return beads.Event{Seq: seq, Type: beads.PipelineCompleted, Pipeline: id}
	}
	f := newFixture(t)
	err := f.writer(0).Commit(t.Context(), []beads.Event{
		start(1, "before"), end(2, "before"), start(3, "across"), // Event 4 started "lost".
		end(5, "across"), end(6, "lost"), start(7, "dependant", "lost"), start(8, "behind"), end(9, "behind"),
	})
	if err != nil {
		t.Fatal(err)
	}
	r, err := Salvage(t.Context(), f.conn, subjects, f.mark)
	if err != nil {
		t.Fatal(err)
	}
	var kept []string
	for _, p := range r.State.Pipelines {
		kept = append(kept, p.ID+" "+string(p.Outcome))
	}
	if !slices.Equal(kept, []string{"before completed", "across ", "behind completed"}) || !slices.Equal(r.Gaps, [][2]uint64{{4, 4}}) ||
		len(r.Dropped) != 3 || len(r.SetBack) != 1 || !r.SetBack["across"] {
		t.Errorf("kept %q, with the gaps %v, %v dropped and %v set back", kept, r.Gaps, r.Dropped, r.SetBack)
	}
}

func TestSalvagePassesOverAnUnreadableRecordButNotALaterOne(t *testing.T) {
	f := newFixture(t)
	f.writer(0)
	f.publish(&nats.Msg{Subject: subjects.Journal(), Data: []byte("{")})
	if r, err := Salvage(t.Context(), f.conn, subjects, f.mark); err != nil || r.Whole() {
		t.Errorf("got %+v and %v", r, err)
	}
	f.publish(&nats.Msg{Subject: subjects.Journal(), Data: []byte(`{"v": 99}`)})
	if _, err := Salvage(t.Context(), f.conn, subjects, f.mark); !errors.Is(err, ErrNewer) {
		t.Errorf("got %v", err)
	}
}
