package router

import (
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/protocol"
)

// complete accepts a job's result, unless it is a repeat or comes too late.
// Either way the worker is told to stop sending it.
func (c *core) complete(done protocol.Completion) {
	c.send(done.Worker, protocol.Order{Confirm: &done.Job})
	if w := c.workers[done.Worker]; w != nil && w.jobs[done.Job] {
		c.advance(c.settle(w, done))
	}
}

// settle records the end of one of w's jobs, and returns its pipeline.
func (c *core) settle(w *worker, done protocol.Completion) *beads.Pipeline {
	p := c.state.Pipeline(done.Job.Pipeline)
	b := p.Bead(done.Job.Step)
	c.vacate(w, p, b)

	number, failure := b.Active.Number, done.Result.Failure
	isWhen := number == 0
	switch {
	// An interrupted test did no work, so it is simply run again.
	case p.Outcome != "", isWhen && failure != nil && failure.Type == escalation.Interrupted:
		done.Result.Failure = nil
		c.emit(p, b, beads.Event{Type: beads.AttemptCancelled, Attempt: number, Result: &done.Result})
		if p.Driver == "" {
			w.drop(p)
		}
	case failure != nil:
		c.climb(p, b, done.Result)
	case isWhen && done.Skip != "":
		c.emit(p, b, beads.Event{Type: beads.StepSkipped, Text: done.Skip})
	case isWhen:
		c.emit(p, b, beads.Event{Type: beads.WhenPassed})
	default:
		c.emit(p, b, beads.Event{Type: beads.StepDone, Attempt: number, Agent: b.Active.Agent, Result: &done.Result})
	}
	return p
}

// climb records a failure and meets it with the ladder.
func (c *core) climb(p *beads.Pipeline, b *beads.Bead, result beads.Result) {
	decision := b.Step.Ladder.Decide(b.Round(), *result.Failure)
	c.emit(p, b, beads.Event{
		Type: beads.AttemptFailed, Attempt: len(b.Attempts) + 1, Agent: b.Active.Agent,
		Result: &result, Decision: &decision,
	})
	switch {
	case decision.Response != escalation.Escalate:
		c.emit(p, b, beads.Event{Type: beads.LadderRetry, Decision: &decision})
	case b.Step.Advisory:
		c.emit(p, b, beads.Event{Type: beads.LadderLog, Decision: &decision})
		c.emit(p, b, beads.Event{Type: beads.StepFailed})
	default:
		ask := nextAskID(p)
		c.emit(p, b, beads.Event{Type: beads.LadderAsk, Ask: ask, Decision: &decision})
		c.emit(p, b, beads.Event{Type: beads.LadderLog, Ask: ask, Decision: &decision})
		c.emit(p, b, beads.Event{Type: beads.LadderPause, Ask: ask})
		c.emit(p, b, beads.Event{Type: beads.LadderHandoff, Ask: ask})
	}
}
