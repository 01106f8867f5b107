package router

import (
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
)

// probeTime is how long a provider that was given up on gets to refuse one
// attempt, before the others are let at it.
const probeTime = 30 * time.Second

func account(p *fold.Pipeline, agent string) string { return p.Workflow.Agents[agent].Account() }

// candidates returns b's agents in order of preference, less the agents that have
// proved unable to work in this round.
func candidates(p *fold.Pipeline, b *fold.Bead) []string {
	chain := p.Workflow.Chain(b.Agent())
	for _, j := range b.Jobs[b.RoundStart:] {
		if j.Decision != nil && j.Decision.Response == escalation.Fallback && !b.Step.Ladder.Waits(j.Result.Failure.Type) && len(chain) > 1 {
			chain = slices.DeleteFunc(chain, func(name string) bool { return name == j.Agent })
		}
	}
	return chain
}

// pickAgent returns the agent for b's next attempt. If all are held it returns
// the hold that ends first, and it returns neither if a probe must be waited for.
func (c *core) pickAgent(p *fold.Pipeline, b *fold.Bead) (agent string, first *beads.Hold) {
	chain := candidates(p, b)
	if slices.Contains(chain, b.Fallback) {
		chain = slices.Insert(chain, 0, b.Fallback)
	}
	probed := false
	for _, name := range chain {
		switch hold := c.holdOn(p, b, name); {
		case hold == nil:
			return name, nil
		case hold.Until.After(c.now):
			first = earlier(first, hold)
		case c.probes[hold.Account].After(c.now):
			probed = true
		default:
			return name, nil
		}
	}
	if probed {
		return "", nil
	}
	return "", first
}

// holdOn returns the hold on an agent, which may have ended, unless b's step overrides it.
func (c *core) holdOn(p *fold.Pipeline, b *fold.Bead, agent string) *beads.Hold {
	if len(c.state.Holds) == 0 {
		return nil
	}
	if hold := c.state.Holds[account(p, agent)]; hold != nil && b.Step.Ladder.Waits(hold.Failure.Type) {
		return hold
	}
	return nil
}

func earlier(a, b *beads.Hold) *beads.Hold {
	if a == nil || b.Until.Before(a.Until) {
		return b
	}
	return a
}

// probe lets an attempt go first if its provider never said when it would be back.
func (c *core) probe(p *fold.Pipeline, agent string) {
	if len(c.state.Holds) == 0 {
		return
	}
	if hold := c.state.Holds[account(p, agent)]; hold != nil && hold.Failure.Reset.IsZero() {
		c.probes[hold.Account] = c.now.Add(probeTime)
	}
}

// noteProvider holds or releases the agent of b's job, by how that ended.
func (c *core) noteProvider(p *fold.Pipeline, b *fold.Bead, f *escalation.Failure) {
	job := b.Active
	if job.Agent == "" || f != nil && f.Type == escalation.Interrupted {
		return
	}
	hold := beads.Hold{Account: account(p, job.Agent)}
	// A job that was already running when the provider refused brings no news of it.
	old := c.state.Holds[hold.Account]
	news := old == nil || job.Started.After(old.Since)
	if news {
		delete(c.probes, hold.Account)
	}
	if f == nil || f.Type != escalation.RateLimit && f.Type != escalation.Unavailable {
		if old != nil && news {
			c.emit(p, b, beads.Event{Type: beads.AgentReleased, Agent: job.Agent, Hold: &hold})
		}
		return
	}
	if old != nil {
		hold.Refusals = old.Refusals
		if !news {
			hold.Refusals--
		}
	}
	hold.Until = c.now.Add(b.Step.Ladder.Hold(f.Reset.Sub(c.now), hold.Refusals))
	hold.Since, hold.Refusals, hold.Failure = c.now, hold.Refusals+1, *f
	if b.Step.Ladder.Waits(f.Type) && (old == nil || hold.Until.After(old.Until) && (news || !f.Reset.IsZero())) {
		c.emit(p, b, beads.Event{Type: beads.AgentHeld, Agent: job.Agent, Hold: &hold})
	}
}

// alternatives returns who could take over from the agent whose job has failed
// with f, or else how long it is until any may be tried.
func (c *core) alternatives(p *fold.Pipeline, b *fold.Bead, f escalation.Failure) (fallback string, wait time.Duration) {
	var first *beads.Hold
	for _, name := range candidates(p, b) {
		if hold := c.holdOn(p, b, name); hold != nil && hold.Until.After(c.now) {
			first = earlier(first, hold)
		} else if name != b.Active.Agent && b.Active.Agent != "" {
			return name, 0
		}
	}
	if first == nil { // A run step has no agent to hold.
		return "", b.Step.Ladder.Hold(f.Reset.Sub(c.now), b.Round().Streak(f.Type))
	}
	return "", first.Until.Sub(c.now)
}

// liftHolds takes the operator's word that b's agents may work again, and has
// every step that waits for a provider look anew.
func (c *core) liftHolds(p *fold.Pipeline, b *fold.Bead) {
	lifted := false
	for _, name := range p.Workflow.Chain(b.Agent()) {
		if hold := c.holdOn(p, b, name); hold != nil {
			c.emit(p, b, beads.Event{Type: beads.AgentReleased, Agent: name, Hold: &beads.Hold{Account: hold.Account}})
			lifted = true
		}
	}
	if !lifted {
		return
	}
	for _, other := range c.state.Pipelines {
		for _, waiting := range other.Beads {
			if !waiting.OnHold || waiting.State != beads.Waiting {
				continue
			}
			if agent, _ := c.pickAgent(other, waiting); agent != "" {
				c.emit(other, waiting, beads.Event{Type: beads.StepWaiting, Agent: agent, Decision: &escalation.Decision{Response: escalation.Respawn}})
				c.advance(other)
			}
		}
	}
}
