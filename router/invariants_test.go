package router

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
)

// checkJournal checks each event against the state just before it.
func checkJournal(t fataler, journal []beads.Event) {
	var state fold.State
	for i, e := range journal {
		if problem := violation(&state, journal[i:]); problem != "" {
			t.Fatalf("event %d, %s of %s/%s: %s, after:\n%s", e.Seq, e.Type, e.Pipeline, e.Step, problem, story(journal[:i], e.Pipeline))
		}
		if err := state.Apply(e); err != nil {
			t.Fatalf("replay: %v", err)
		}
		// A copy has worked nothing out yet.
		p := state.Pipeline(e.Pipeline)
		fresh := fold.Pipeline{Beads: p.Beads, Asks: p.Asks, PausedByHand: p.PausedByHand, Blocked: p.Blocked}
		if later := e.Time.AddDate(1, 0, 0); !slices.Equal(p.Ready(later), fresh.Ready(later)) {
			t.Fatalf("the ready steps have been lost track of, after:\n%s", story(journal[:i+1], e.Pipeline))
		}
	}
}

// story returns a pipeline's events, a line each.
func story(journal []beads.Event, pipeline string) string {
	var b strings.Builder
	for _, e := range journal {
		if e.Pipeline == pipeline {
			e.Pipeline, e.Time = "", time.Time{}
			line, _ := json.Marshal(e)
			fmt.Fprintf(&b, "%s\n", line)
		}
	}
	return b.String()
}

func violation(state *fold.State, from []beads.Event) string {
	e, p := from[0], state.Pipeline(from[0].Pipeline)
	rungs := []beads.EventType{beads.LadderAsk, beads.LadderLog, beads.LadderPause, beads.LadderHandoff}
	switch e.Type {
	case beads.AttemptFailed, beads.LadderRetry, beads.AskAnswered, beads.StepReworked:
		if len(e.Effects) == 0 {
			return "it leaves its effects to the fold"
		}
	}
	switch e.Type {
	case beads.AttemptStarted, beads.AttemptContinued, beads.WhenStarted, beads.ApprovalAsked:
		return cmp.Or(earlyStart(p, e), wastefulStart(state, p, e), crowdedStart(state, p, e))
	case beads.StepDone:
		if b := p.Bead(e.Step); b.State.Final() || b.Stale {
			return "the step had ended, or been reset"
		}
	case beads.StepReworked:
		if b := p.Bead(e.Step); b.Reworks >= b.Step.OnReject.Max {
			return "its reworks were used up"
		}
	case beads.PipelineCompleted:
		givenUp := p.Merge != nil && e.Text != "" || e.Feedback != nil // A merge on the forge gives up a revision.
		if !givenUp && slices.ContainsFunc(p.Beads, func(b *fold.Bead) bool { return !b.State.Final() || b.Active != nil }) {
			return "a step had not ended"
		}
	case beads.PipelineAborted:
		if p.Merge != nil {
			return "a completed pipeline was aborted over its merge"
		}
	case beads.PipelineReopened:
		if p.Landed == beads.Discarded || e.Merge != nil && !p.Landed.Open() {
			return "its work was " + string(p.Landed)
		}
	case beads.PipelineUnblocked:
		return unsoundStart(state, p)
	case beads.AttemptFailed:
		if p.Bead(e.Step).Interruption != nil && e.Result.Failure.Type == escalation.Interrupted && e.Decision.Spent {
			return "an interruption spent an attempt"
		}
	case beads.LadderAsk:
		if !slices.EqualFunc(from[:min(len(from), len(rungs))], rungs, func(e beads.Event, t beads.EventType) bool { return e.Type == t }) {
			return "a rung is missing"
		}
	}
	return ""
}

// unsoundStart finds a pipeline, or a merge, that is let go although the work which it is built on is not there for it.
func unsoundStart(state *fold.State, p *fold.Pipeline) string {
	for _, id := range p.After {
		switch earlier := state.Pipeline(id); {
		case earlier.Landed == beads.Discarded:
			return "a task that it depends on was discarded"
		case p.Merge != nil && earlier.Landed.Open():
			return "a task that it depends on was not merged"
		case p.Merge == nil && (earlier.Outcome != beads.PipelineIsCompleted || earlier.Undone):
			return "a task that it depends on was not done"
		}
	}
	return ""
}

func earlyStart(p *fold.Pipeline, e beads.Event) string {
	b := p.Bead(e.Step)
	paused := p.PausedByHand || slices.ContainsFunc(p.Beads, func(b *fold.Bead) bool { return b.State == beads.Paused })
	switch {
	case b.State.Final() || b.Active != nil:
		return "the step had ended, or was running"
	case slices.ContainsFunc(slices.Concat(b.Step.Needs, b.Children), func(id string) bool { return !p.Bead(id).State.Final() }):
		return "its needs were not met"
	case p.Blocked:
		return "it was waiting for another pipeline"
	case paused && len(b.Jobs) == b.LifeStart && b.Parent == "":
		return "the pipeline was paused"
	case e.Time.Before(b.RetryAt):
		return "its wait had not passed"
	default:
		return ""
	}
}

func wastefulStart(state *fold.State, p *fold.Pipeline, e beads.Event) string {
	b, seen := p.Bead(e.Step), map[string]bool{}
	for _, strike := range b.Round() {
		if strike.Decision.Spent && seen[strike.Failure.Fingerprint] && strike.Failure.Type != escalation.LostResult && e.Mode.Launches() {
			return "the same error had come twice"
		}
		seen[strike.Failure.Fingerprint] = seen[strike.Failure.Fingerprint] || strike.Decision.Spent
	}
	usd, _ := p.Tally.Usage.Cost()
	if p.Workflow.Budget.BilledOnly {
		usd = p.Tally.Usage.Billed()
	}
	switch {
	case !e.Mode.Launches():
		return ""
	case e.Mode != beads.Split && b.Round().Spent() >= b.Step.Ladder.Attempts:
		return "its attempts were spent"
	case e.Iteration > b.Step.Iterations:
		return "its iterations were spent"
	case p.Workflow.Budget.USD > 0 && usd >= p.Workflow.Budget.USD:
		return "its budget was spent"
	}
	if hold := state.Holds[account(p, e.Agent)]; hold != nil && e.Time.Before(hold.Until) {
		return "its agent was held back"
	}
	return ""
}

// crowdedStart finds a commit that would catch another job's half-written files, and two merges at once.
func crowdedStart(state *fold.State, p *fold.Pipeline, e beads.Event) string {
	b := p.Bead(e.Step)
	for _, q := range state.Pipelines {
		for _, other := range q.Beads {
			switch {
			case other.Active == nil || p.Git == nil || e.Type == beads.ApprovalAsked:
			case merges(p, b) && merges(q, other) && queueOf(p, p.Driver) == queueOf(q, q.Driver):
				return "another pipeline was being merged"
			case q != p:
			case e.Mode == beads.Commit && p.Tree(other) == p.Into(b),
				other.Active.Mode == beads.Commit && p.Into(other) == p.Tree(b) && (b.First != 0 || !p.Isolated(b)):
				return "it would run beside " + other.Step.ID + " in a worktree that is being committed to"
			}
		}
	}
	return ""
}
