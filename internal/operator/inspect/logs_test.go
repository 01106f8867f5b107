package inspect

import (
	"fmt"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestLogFilterPicksAttemptsAndKnowsWhenMoreMayCome(t *testing.T) {
	var state fold.State
	workflow := &workflows.Workflow{Steps: []workflows.Step{{ID: "a", Run: "true"}, {ID: "b", Run: "true", Needs: []string{"a"}}}}
	for _, e := range []beads.Event{
		{Type: beads.PipelineStarted, Definition: &beads.Definition{Workflow: workflow}},
		{Type: beads.PipelineDriven, Worker: "w"},
		{Type: beads.AttemptStarted, Step: "a", Attempt: 1, Mode: beads.Work},
		{Type: beads.StepDone, Step: "a", Attempt: 1, Result: &beads.Result{}},
		{Type: beads.AttemptStarted, Step: "b", Attempt: 1, Mode: beads.Work},
	} {
		e.Seq, e.Pipeline = state.Seq+1, "p"
		if err := state.Apply(e); err != nil {
			t.Fatal(err)
		}
	}
	for filter, want := range map[LogFilter]string{
		{}:                                    "[a b] false <nil>",
		{Follow: true}:                        "[a b] true <nil>",
		{Step: "a", Follow: true}:             "[a] false <nil>",
		{Step: "b", Follow: true}:             "[b] true <nil>",
		{Step: "b", Attempt: 2, Follow: true}: "[] true <nil>",
		{Step: "a", Attempt: 2, Follow: true}: `[] false the step "a" has made 1 attempt`,
		{Step: "other"}:                       `[] false the pipeline p has no step "other"`,
	} {
		picked, more, err := filter.pick(state.Pipeline("p"))
		var steps []string
		for _, a := range picked {
			steps = append(steps, a.step)
		}
		if got := fmt.Sprint(steps, more, err); got != want {
			t.Errorf("%+v: got %s, want %s", filter, got, want)
		}
	}
}
