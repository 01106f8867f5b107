package fold

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// story is a pipeline whose step build is followed by review, which may send it back, and by docs.
type story struct {
	t     *testing.T
	state State
	*Pipeline
}

func newStory(t *testing.T) *story {
	t.Helper()
	s := &story{t: t}
	s.tell(beads.Event{Type: beads.PipelineStarted, Definition: &beads.Definition{Git: &beads.Git{}, Workflow: &workflows.Workflow{
		Landing: workflows.Step{Agent: "coder"},
		Steps: []workflows.Step{
			{ID: "build", Agent: "coder"},
			{ID: "review", Agent: "critic", Needs: []string{"build"}, OnReject: &workflows.Rework{Goto: "build", Max: 2}},
			{ID: "docs", Run: "x", Needs: []string{"build"}},
		},
	}}})
	s.Pipeline = s.state.Pipeline("p")
	return s
}

func (s *story) apply(e beads.Event) error {
	e.Seq, e.Pipeline = s.state.Seq+1, "p"
	return s.state.Apply(e)
}

func (s *story) tell(events ...beads.Event) {
	s.t.Helper()
	for _, e := range events {
		if err := s.apply(e); err != nil {
			s.t.Fatal(err)
		}
	}
}

func (s *story) ready() string {
	var ids []string
	for _, b := range s.Ready(time.Time{}) {
		ids = append(ids, b.Step.ID)
	}
	return strings.Join(ids, " ")
}

func started(step string, mode beads.Mode) beads.Event {
	return beads.Event{Type: beads.AttemptStarted, Step: step, Attempt: 1, Mode: mode}
}

func ended(t beads.EventType, step string) beads.Event {
	return beads.Event{Type: t, Step: step, Attempt: 1, Result: &beads.Result{}}
}

// failed is a failure of the step build that spends an attempt.
func failed(t escalation.Type, effects ...beads.Effect) beads.Event {
	e := ended(beads.AttemptFailed, "build")
	e.Result.Failure, e.Decision, e.Effects = &escalation.Failure{Type: t}, &escalation.Decision{Spent: true}, effects
	return e
}

func TestNextJobAfterAFailedCommit(t *testing.T) {
	for name, c := range map[string]struct {
		failure beads.Event
		want    beads.Mode
	}{
		"format 1, a hook":        {failed(escalation.Error), beads.Work},
		"format 1, a conflict":    {failed(escalation.MergeConflict), beads.Commit},
		"an effect that names it": {failed(escalation.Error, beads.Effect{Step: "build", Next: beads.Check}), beads.Check},
		"an effect that does not": {failed(escalation.Error, beads.Effect{Step: "build"}), beads.Commit},
	} {
		s := newStory(t)
		s.tell(started("build", beads.Work), ended(beads.AttemptPassed, "build"), started("build", beads.Commit), c.failure)
		if got := s.Bead("build").Mode(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWhatAReworkResets(t *testing.T) {
	for name, c := range map[string]struct {
		effects []beads.Effect
		stale   bool
		reworks int
	}{
		"format 1 resets all that follows": {nil, true, 1},
		"effects reset only what they name": {[]beads.Effect{
			{Step: "build", Restart: true, Findings: true}, {Step: "review", Restart: true, Reworks: new(2)},
		}, false, 2},
	} {
		s := newStory(t)
		s.tell(ended(beads.StepDone, "build"))
		if got := s.ready(); got != "review docs" {
			t.Fatalf("ready: %q", got)
		}
		s.tell(started("docs", beads.Work), beads.Event{Type: beads.StepReworked, Step: "review", Text: "no", Effects: c.effects})
		if got := s.ready(); got != "build" || !slices.Equal(s.Bead("build").Findings, []Finding{{"review", "no"}}) {
			t.Errorf("%s: %q is ready, with the findings %v", name, got, s.Bead("build").Findings)
		}
		if stale, reworks := s.Bead("docs").Stale, s.Bead("review").Reworks; stale != c.stale || reworks != c.reworks {
			t.Errorf("%s: stale %v, %d reworks", name, stale, reworks)
		}
	}
}

func TestWhoseAgentAReassignmentReplaces(t *testing.T) {
	for landing, effects := range map[string][]beads.Effect{"other": nil, "coder": {{Step: "build", Agent: "other", NewRound: true}}} {
		s := newStory(t)
		s.tell(started("build", beads.Work), failed(escalation.AgentBug),
			beads.Event{Type: beads.LadderAsk, Step: "build", Ask: "p-1"}, beads.Event{Type: beads.LadderPause, Step: "build"},
			beads.Event{Type: beads.AskAnswered, Step: "build", Ask: "p-1", Answer: &beads.Answer{Action: beads.Reassign, Agent: "other"}, Effects: effects})
		if b := s.Bead("build"); b.Agent() != "other" || len(b.Round()) > 0 || s.ready() != "build" || s.Landing().Agent() != landing {
			t.Errorf("with %v: the step has %s and the round %v, the landing has %s", effects, b.Agent(), b.Round(), s.Landing().Agent())
		}
	}
}

func TestEventsThatCannotBeApplied(t *testing.T) {
	for name, c := range map[string]struct {
		event beads.Event
		later bool
	}{
		"a later type":              {beads.Event{Type: "step.audited", Step: "none"}, true},
		"a later mode":              {started("build", "audit"), true},
		"a later next mode":         {failed(escalation.Error, beads.Effect{Step: "build", Next: "audit"}), true},
		"a later scope":             {beads.Event{Type: beads.BudgetGranted, Step: "build", Scope: "weekly"}, true},
		"a failure of no job":       {failed(escalation.Error), false},
		"no such step":              {started("none", beads.Work), false},
		"a step's event without it": {started("", beads.Work), false},
		"an effect on no step":      {beads.Event{Type: beads.StepReworked, Step: "review", Effects: []beads.Effect{{Step: "none"}}}, false},
		"a rework to nowhere":       {beads.Event{Type: beads.StepReworked, Step: "docs"}, false},
	} {
		if err := newStory(t).apply(c.event); err == nil || errors.Is(err, ErrUnknown) != c.later {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestEveryDeclaredTypeIsKnown(t *testing.T) {
	declared := regexp.MustCompile(`EventType = "([^"]+)"`).FindAllStringSubmatch(testkit.Read("../../../beads/event.go"), -1)
	if len(declared) == 0 {
		t.Fatal("found no types")
	}
	for _, m := range declared {
		if !knownType(beads.EventType(m[1])) {
			t.Errorf("knownType lacks %s", m[1])
		}
	}
}
