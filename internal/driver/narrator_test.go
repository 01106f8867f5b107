package driver

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// steps returns the events of a pipeline of n trivial steps in a row, up to its last step's end.
func steps(n int) []beads.Event {
	workflow := &workflows.Workflow{}
	events := []beads.Event{{Type: beads.PipelineStarted, Pipeline: "p", Definition: &beads.Definition{Workflow: workflow}}}
	for i := range n {
		step := workflows.Step{ID: fmt.Sprint(i), Run: "true"}
		if i > 0 {
			step.Needs = []string{fmt.Sprint(i - 1)}
		}
		workflow.Steps = append(workflow.Steps, step)
		events = append(events,
			beads.Event{Type: beads.AttemptStarted, Pipeline: "p", Step: step.ID, Attempt: 1, Mode: beads.Work},
			beads.Event{Type: beads.StepDone, Pipeline: "p", Step: step.ID, Attempt: 1, Result: &beads.Result{}})
	}
	return events
}

func TestOutputIsToldWithinItsJobWheneverItArrives(t *testing.T) {
	events := append(steps(2), beads.Event{Type: beads.PipelineCompleted, Pipeline: "p"})
	second := protocol.Batch{Job: protocol.JobID{Pipeline: "p", Step: "1", Number: 2}}
	const (
		before = "pipeline.started attempt.started step.done attempt.started"
		after  = "step.done pipeline.completed end"
	)
	for arrives := range events {
		var told []string
		n := newNarrator()
		n.listener = Listener{
			OnEvent:  func(e beads.Event, _ *fold.Pipeline, _ map[string]beads.Cycles) { told = append(told, string(e.Type)) },
			OnOutput: func(protocol.Batch) { told = append(told, "output") },
			OnEnd:    func(*fold.Pipeline) { told = append(told, "end") },
		}
		for i, e := range events {
			if i == arrives {
				n.hear(second, 1)
			}
			if err := n.tell(e); err != nil {
				t.Fatal(err)
			}
		}
		want := before + " output " + after
		if arrives == len(events)-1 { // Its job has ended, so it comes too late.
			want = before + " " + after
		}
		if got := strings.Join(told, " "); got != want || n.earlySize != 0 {
			t.Errorf("arriving before event %d: told %q, and kept %d bytes", arrives, got, n.earlySize)
		}
	}
}

// BenchmarkNarration is what following adds to a pipeline of 2,000 trivial steps.
func BenchmarkNarration(b *testing.B) {
	events := steps(2000)
	for b.Loop() {
		n := newNarrator()
		n.listener.OnEvent = func(beads.Event, *fold.Pipeline, map[string]beads.Cycles) {}
		for _, e := range events {
			if err := n.tell(e); err != nil {
				b.Fatal(err)
			}
		}
	}
}
