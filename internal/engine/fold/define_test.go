package fold

import (
	"slices"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Pipelines that are started together share their workflow in memory.
func TestReloadLeavesOtherPipelinesAlone(t *testing.T) {
	shared := &workflows.Workflow{Steps: []workflows.Step{{ID: "a"}, {ID: "b", Needs: []string{"a"}}}}
	reloaded := &workflows.Workflow{Steps: []workflows.Step{{ID: "new"}, {ID: "a", Needs: []string{"new"}}, {ID: "b", Needs: []string{"a"}}}}
	var s State
	for _, e := range []beads.Event{
		{Type: beads.PipelineStarted, Pipeline: "one", Definition: &beads.Definition{Workflow: shared}},
		{Type: beads.PipelineStarted, Pipeline: "other", Definition: &beads.Definition{Workflow: shared}},
		{Type: beads.StepDone, Pipeline: "one", Step: "a", Result: &beads.Result{}},
		{Type: beads.PipelineReloaded, Pipeline: "one", Definition: &beads.Definition{Workflow: reloaded}},
	} {
		e.Seq = s.Seq + 1
		if err := s.Apply(e); err != nil {
			t.Fatal(err)
		}
	}
	if needs := s.Pipeline("one").Bead("a").Step.Needs; !slices.Equal(needs, []string{"new"}) {
		t.Errorf("the reloaded pipeline's step needs %q", needs)
	}
	if needs := s.Pipeline("other").Bead("a").Step.Needs; len(needs) > 0 {
		t.Errorf("the other pipeline's step now needs %q", needs)
	}
}
