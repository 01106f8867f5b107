package fold

import (
	"cmp"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
)

// fail records a failed job, or an attempt that was refused.
func (p *Pipeline) fail(b *Bead, e beads.Event) error {
	if e.Result == nil || e.Result.Failure == nil || e.Decision == nil || (b.Active == nil) != (e.Type == beads.AttemptRefused) {
		return errIncomplete
	}
	if e.Type == beads.AttemptRefused {
		b.Jobs = append(b.Jobs, &Job{Mode: b.Next, Agent: e.Agent, Started: e.Time, Ended: e.Time, Seq: e.Seq, Result: *e.Result, Decision: e.Decision})
		return nil
	}
	job, waited := b.Active, b.Waited
	p.endJob(b, e)
	if t := e.Result.Failure.Type; t == escalation.RateLimit || t == escalation.Unavailable {
		b.Waited = waited
		if e.Result.Usage.Tokens() == 0 {
			b.Waited += e.Time.Sub(job.Started)
		}
	}
	if e.Decision.Reason == escalation.SameError {
		job.Spared = max(0, b.Step.Ladder.Attempts-b.Round().Spent())
	}
	b.Continues = false
	return nil
}

// climb applies a rung of the ladder, which follows the bead's last failure.
func (p *Pipeline) climb(b *Bead, e beads.Event) error {
	switch e.Type {
	case beads.LadderLog, beads.LadderHandoff:
	case beads.LadderPause:
		b.State, b.RetryAt = beads.Paused, time.Time{}
	case beads.LadderRetry, beads.StepWaiting:
		if e.Decision == nil {
			return errIncomplete
		}
		b.retry(*e.Decision, e.Time)
	case beads.LadderAsk:
		round := b.Round()
		if len(round) == 0 {
			return errIncomplete
		}
		last := round[len(round)-1]
		ask := &Ask{
			Kind: beads.FailureAsk, Text: last.Failure.Error, Fingerprint: last.Failure.Fingerprint,
			FailureType: last.Failure.Type, Reason: last.Decision.Reason, Attempts: cmp.Or(e.Attempt, b.Executed-b.ExecutedBefore),
		}
		if ask.FailureType == escalation.Blocked {
			ask.Kind = beads.QuestionAsk
		}
		p.open(ask, e)
	default:
		return errIncomplete
	}
	return nil
}

func (b *Bead) retry(d escalation.Decision, at time.Time) {
	b.State, b.RetryAt, b.Fallback, b.OnHold = beads.Pending, time.Time{}, d.Agent, d.Response == escalation.Wait
	if d.Delay > 0 {
		b.State, b.RetryAt = beads.Waiting, at.Add(d.Delay)
	}
	if b.OnHold {
		b.Waited += d.Delay
	}
}

func (p *Pipeline) open(a *Ask, e beads.Event) {
	a.ID, a.Step, a.Opened, a.Seq, a.Open = e.Ask, e.Step, e.Time, e.Seq, true
	p.Asks = append(p.Asks, a)
}

// answer closes an Ask. A retry, a reassignment or the approval of a landing lets the bead go on; any other
// action is carried out by the event that follows.
func (p *Pipeline) answer(b *Bead, e beads.Event) error {
	ask := p.Ask(e.Ask)
	if ask == nil || e.Answer == nil {
		return errIncomplete
	}
	ask.Open, ask.Answer, ask.Answered = false, e.Answer, e.Time
	if e.Answer.Note != "" {
		b.Notes = append(b.Notes, e.Answer.Note)
	}
	cleared := e.Answer.Action == beads.Approve && b.Lands()
	if (e.Answer.Action == beads.Retry || e.Answer.Action == beads.Reassign || cleared) && !b.State.Final() {
		b.stopWaiting()
	}
	return nil
}

// stopWaiting makes the bead pending, whatever it was waiting for.
func (b *Bead) stopWaiting() {
	b.State, b.RetryAt, b.OnHold, b.Waited, b.Fallback = beads.Pending, time.Time{}, false, 0, ""
}

// newRound has the bead's attempts counted afresh.
func (b *Bead) newRound() { b.RoundStart, b.ExecutedBefore = len(b.Jobs), b.Executed }
