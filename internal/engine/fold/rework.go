package fold

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
)

// Finding is what a step had against the work that it rejected.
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

// downstream returns the ids of a step and of all that descend from it.
func (p *Pipeline) downstream(step string) map[string]bool {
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

// rework resets the step that a rejection goes back to, and all that descends from it.
func (p *Pipeline) rework(rejecter *Bead, e beads.Event) error {
	if rejecter.Step.OnReject == nil || p.Bead(rejecter.Step.OnReject.Goto) == nil {
		return errIncomplete
	}
	reset, before := p.downstream(rejecter.Step.OnReject.Goto), p.Ancestors(rejecter)
	rejecter.Reworks++
	p.abandon(slices.DeleteFunc(slices.Clone(p.Beads), func(b *Bead) bool { return !reset[p.Top(b).Step.ID] }))
	for _, step := range stepsOf(&p.Definition) {
		if !reset[step.ID] {
			continue
		}
		b := p.Bead(step.ID)
		b.Step = step // A reload may have left it alone while it was finished.
		p.reset(b)
		if before[step.ID] {
			b.Findings = []Finding{{rejecter.Step.ID, e.Text}}
			if inner := step.OnReject; inner != nil && reset[inner.Goto] {
				b.Reworks = 0
			}
		}
	}
	return nil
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
	b.newRound()
	b.Next, b.Continues, b.Iterations, b.Children, b.Fate = beads.Work, false, 0, nil, ""
	b.LifeStart, b.First, b.Own, b.Since, b.WhenPassed, b.Output = len(b.Jobs), 0, false, time.Time{}, false, ""
}

// endStale follows the end of a job that was running when its bead was reset.
// If it had a rejection of its own, that joins the rework under way, and counts as one of its own.
func (p *Pipeline) endStale(b *Bead, e beads.Event) {
	b.Stale = false
	b.LifeStart, b.RoundStart = len(b.Jobs), len(b.Jobs)
	if e.Result == nil || e.Result.Findings == "" {
		return
	}
	b.Reworks++
	for id := range p.Ancestors(b) {
		if ancestor := p.Bead(id); len(ancestor.Findings) > 0 && !ancestor.State.Final() {
			ancestor.Findings = append(ancestor.Findings, Finding{b.Step.ID, e.Result.Findings})
		}
	}
}

// Cycles returns those of the workflow's steps that are in a loop of rework, by id.
func (p *Pipeline) Cycles() map[string]beads.Cycles {
	cycles, widest, narrowest := map[string]beads.Cycles{}, map[string]int{}, map[string]int{}
	for _, r := range p.Beads {
		if r.Step.OnReject == nil || r.Parent != "" {
			continue
		}
		span, before := p.downstream(r.Step.OnReject.Goto), p.Ancestors(r)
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
