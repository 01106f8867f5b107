package router

import (
	"cmp"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// complete accepts a job's result, unless it is a repeat or comes too late.
// Either way the worker is told to stop sending it.
func (c *core) complete(done protocol.Completion) {
	c.send(done.Worker, protocol.Order{Confirm: &done.Job})
	if w := c.workers[done.Worker]; w != nil && w.jobs[done.Job] != nil {
		c.advance(c.settle(w, done))
	}
}

// settle records the end of one of w's jobs, and returns its pipeline.
func (c *core) settle(w *worker, done protocol.Completion) *fold.Pipeline {
	p := c.state.Pipeline(done.Job.Pipeline)
	b := p.Bead(done.Job.Step)
	c.vacate(w, p, b)

	job, failure := b.Active, done.Result.Failure
	ended := beads.Event{Attempt: job.Attempt, Iteration: job.Iteration, Agent: job.Agent, Result: &done.Result}
	if p.Outcome != "" || b.Stale || !job.Mode.Launches() && failure != nil && failure.Type == escalation.Interrupted {
		ended.Type, ended.Result.Failure = beads.AttemptCancelled, nil
		ended.Effects = afterStaleJob(p, b, done.Result)
		c.emit(p, b, ended)
		if p.Driver == "" {
			w.drop(p)
		}
		return p
	}
	c.noteProvider(p, b, failure)
	c.noteRedStart(p, failure)
	switch {
	case heedsInterruption(b, failure):
		c.interrupted(p, b, ended)
	case sendsBack(done.Result):
		c.sendBack(p, b, ended)
	case iterates(b, done.Result):
		ended.Type = beads.AttemptIterated
		c.emit(p, b, ended)
	case failure != nil:
		c.fail(p, b, ended)
	default:
		c.emit(p, b, succeeded(p, b, ended, done.Skip))
	}
	return p
}

// succeeded returns the event for the success of b's active job, which ended
// describes. Skip is why a when test did not pass, or "".
func succeeded(p *fold.Pipeline, b *fold.Bead, ended beads.Event, skip string) beads.Event {
	switch b.Active.Mode {
	case beads.When:
		if b.Scouts {
			return beads.Event{Type: beads.WhenPassed, Result: &beads.Result{Baseline: cmp.Or(ended.Result.Baseline, &beads.Baseline{})}}
		}
		if skip != "" {
			return beads.Event{Type: beads.StepSkipped, Text: skip}
		}
		return beads.Event{Type: beads.WhenPassed}
	case beads.Split, beads.Plan:
		ended.Type = beads.StepSplit
	case beads.Shelve:
		ended.Type, ended.Text = fates[b.Fate], cmp.Or(ended.Result.Output, "it had left no work")
	case beads.Work, beads.Check:
		ended.Type = beads.StepDone
		if mustCommit(p, b, ended.Result.Dirty) {
			ended.Type = beads.AttemptPassed
		}
	case beads.Commit, beads.Resolve, beads.Land:
		ended.Type = beads.StepDone
	}
	return ended
}

// iterates reports whether b's loop goes on after this result of its active job.
func iterates(b *fold.Bead, r beads.Result) bool {
	n := b.Active.Iteration
	if n == 0 || n >= b.Step.Iterations || !r.Unmet || r.Failure == nil {
		return false
	}
	last := b.LastJob()
	stuck := n > 1 && !r.Changed && last.Result.Unmet && last.Result.Failure.Fingerprint == r.Failure.Fingerprint
	return !stuck
}
