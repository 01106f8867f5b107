package beads

import (
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
)

func (p *Pipeline) apply(e Event) error {
	switch e.Type {
	case PipelineReloaded:
		return p.define(e.Definition)
	case PipelineDriven:
		p.Driver = e.Worker
	case PipelineReleased:
		p.Driver = ""
	case PipelinePaused:
		p.Held = true
	case PipelineResumed:
		p.Held = false
	case PipelineCompleted:
		p.end(PipelineIsCompleted, e.Time)
	case PipelineAborted:
		p.end(PipelineIsAborted, e.Time)
	default:
		return errUnknownType
	}
	return nil
}

// define gives the pipeline a workflow, keeping the history of the steps that
// it already has.
func (p *Pipeline) define(d *Definition) error {
	if d == nil || d.Workflow == nil {
		return errIncomplete
	}
	next := make([]*Bead, 0, len(d.Workflow.Steps))
	kept := map[*Bead]bool{}
	for _, step := range d.Workflow.Steps {
		b := p.Bead(step.ID)
		if b == nil {
			b = &Bead{State: Pending}
		}
		if !b.State.Final() || b.State == Cancelled {
			b.Step = step
			if _, known := d.Workflow.Agents[b.Reassigned]; !known || step.Agent == "" {
				b.Reassigned = ""
			}
		}
		if b.State == Cancelled { // an earlier reload removed it
			b.State = Pending
		}
		next, kept[b] = append(next, b), true
	}
	for _, b := range p.Beads {
		if !kept[b] && (b.State != Pending || len(b.Attempts) > 0) {
			b.giveUp(Cancelled)
			next = append(next, b)
		}
	}
	p.Definition, p.Beads, p.byStep = *d, next, nil
	return nil
}

func (p *Pipeline) end(outcome PipelineState, at time.Time) {
	p.Outcome, p.Ended, p.Held = outcome, at, false
	for _, a := range p.Asks {
		a.Open = false
	}
	for _, b := range p.Beads {
		if b.State == Paused {
			b.giveUp(Failed)
		}
		b.giveUp(Cancelled)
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
func (b *Bead) giveUp(final BeadState) {
	if !b.State.Final() {
		b.State, b.RetryAt = final, time.Time{}
	}
}

func (p *Pipeline) applyToBead(b *Bead, e Event) error {
	switch e.Type {
	case WhenStarted, AttemptStarted:
		p.Jobs++
		b.Active = &Attempt{Job: p.Jobs, Number: e.Attempt, Agent: e.Agent, Started: e.Time}
		b.State, b.RetryAt = Running, time.Time{}
	case WhenPassed:
		p.endJob(b, e)
		b.State, b.WhenPassed = Pending, true
	case AttemptFailed:
		if b.Active == nil || e.Attempt == 0 || e.Result == nil || e.Result.Failure == nil || e.Decision == nil {
			return errIncomplete
		}
		p.endJob(b, e)
	case AttemptCancelled:
		p.endJob(b, e)
		if b.State == Running {
			b.State = Pending
		}
		p.dropIdleDriver()
	case StepDone:
		if e.Result == nil {
			return errIncomplete
		}
		p.endJob(b, e)
		b.State, b.Output = Done, e.Result.Output
	case StepSkipped:
		p.endJob(b, e)
		b.State = Skipped
	case StepFailed:
		b.State = Failed
	case ApprovalAsked:
		b.State, b.RetryAt = Waiting, time.Time{}
		p.open(&Ask{Kind: ApprovalAsk, Text: e.Text}, e)
	case AskAnswered:
		return p.answer(b, e)
	default:
		return p.climb(b, e)
	}
	return nil
}

// climb applies a rung of the ladder, which follows the bead's last failure.
func (p *Pipeline) climb(b *Bead, e Event) error {
	round := b.Round()
	switch e.Type {
	case LadderLog, LadderHandoff:
	case LadderPause:
		b.State = Paused
	case LadderRetry:
		if e.Decision == nil {
			return errIncomplete
		}
		b.State = Pending
		if e.Decision.Delay > 0 {
			b.State, b.RetryAt = Waiting, e.Time.Add(e.Decision.Delay)
		}
	case LadderAsk:
		if len(round) == 0 {
			return errIncomplete
		}
		last := round[len(round)-1]
		ask := &Ask{
			Kind: FailureAsk, Text: last.Failure.Error,
			FailureType: last.Failure.Type, Reason: last.Decision.Reason, Attempts: len(round),
		}
		if ask.FailureType == escalation.Blocked {
			ask.Kind = QuestionAsk
		}
		p.open(ask, e)
	default:
		return errUnknownType
	}
	return nil
}

// endJob closes the bead's active job, if it has one. It is kept as an attempt
// if the event numbers it, so a when test is kept only if it failed to run.
func (p *Pipeline) endJob(b *Bead, e Event) {
	a := b.Active
	if a == nil {
		return
	}
	b.Active = nil
	a.Number, a.Ended, a.Seq, a.Decision = e.Attempt, e.Time, e.Seq, e.Decision
	if e.Result != nil {
		a.Result = *e.Result
	}
	if a.Number > 0 {
		b.Attempts = append(b.Attempts, a)
	}
	p.Usage = p.Usage.Add(a.Result.Usage)
	if a.Result.Lost {
		p.Orphans = append(p.Orphans, a.Job)
	} else {
		p.Orphans = nil // a worker ends them before it does any job
	}
}

func (p *Pipeline) open(a *Ask, e Event) {
	a.ID, a.Step, a.Opened, a.Seq, a.Open = e.Ask, e.Step, e.Time, e.Seq, true
	p.Asks = append(p.Asks, a)
}

// answer closes an Ask. Any action but a new round has its effect in the event that follows.
func (p *Pipeline) answer(b *Bead, e Event) error {
	ask := p.Ask(e.Ask)
	if ask == nil || e.Answer == nil {
		return errIncomplete
	}
	ask.Open, ask.Answer = false, e.Answer
	if e.Answer.Note != "" {
		b.Notes = append(b.Notes, e.Answer.Note)
	}
	if e.Answer.Action == Reassign {
		b.Reassigned = e.Answer.Agent
	}
	if (e.Answer.Action == Retry || e.Answer.Action == Reassign) && !b.State.Final() {
		b.State, b.RoundStart = Pending, len(b.Attempts)
	}
	return nil
}
