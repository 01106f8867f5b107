package fold

import (
	"slices"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
)

func TestCountingPromotionsLeavesThePipelineAlone(t *testing.T) {
	s := newStory(t)
	promote := &escalation.Decision{Response: escalation.Promote, Agent: "strong", Spent: true}
	s.tell(
		beads.Event{Type: beads.AttemptStarted, Step: "build", Attempt: 1, Mode: beads.Work},
		beads.Event{Type: beads.AttemptFailed, Step: "build", Attempt: 1, Result: &beads.Result{Failure: &escalation.Failure{}}, Decision: promote},
		beads.Event{Type: beads.AttemptStarted, Step: "build", Attempt: 2, Mode: beads.Work},
		beads.Event{Type: beads.StepDone, Step: "build", Attempt: 2, Result: &beads.Result{}})
	before := slices.Clone(s.Beads)
	if promotions := s.Promotions(); len(promotions) != 1 || !promotions[0].Saved {
		t.Errorf("got %+v", promotions)
	}
	if !slices.Equal(before, s.Beads) {
		t.Error("the pipeline's beads have changed")
	}
}
