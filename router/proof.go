package router

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/proof/wording"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// This file has the Router's part in proof: pipelines that share a starting run,
// the one return of a doubted step, and the approval before a doubted merge.

// lineUp gives a new pipeline its starting run, and puts it behind the first leader that has the same.
// A pipeline that comes after others has none, since it starts from work that has passed its checks.
func lineUp(d *beads.Definition, leaders []*fold.Pipeline) {
	step := fold.FirstEnforced(d)
	if step == nil || len(d.After) > 0 {
		return
	}
	d.StartingRun = true
	for _, other := range leaders {
		if other.Root != d.Root || *other.Git != *d.Git {
			continue
		}
		theirs, a, b := fold.FirstEnforced(&other.Definition), d.Workflow, other.Workflow
		if slices.Equal(step.Verify, theirs.Verify) && maps.Equal(step.Env, theirs.Env) && maps.Equal(a.Env, b.Env) &&
			maps.Equal(a.Project, b.Project) && slices.Equal(a.Setup, b.Setup) && slices.Equal(a.Copy, b.Copy) {
			d.Behind = other.ID
			return
		}
	}
}

// awaitsScout reports that b would make the starting run, which another of p's beads is making.
func awaitsScout(p *fold.Pipeline, b *fold.Bead) bool {
	return b.Scouts && slices.ContainsFunc(p.Beads, func(other *fold.Bead) bool { return other.Scouts && other.Active != nil })
}

// holdsBack reports whether the pipelines behind a leader still have something to learn from it: whether the
// checks pass on their common start, or else whether an agent can get past that failure.
func (c *core) holdsBack(leader *fold.Pipeline) bool {
	red, step, asks := leader.RedAtStart(), fold.FirstEnforced(&leader.Definition), leader.OpenAsks()
	switch {
	case leader.Outcome != "" || step == nil || leader.Bead(step.ID).State.Final():
		return false
	case len(asks) > 0: // An agent that is told of the failure may well ask about it.
		return red != nil && slices.ContainsFunc(asks, func(a *fold.Ask) bool { return a.Fingerprint == red.Fingerprint || a.Kind == beads.QuestionAsk })
	case leader.PausedByHand || leader.Driver == "" && !c.pooled:
		return false
	default:
		return leader.Baseline == nil || red != nil
	}
}

// letPass unblocks a pipeline that is behind another, unless that holds it back, and hands it the starting run's outcome.
func (c *core) letPass(p *fold.Pipeline) {
	if leader := c.state.Pipeline(p.Behind); !c.holdsBack(leader) {
		c.emit(p, nil, beads.Event{Type: beads.PipelineUnblocked, Result: &beads.Result{Baseline: leader.Baseline}})
	}
}

// tellFollowers follows any change to a pipeline that others may be behind.
func (c *core) tellFollowers(leader *fold.Pipeline) {
	if !leader.StartingRun || leader.Behind != "" || c.holdsBack(leader) {
		return
	}
	for _, p := range c.followers(leader) {
		c.letPass(p)
		c.advance(p)
	}
}

func (c *core) followers(leader *fold.Pipeline) (all []*fold.Pipeline) {
	for _, p := range c.state.Pipelines {
		if p.Blocked && p.Behind == leader.ID && p.Outcome == "" && p.Merge == nil {
			all = append(all, p)
		}
	}
	return all
}

// noteRedStart tells the operator, in a failure that the starting run had too, who else waits for the answer.
func (c *core) noteRedStart(p *fold.Pipeline, f *escalation.Failure) {
	if red := p.RedAtStart(); red == nil || f == nil || f.Fingerprint != red.Fingerprint {
		return
	}
	f.Error += fmt.Sprintf("\nThis check was already failing in the same way on %.12s, the commit that the pipeline started from.", p.Git.Base)
	if n := len(c.followers(p)); n > 0 {
		f.Error += fmt.Sprintf("\nBehind this pipeline, and not yet started: %s from that commit.", text.Count(n, "other"))
	}
}

// sendsBack reports whether a result is that of work which passed its checks, and whose proof has new findings.
func sendsBack(r beads.Result) bool { return r.Failure != nil && r.Proof != nil }

// sendBack has b's agent go at its work again. That spends no attempt, so it never leads to an Ask.
func (c *core) sendBack(p *fold.Pipeline, b *fold.Bead, e beads.Event) {
	decision, effects := &escalation.Decision{Response: escalation.Respawn}, []beads.Effect{{Step: b.Step.ID, Next: beads.Work}}
	e.Type, e.Decision, e.Effects = beads.AttemptFailed, decision, effects
	c.emit(p, b, e)
	c.climb(p, b, decision)
}

// askClearance has the operator approve a doubted change, or one that is built on such, before it is merged.
func (c *core) askClearance(p *fold.Pipeline, landing *fold.Bead) {
	all := c.state.Doubted(p)
	doubt, findings := "it is built on work that is doubted", ""
	if slices.Contains(all, p) {
		doubt = "it is doubted"
	}
	for _, doubted := range all {
		if doubted != p {
			findings += "In " + doubted.Mention() + ", which would be merged with it:\n"
		} else if len(all) > 1 {
			findings += "In its own work:\n"
		}
		findings += wording.Findings(doubted.Proof().Findings) + "\n"
	}
	question := fmt.Sprintf("The change passes its checks, but %s. Merge it into %s?\n%sTo reject it ends the pipeline, and keeps its branch.", doubt, p.Git.Target, findings)
	c.emit(p, landing, beads.Event{Type: beads.ApprovalAsked, Ask: nextAskID(p), Text: question})
}
