package router

import (
	"cmp"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// This file has what follows from the things that happen to a pull request.

// heed answers feedback, and reports whether it has reopened the pipeline for that. Feedback
// that comes twice, or about a pipeline that has moved on since, is dropped.
func (c *core) heed(r protocol.Feedback) (reopened bool, _ error) {
	p, err := c.pipeline(r.Pipeline)
	if err != nil || !p.Followed() || p.URL != r.URL || p.Merge != nil {
		return false, err
	}
	f := r.Feedback
	if f.Kind == beads.PullMerged || f.Kind == beads.PullClosed {
		c.conclude(p, r)
		return false, nil
	}
	if p.Outcome == "" || p.EndSeq != r.EndSeq || p.Heard(f) {
		return false, nil
	}
	if err := c.checkRevision(p); err != nil {
		return false, err
	}
	e := beads.Event{Feedback: &f, Text: r.Text}
	switch f.Kind {
	case beads.ChecksFailed:
		if f.Failure == nil {
			return false, protocol.Refuse(protocol.ErrInvalid, "the feedback lacks its failure")
		}
		c.failChecks(p, r.Worker, e)
		return true, nil
	case beads.ChangesRequested:
		e.Effects = afterRevision(p, lastWriter(p))
	default:
		e.Effects = []beads.Effect{{Step: workflows.LandingID, Restart: true}}
	}
	c.reopen(p, r.Worker, e)
	return true, nil
}

// conclude records that a pull request is merged or closed, and stops whatever is being done for it.
func (c *core) conclude(p *fold.Pipeline, r protocol.Feedback) {
	e := beads.Event{Type: beads.PipelineSettled, Feedback: &r.Feedback, Landing: beads.Discarded, Result: &beads.Result{}}
	end := beads.Event{Type: beads.PipelineAborted, Text: "its pull request was closed"}
	if r.Feedback.Kind == beads.PullMerged {
		e.Landing, e.Result = beads.Merged, &beads.Result{Commit: r.Feedback.Head, Squashed: r.Squashed}
		end = beads.Event{Type: beads.PipelineCompleted, Feedback: &r.Feedback}
	}
	if p.Outcome == "" {
		c.end(p, end)
	}
	c.emit(p, nil, e)
	c.tellDependants(p)
}

// failChecks meets a failure of the pull request's checks with the ladder of the step that wrote the
// code. Each push that fails them is one attempt. An Ask opens on that step, before it runs again.
func (c *core) failChecks(p *fold.Pipeline, worker string, e beads.Event) {
	b, failure := p.Bead(lastWriter(p)), e.Feedback.Failure
	round := currentRound(p.Pull.Strikes)
	decision := b.Step.Ladder.Decide(round, *failure, escalation.Means{Stronger: p.Workflow.Agents[b.Agent()].Stronger})
	decision.Delay = 0 // The checks have taken their time.
	e.Decision, e.Effects = &decision, afterRevision(p, b.Step.ID)
	own := &e.Effects[slices.IndexFunc(e.Effects, func(effect beads.Effect) bool { return effect.Step == b.Step.ID })]
	own.Findings, own.Agent = true, decision.Agent
	e.Text = cmp.Or(e.Text, failure.Error)
	c.reopen(p, worker, e)
	if decision.Response == escalation.Escalate { // Nothing starts before the batch ends.
		c.emit(p, b, beads.Event{Type: beads.AttemptRefused, Agent: b.Agent(), Result: &beads.Result{Failure: failure}, Decision: &decision})
		c.ask(p, b, &decision, len(round)+1)
		c.advance(p)
	}
}

// currentRound returns the failures since the last that went to the operator, or to a stronger agent.
func currentRound(strikes escalation.Round) escalation.Round {
	for i, s := range slices.Backward(strikes) {
		if s.Decision.Reason != "" {
			return strikes[i+1:]
		}
	}
	return strikes
}
