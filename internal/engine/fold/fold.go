package fold

import (
	"cmp"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
)

func (p *Pipeline) apply(e beads.Event) error {
	p.front = nil
	switch e.Type {
	case beads.PipelineReloaded:
		return p.define(e.Definition)
	case beads.PipelineDriven:
		p.Driver = e.Worker
		p.Handovers++
	case beads.PipelineReleased:
		p.Driver = ""
	case beads.PipelinePaused:
		p.PausedByHand = true
	case beads.PipelineResumed:
		p.PausedByHand = false
	case beads.PipelineUnblocked:
		p.Blocked, p.From = false, e.Commits
		p.noteBaseline(e.Result)
	case beads.PipelineCompleted:
		p.complete(e)
	case beads.PipelineReopened:
		return p.reopen(e)
	case beads.PipelineSettled:
		return p.settle(e)
	case beads.PipelineAborted:
		p.AbortedBy, p.AbortReason = e.By, e.Text
		if p.Merged.Commit != "" { // Only a revision is given up.
			p.Landed = beads.Merged
		}
		p.end(beads.PipelineIsAborted, e)
	default:
		return errIncomplete
	}
	return nil
}

func (p *Pipeline) end(outcome beads.PipelineState, e beads.Event) {
	p.Outcome, p.Ended, p.EndSeq, p.PausedByHand = outcome, e.Time, e.Seq, false
	for _, a := range p.Asks {
		a.Open = false
	}
	for _, b := range p.Beads {
		if b.State == beads.Paused {
			b.giveUp(beads.Failed)
		}
		b.giveUp(beads.Cancelled)
	}
	p.dropIdleDriver()
}

// dropIdleDriver lets go of an ended pipeline's worker once it holds nothing.
func (p *Pipeline) dropIdleDriver() {
	if p.Outcome != "" && !p.CanMove() {
		p.Driver = ""
	}
}

// giveUp puts an unfinished bead in a final state.
func (b *Bead) giveUp(final beads.BeadState) {
	if !b.State.Final() {
		b.State, b.RetryAt = final, time.Time{}
	}
}

func (p *Pipeline) applyToBead(b *Bead, e beads.Event) error {
	defer p.moveFrontier(b, e, b.State.Final())
	p.noteTree(b, e)
	p.noteSwept(b, e)
	switch e.Type {
	case beads.WhenStarted, beads.AttemptStarted, beads.AttemptContinued:
		p.startJob(b, e)
	case beads.WhenPassed:
		p.endJob(b, e)
		b.State, b.WhenPassed = beads.Pending, !p.noteBaseline(e.Result)
	case beads.AttemptFailed, beads.AttemptRefused:
		return p.fail(b, e)
	case beads.AttemptCancelled:
		p.endJob(b, e)
		if b.State == beads.Running {
			b.State = beads.Pending
		}
		if b.Stale {
			b.Stale, b.LifeStart, b.RoundStart = false, len(b.Jobs), len(b.Jobs)
		}
		p.dropIdleDriver()
	case beads.AttemptIterated, beads.AttemptPassed, beads.StepSplit, beads.StepDone:
		return p.progress(b, e)
	case beads.StepReworked: // All that it does is in its effects.
	case beads.StepShelving:
		b.State, b.RetryAt, b.Next, b.Continues, b.Fate = beads.Pending, time.Time{}, beads.Shelve, true, e.Fate
	case beads.AttemptInterrupted:
		b.Interruption, p.Token = &Interruption{e.By, e.Text}, e.Token
		if e.Text != "" {
			b.Notes = append(b.Notes, e.Text)
		}
	case beads.FixRecalled:
		b.Notes = append(b.Notes, e.Text)
	case beads.StepSkipped:
		late := b.Active != nil && b.Active.Mode == beads.When // A reload may have given a step that has run a new test.
		p.endJob(b, e)
		if late {
			p.abandon([]*Bead{b})
		}
		b.State = beads.Skipped
	case beads.StepFailed:
		p.endJob(b, e)
		b.giveUp(beads.Failed)
	case beads.ApprovalAsked:
		b.State, b.RetryAt = beads.Waiting, time.Time{}
		p.open(&Ask{Kind: beads.ApprovalAsk, Text: e.Text}, e)
	case beads.AskAnswered:
		return p.answer(b, e)
	default:
		return p.climb(b, e)
	}
	return nil
}

// progress applies the result of a job that did not fail.
func (p *Pipeline) progress(b *Bead, e beads.Event) error {
	if e.Result == nil {
		return errIncomplete
	}
	p.endJob(b, e)
	b.proof = cmp.Or(e.Result.Proof, b.proof)
	switch e.Type {
	case beads.AttemptIterated:
		b.State, b.Continues, b.Iterations = beads.Pending, true, e.Iteration
	case beads.AttemptPassed:
		b.State, b.Next, b.Continues, b.Output = beads.Pending, beads.Commit, true, e.Result.Output
		b.RunsOnce = e.Attempt == 0 || b.Step.Ladder.Overrides[escalation.Interrupted] == escalation.Escalate
	case beads.StepSplit:
		if len(e.Result.Units) > 0 {
			p.fanOut(b, e.Result.Units)
		} else {
			p.split(b, e.Result.Chunks)
		}
	default:
		b.State, b.Output = beads.Done, e.Result.Output
		if b.Lands() {
			p.Commit = e.Result.Commit
			p.notePush(*e.Result)
		}
	}
	return nil
}

func (p *Pipeline) startJob(b *Bead, e beads.Event) {
	p.Jobs++
	if b.First == 0 && e.Mode != beads.When {
		b.Own, b.First, b.Since = p.Isolated(b), p.Jobs, e.Time
	}
	b.Active = &Job{Number: p.Jobs, Attempt: e.Attempt, Iteration: e.Iteration, Mode: e.Mode, Agent: e.Agent, Started: e.Time}
	b.Executed = max(b.Executed, e.Attempt)
	b.State, b.RetryAt, b.OnHold, b.Fallback = beads.Running, time.Time{}, false, ""
	b.Continues = e.Attempt > 0 // until it fails
	p.Tally.start(e.Time)
	p.Top(b).Tally.start(e.Time)
}

// endJob closes the bead's active job, if it has one. It is kept if the event
// numbers its attempt, so a when test is kept only if it failed to run.
func (p *Pipeline) endJob(b *Bead, e beads.Event) {
	j := b.Active
	if j == nil {
		return
	}
	j.Attempt, j.Ended, j.Seq, j.Decision = e.Attempt, e.Time, e.Seq, e.Decision
	if e.Result != nil {
		j.Result = *e.Result
	}
	if j.Attempt > 0 {
		b.Jobs = append(b.Jobs, j)
	}
	b.Active, b.Interruption, b.Executed, b.Waited = nil, nil, max(b.Executed, j.Attempt), 0
	p.Usage, p.Counts = p.Usage.Add(j.Result.Usage), p.Counts.Add(j.Result.Counts)
	p.keep(j.Result.Checkpoints)
	p.Tally.end(e.Time, j.Result)
	p.Top(b).Tally.end(e.Time, j.Result)
	if j.Result.Lost {
		p.Orphans = append(p.Orphans, j.Number)
	} else {
		p.Orphans = nil // a worker ends them before it does any job
	}
}
