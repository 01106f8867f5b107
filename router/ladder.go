package router

import (
	"cmp"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
)

// maxSplits is how often work may be split: a step, and then a chunk of it.
const maxSplits = 2

// fail records the failure of b's active job, which e describes, and meets it with the ladder.
func (c *core) fail(p *beads.Pipeline, b *beads.Bead, e beads.Event) {
	failure := *e.Result.Failure
	means := escalation.Means{Waited: b.Waited, Split: canSplit(p, b), Splitting: b.Active.Mode == beads.Split}
	means.Fallback, means.Wait = c.alternatives(p, b, failure)

	e.Type, e.Decision = beads.AttemptFailed, new(b.Step.Ladder.Decide(b.Round(), failure, means))
	e.Attempt = cmp.Or(e.Attempt, b.Executed+1) // A when test counts only if it fails.
	c.emit(p, b, e)
	c.climb(p, b, e.Decision)
}

func canSplit(p *beads.Pipeline, b *beads.Bead) bool {
	splits := 0
	for _, member := range p.Lineage(b) {
		if member.Chunk != nil {
			splits++
		}
	}
	return b.Active.Agent != "" && splits < maxSplits
}

// refuse records that b's next attempt fails without being started.
func (c *core) refuse(p *beads.Pipeline, b *beads.Bead, failure escalation.Failure, means escalation.Means) {
	decision := b.Step.Ladder.Decide(b.Round(), failure, means)
	c.emit(p, b, beads.Event{Type: beads.AttemptRefused, Agent: b.Agent(), Result: &beads.Result{Failure: &failure}, Decision: &decision})
	c.climb(p, b, &decision)
}

// climb journals the rungs that follow from a decision.
func (c *core) climb(p *beads.Pipeline, b *beads.Bead, decision *escalation.Decision) {
	switch {
	case decision.Response != escalation.Escalate:
		c.emit(p, b, beads.Event{Type: beads.LadderRetry, Decision: decision})
	case b.Step.Advisory:
		c.emit(p, b, beads.Event{Type: beads.LadderLog, Decision: decision})
		c.emit(p, b, beads.Event{Type: beads.StepFailed})
	default:
		ask := nextAskID(p)
		c.emit(p, b, beads.Event{Type: beads.LadderAsk, Ask: ask, Decision: decision})
		c.emit(p, b, beads.Event{Type: beads.LadderLog, Ask: ask, Decision: decision})
		c.emit(p, b, beads.Event{Type: beads.LadderPause, Ask: ask})
		c.emit(p, b, beads.Event{Type: beads.LadderHandoff, Ask: ask})
	}
}
