package fold

import (
	"cmp"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
)

// Abandoned says that the main worktree holds the unfinished work of steps that a
// rework or a reload has abandoned, and nothing else that is uncommitted.
type Abandoned struct {
	// After is the number of the last job that began before.
	After int
	// Start is the commit that an abandoned agent began at, or "". Its own commits go too.
	Start string `json:",omitempty"`
}

// abandon notes what beads leave in the main worktree, before they are reset or
// given up. Among another step's files, theirs cannot be told apart, and stay.
func (p *Pipeline) abandon(given []*Bead) {
	if p.Git == nil || len(p.Uncommitted) > 0 {
		return
	}
	var abandoned *Abandoned
	for _, b := range p.Beads {
		if b.First == 0 || p.Tree(b) != beads.MainTree || b.Active == nil && (b.State.Final() || !b.LeftWork()) {
			continue
		}
		if !slices.Contains(given, b) {
			return
		}
		if b.Active == nil && b.LastJob().Result.Findings != "" {
			continue // A review that rejects is finished work.
		}
		abandoned = cmp.Or(abandoned, &Abandoned{After: p.Jobs})
		for _, j := range b.Jobs[b.LifeStart:] {
			if j.Agent != "" {
				abandoned.Start = cmp.Or(abandoned.Start, j.Result.Start)
			}
		}
	}
	p.Abandoned = cmp.Or(abandoned, p.Abandoned)
}

// noteSwept forgets the abandoned work once a job that was told of it has run its course in the main worktree.
func (p *Pipeline) noteSwept(b *Bead, e beads.Event) {
	if p.Abandoned == nil || b.Active == nil || b.Active.Number <= p.Abandoned.After || e.Result == nil || p.Tree(b) != beads.MainTree {
		return
	}
	if f := e.Result.Failure; e.Type != beads.AttemptCancelled && (f == nil || f.Type != escalation.Interrupted) {
		p.Abandoned = nil
	}
}
