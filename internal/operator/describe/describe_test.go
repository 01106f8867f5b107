package describe

import (
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestEvent(t *testing.T) {
	for want, e := range map[string]beads.Event{
		"attempt 2, iteration 3 by claude": {Type: beads.AttemptContinued, Attempt: 2, Iteration: 3, Mode: beads.Work, Agent: "claude"},
		"attempt 1, commit":                {Type: beads.AttemptContinued, Attempt: 1, Mode: beads.Commit},
		"wait 1m30s":                       {Type: beads.LadderRetry, Decision: &escalation.Decision{Response: escalation.Wait, Delay: 90200 * time.Millisecond}},
		"fallback to codex":                {Type: beads.LadderRetry, Decision: &escalation.Decision{Response: escalation.Fallback, Agent: "codex"}},
		"me said reassign to codex: again": {Type: beads.AskAnswered, Answer: &beads.Answer{By: "me", Action: beads.Reassign, Agent: "codex", Note: "again"}},
		"see /state/handoffs/p-1.md":       {Type: beads.LadderHandoff, Ask: "p-1"},
	} {
		if got := Event(e, "/state"); got != want {
			t.Errorf("%s: got %q, want %q", e.Type, got, want)
		}
	}
}

func TestStandingFollowsAPipeline(t *testing.T) {
	var state fold.State
	workflow := &workflows.Workflow{Steps: []workflows.Step{{ID: "ship", Approve: "ok?"}}}
	for _, c := range []struct {
		event beads.Event
		want  string
	}{
		{beads.Event{Type: beads.PipelineStarted, Definition: &beads.Definition{Workflow: workflow}}, "nothing drives it"},
		{beads.Event{Type: beads.PipelinePaused}, "paused by hand"},
		{beads.Event{Type: beads.ApprovalAsked, Step: "ship", Ask: "p-1"}, "ship waits for an answer to p-1"},
		{beads.Event{Type: beads.PipelineAborted, By: "me", Text: "cancelled"}, "cancelled, by me"},
	} {
		c.event.Seq, c.event.Pipeline = state.Seq+1, "p"
		if err := state.Apply(c.event); err != nil {
			t.Fatal(err)
		}
		if got := Standing(&state, state.Pipeline("p")); got != c.want {
			t.Errorf("after %s: got %q, want %q", c.event.Type, got, c.want)
		}
	}
}
