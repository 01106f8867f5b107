package site

import (
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestCollectingTicksOnlyTheTaskThatWasDone(t *testing.T) {
	var state fold.State
	task := &beads.Task{Source: "tasks.md", ID: "US-1", Title: "Let users log in"}
	for i, e := range []beads.Event{
		{Type: beads.PipelineStarted, Definition: &beads.Definition{Workflow: &workflows.Workflow{}, Home: "here", Task: task}},
		{Type: beads.PipelineCompleted},
	} {
		e.Seq, e.Pipeline = uint64(i+1), "p"
		if err := state.Apply(e); err != nil {
			t.Fatal(err)
		}
	}
	if others := arrivalsAt(&state, "elsewhere"); len(others) > 0 {
		t.Errorf("another checkout gets %v", others)
	}
	for list, want := range map[string]string{
		"- [ ] US-1: Let users log in\n": "- [x] US-1: Let users log in\n",
		"- [ ] US-1: Billing export\n":   "- [ ] US-1: Billing export\n",
	} {
		root := project.Project(t.TempDir())
		testkit.Write(t, root.Path(task.Source), list)
		files := clusterFiles{host: Host{Project: root, Env: testkit.Env(t)}}
		err := files.collect(t.Context(), arrivalsAt(&state, "here")[0])
		if got := testkit.Read(root.Path(task.Source)); err != nil || got != want {
			t.Errorf("got %q, want %q: %v", got, want, err)
		}
	}
}
