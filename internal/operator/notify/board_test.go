package notify

import (
	"slices"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestEndsAreOwedAfterAStateIsRestored(t *testing.T) {
	workflow := &workflows.Workflow{Name: "w", Steps: []workflows.Step{{ID: "a", Run: "true"}}}
	events := []beads.Event{
		{Seq: 1, Type: beads.PipelineStarted, Pipeline: "p", Definition: &beads.Definition{Workflow: workflow}},
		{Seq: 2, Type: beads.PipelineAborted, Pipeline: "p", Text: "cancelled"},
	}
	var state fold.State
	for _, e := range events {
		if err := state.Apply(e); err != nil {
			t.Fatal(err)
		}
	}
	restored, err := state.Summary().Restore(func(string) ([]beads.Event, error) { return events, nil })
	if err != nil {
		t.Fatal(err)
	}
	want := []End{{Pipeline: "p", Seq: 2, Name: "w", State: beads.PipelineIsAborted, Reason: "cancelled"}}
	if owed, told := BoardOf(restored, 1).Ends, BoardOf(restored, 2).Ends; !slices.Equal(owed, want) || told != nil {
		t.Errorf("got %v, and then %v", owed, told)
	}
}
