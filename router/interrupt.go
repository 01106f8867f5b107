package router

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// interrupt stops a running attempt for the operator, and returns its job.
func (c *core) interrupt(i protocol.Interrupt, by string) ([]protocol.JobID, error) {
	p, err := c.pipeline(i.Pipeline)
	if err != nil || i.Token != "" && p.Token == i.Token {
		return nil, err
	}
	running, err := interruptible(p, i.Step)
	if err != nil {
		return nil, err
	}
	var stopped []protocol.JobID
	for _, b := range running {
		c.emit(p, b, beads.Event{Type: beads.AttemptInterrupted, Attempt: b.Active.Attempt, By: by, Text: i.Note, Token: i.Token})
		c.send(p.Driver, protocol.Order{Stop: new(jobID(p, b))})
		stopped = append(stopped, jobID(p, b))
	}
	return stopped, nil
}

// interruptible returns the beads whose agent or script is running for a step. The step may be "" if only one is running.
func interruptible(p *fold.Pipeline, step string) (running []*fold.Bead, _ error) {
	var steps []string
	for _, b := range p.Beads {
		named := step == "" || slices.Contains(p.Lineage(b), p.Bead(step))
		if named && p.Outcome == "" && b.Active != nil && b.Active.Mode.Launches() && !b.Stale {
			running, steps = append(running, b), append(steps, b.Step.ID)
		}
	}
	switch {
	case len(running) == 0 && step != "":
		return nil, conflictf("no attempt at the step %s of %s is running", step, p.Mention())
	case len(running) == 0:
		return nil, conflictf("no attempt of %s is running", p.Mention())
	case len(running) > 1 && step == "":
		return nil, protocol.Refuse(protocol.ErrInvalid, "%s has %d steps running; name one of %s", p.Mention(), len(running), text.List(steps))
	default:
		return running, nil
	}
}

// heedsInterruption reports whether the operator's interruption decides what follows the end of b's job. A script or
// a merge that succeeded before it could be stopped is not made again, and an agent's offence is met as ever.
func heedsInterruption(b *fold.Bead, failure *escalation.Failure) bool {
	switch {
	case b.Interruption == nil:
		return false
	case failure == nil:
		return b.Active.Mode == beads.Work && b.Active.Agent != ""
	default:
		return failure.Type != escalation.AgentBug
	}
}

// interrupted ends an attempt that the operator has stopped, which spends none. With a note the step goes on at once.
// Without one, or if the step must not run twice, an Ask opens, even for an advisory step.
func (c *core) interrupted(p *fold.Pipeline, b *fold.Bead, e beads.Event) {
	decision := &escalation.Decision{Response: escalation.Respawn}
	if b.Interruption.Note == "" || b.Step.Ladder.Overrides[escalation.Interrupted] == escalation.Escalate {
		decision = &escalation.Decision{Response: escalation.Escalate, Reason: escalation.NotRetryable}
	}
	// Each has its own fingerprint, since one answer would not fit two of them.
	failure := escalation.Analyze(escalation.Interrupted, "the operator, "+b.Interruption.By+", interrupted the attempt", nil)
	failure.Fingerprint = fmt.Sprintf("%.*x", len(failure.Fingerprint)/2, sha256.Sum256(fmt.Append(nil, jobID(p, b))))
	e.Result.Failure, e.Result.Unmet = &failure, false
	e.Result.Findings, e.Result.Report, e.Result.Verdict, e.Result.Proof = "", "", "", nil // Whatever it had come to does not count.
	e.Type, e.Decision, e.Effects = beads.AttemptFailed, decision, afterFailure(b, failure, *decision)
	c.emit(p, b, e)
	if decision.Response == escalation.Escalate {
		c.ask(p, b, decision, 0)
	} else {
		c.climb(p, b, decision)
	}
}
