package router

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// maxSplits is how often work may be split: a step, and then a chunk of it.
const maxSplits = 2

// fail records the failure of b's active job, which e describes, and meets it with the ladder.
func (c *core) fail(p *fold.Pipeline, b *fold.Bead, e beads.Event) {
	failure := *e.Result.Failure
	means := escalation.Means{Waited: b.Waited, Split: canSplit(p, b), Splitting: b.Active.Mode == beads.Split}
	means.Fallback, means.Wait = c.alternatives(p, b, failure)
	means.Resolver = b.Agent() != "" && slices.Contains([]beads.Mode{beads.Commit, beads.Land, beads.Resolve}, b.Active.Mode)
	means.Reworks, means.MaxReworks = reworks(b)

	e.Type, e.Decision = beads.AttemptFailed, new(b.Step.Ladder.Decide(b.Round(), failure, means))
	e.Attempt = cmp.Or(e.Attempt, b.Executed+1) // A when test counts only if it fails.
	c.emit(p, b, e)
	c.climb(p, b, e.Decision)
	switch {
	case e.Decision.Response == escalation.Rework:
		c.rework(p, b, cmp.Or(e.Result.Findings, failure.Error))
	case e.Decision.Response != escalation.Escalate && e.Decision.Spent:
		c.recallFix(p, b, failure)
	}
}

func reworks(b *fold.Bead) (made, most int) {
	if b.Step.OnReject == nil {
		return 0, 0
	}
	return b.Reworks, b.Step.OnReject.Max
}

// rework sends the work back from the step that has rejected it, and stops what that makes stale.
func (c *core) rework(p *fold.Pipeline, b *fold.Bead, findings string) {
	c.emit(p, b, beads.Event{Type: beads.StepReworked, Text: findings})
	for _, other := range p.Beads {
		if other.Stale {
			c.send(p.Driver, protocol.Order{Stop: new(jobID(p, other))})
		}
	}
}

// reject follows the operator's no to an approval.
func (c *core) reject(p *fold.Pipeline, b *fold.Bead, answer beads.Answer) {
	if b.Step.OnReject == nil {
		c.emit(p, b, beads.Event{Type: beads.StepFailed})
		c.abort(p, answer.By, "rejected at "+b.Step.ID)
		return
	}
	findings := cmp.Or(answer.Note, "The operator rejected the work, and left no note.")
	if made, most := reworks(b); made < most {
		c.rework(p, b, findings)
	} else {
		c.refuse(p, b, escalation.Analyze(escalation.Rejected, findings, nil), escalation.Means{Reworks: made, MaxReworks: most})
	}
}

// bareExit is an error that says nothing of its cause.
var bareExit = regexp.MustCompile(`^exit status \d+$`)

// recallFix gives b the note that once got a step past this failure. A failure
// that all steps have in common is known only for the same step.
func (c *core) recallFix(p *fold.Pipeline, b *fold.Bead, f escalation.Failure) {
	fix, known := c.state.Fixes[f.Fingerprint]
	common := f.Type == escalation.LostResult || f.Type == escalation.ContextOverflow || bareExit.MatchString(f.Error)
	if known && (!common || fix.Step == b.Step.ID) && !slices.Contains(b.Notes, fix.Note) {
		c.emit(p, b, beads.Event{Type: beads.FixRecalled, Text: fix.Note, By: fix.By, Ask: fix.Ask})
	}
}

func canSplit(p *fold.Pipeline, b *fold.Bead) bool {
	splits := 0
	for _, member := range p.Lineage(b) {
		if member.Chunk != nil {
			splits++
		}
	}
	// Chunks cannot make one verdict, one record of a proxy, or one merge.
	return b.Active.Agent != "" && splits < maxSplits && b.Step.Gate == nil && b.Step.QA == nil && b.Active.Mode != beads.Resolve
}

// refuse records that b's next attempt fails without being started.
func (c *core) refuse(p *fold.Pipeline, b *fold.Bead, failure escalation.Failure, means escalation.Means) {
	decision := b.Step.Ladder.Decide(b.Round(), failure, means)
	c.emit(p, b, beads.Event{Type: beads.AttemptRefused, Agent: b.Agent(), Result: &beads.Result{Failure: &failure}, Decision: &decision})
	c.climb(p, b, &decision)
}

// climb journals the rungs that follow from a decision.
func (c *core) climb(p *fold.Pipeline, b *fold.Bead, decision *escalation.Decision) {
	switch {
	case decision.Response != escalation.Escalate:
		c.emit(p, b, beads.Event{Type: beads.LadderRetry, Decision: decision})
	case b.Step.Advisory && !c.starved(p, b):
		c.emit(p, b, beads.Event{Type: beads.LadderLog, Decision: decision})
		c.giveUp(p, b, beads.Failed, "")
	default:
		ask := nextAskID(p)
		c.emit(p, b, beads.Event{Type: beads.LadderAsk, Ask: ask, Decision: decision})
		c.emit(p, b, beads.Event{Type: beads.LadderLog, Ask: ask, Decision: decision})
		c.emit(p, b, beads.Event{Type: beads.LadderPause, Ask: ask})
		c.emit(p, b, beads.Event{Type: beads.LadderHandoff, Ask: ask})
	}
}
