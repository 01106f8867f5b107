package beads

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Tree names one of a pipeline's worktrees: by the number of the first job that
// worked there, or as [MainTree]. A shared workspace counts as the main one.
type Tree int

// MainTree is the worktree of the pipeline's own branch.
const MainTree Tree = 0

// Name returns the name of its folder, in the pipeline with that id.
func (t Tree) Name(pipeline string) string {
	if t == MainTree {
		return pipeline
	}
	return fmt.Sprint(pipeline, "-", int(t))
}

// Checkpoint is a worktree's state as a cluster keeps it, for another worker to go on from.
type Checkpoint struct {
	Tree Tree `json:"tree"`
	// Head is its commit, and Work a commit on top of that with all that is uncommitted, or Head again.
	Head string `json:"head"`
	Work string `json:"work"`
	// Bundle names the file that holds them, or is "" if they are the pipeline's base.
	Bundle string `json:"bundle,omitempty"`
	// Ignored lists the steps' declared files that Work holds although git ignores them.
	Ignored []string `json:"ignored,omitempty"`
	// Stay and Taken order it among others: jobs may report in another order than they ended in.
	Stay  int       `json:"stay"`
	Taken time.Time `json:"taken"`
}

func (p *Pipeline) keep(checkpoints []Checkpoint) {
	for _, c := range checkpoints {
		if p.Checkpoints == nil {
			p.Checkpoints = map[Tree]Checkpoint{}
		}
		if old := p.Checkpoints[c.Tree]; cmp.Or(c.Stay-old.Stay, c.Taken.Compare(old.Taken)) > 0 {
			p.Checkpoints[c.Tree] = c
		}
	}
}

// Credit says who made a change.
type Credit struct {
	Step    string
	Agent   string `json:",omitempty"`
	Attempt int
}

// Credit returns who did the bead's latest work.
func (b *Bead) Credit() Credit {
	credit := Credit{Step: b.Step.ID, Attempt: b.Executed}
	for _, j := range b.Executions() {
		if j.Mode == Work {
			credit.Agent, credit.Attempt = j.Agent, j.Attempt
		}
	}
	return credit
}

// Isolated reports whether b works, or is to work, in a worktree of its own.
func (p *Pipeline) Isolated(b *Bead) bool {
	if b.First != 0 {
		return b.Own
	}
	return p.Git != nil && (b.Unit != nil || b.Parent == "" && b.Step.Isolated)
}

// Tree returns where b works, once it has begun.
func (p *Pipeline) Tree(b *Bead) Tree {
	switch {
	case b.Mode() == When:
		return MainTree
	case b.Own:
		return Tree(b.First)
	default:
		return p.Into(b)
	}
}

// Into returns the tree that b's work ends up in.
func (p *Pipeline) Into(b *Bead) Tree {
	if b.Parent == "" {
		return MainTree
	}
	return p.Tree(p.Bead(b.Parent))
}

// LeftWork reports whether b's worktree may hold uncommitted work of b's.
func (b *Bead) LeftWork() bool {
	for _, j := range slices.Backward(b.Jobs[b.LifeStart:]) {
		if j.Number != 0 {
			return j.Result.Dirty || j.Result.Lost
		}
	}
	return false
}

// Crowded reports whether another bead has unfinished work in the tree that b
// works in, which a commit there would catch half-written.
func (p *Pipeline) Crowded(b *Bead) bool {
	tree := p.Tree(b)
	return slices.ContainsFunc(p.Beads, func(other *Bead) bool {
		if other == b || other.First == 0 || other.Next == Commit || other.Next == Check || p.Tree(other) != tree {
			return false
		}
		return other.Active != nil || !other.State.Final() && other.LeftWork()
	})
}

// noteTree keeps Uncommitted true to what a job of b's found at its end.
func (p *Pipeline) noteTree(b *Bead, e Event) {
	switch {
	case p.Git == nil || b.Active == nil || b.Active.Mode == When || e.Result == nil || e.Result.Lost || p.Tree(b) != MainTree:
	case !e.Result.Dirty:
		p.Uncommitted = nil
	case e.Type == StepDone:
		p.Uncommitted = append(p.Uncommitted, b.Credit())
	}
}
