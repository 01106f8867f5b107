package fold

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
)

// Finding is what a step had against the work that it rejected. With no step, it is how the pull request's checks failed.
type Finding struct {
	Step, Text string
}

// Ancestors returns the ids of the steps that b needs, directly or not.
func (p *Pipeline) Ancestors(b *Bead) map[string]bool {
	ancestors := map[string]bool{}
	for queue := slices.Clone(b.Step.Needs); len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !ancestors[id] && p.Bead(id) != nil {
			ancestors[id], queue = true, append(queue, p.Bead(id).Step.Needs...)
		}
	}
	return ancestors
}

// Downstream returns the ids of a step and of all that descend from it.
func (p *Pipeline) Downstream(step string) map[string]bool {
	followers := map[string][]string{}
	for _, b := range p.Beads {
		for _, need := range b.Step.Needs {
			followers[need] = append(followers[need], b.Step.ID)
		}
	}
	found := map[string]bool{}
	for queue := []string{step}; len(queue) > 0; queue = queue[1:] {
		if id := queue[0]; !found[id] {
			found[id], queue = true, append(queue, followers[id]...)
		}
	}
	return found
}

// reset has a step start over. Its children are given up, and its jobs no longer count.
func (p *Pipeline) reset(b *Bead) {
	for _, member := range append([]*Bead{b}, p.descendants(b)...) {
		member.giveUp(beads.Cancelled)
		member.Stale = member.Active != nil
		for _, ask := range p.Asks {
			ask.Open = ask.Open && ask.Step != member.Step.ID
		}
	}
	b.restart()
}

// restart has a bead do its work from the beginning.
func (b *Bead) restart() {
	b.stopWaiting()
	b.newRound()
	b.proof = nil
	b.Next, b.Continues, b.Iterations, b.Children, b.Fate = beads.Work, false, 0, nil, ""
	b.LifeStart, b.First, b.Own, b.Since, b.WhenPassed, b.Output = len(b.Jobs), 0, false, time.Time{}, false, ""
}

// Cycles returns, by step id, the loops of rework that each step is in.
func (p *Pipeline) Cycles() map[string]beads.Cycles {
	cycles, widest, narrowest := map[string]beads.Cycles{}, map[string]int{}, map[string]int{}
	for _, r := range p.Beads {
		if r.Step.OnReject == nil || r.Parent != "" {
			continue
		}
		span, before := p.Downstream(r.Step.OnReject.Goto), p.Ancestors(r)
		maps.DeleteFunc(span, func(id string, _ bool) bool { return !before[id] && id != r.Step.ID })
		cycle := beads.Cycle{Pass: r.Reworks + 1, Cap: r.Step.OnReject.Max + 1}
		for id := range span {
			switch c := cycles[id]; {
			case widest[id] == 0:
				cycles[id], widest[id], narrowest[id] = beads.Cycles{Dev: cycle}, len(span), len(span)
			case len(span) > widest[id]:
				cycles[id], widest[id] = beads.Cycles{Dev: cycle, Analysis: cmp.Or(c.Analysis, c.Dev)}, len(span)
			case len(span) < narrowest[id]:
				cycles[id], narrowest[id] = beads.Cycles{Dev: c.Dev, Analysis: cycle}, len(span)
			}
		}
	}
	return cycles
}
