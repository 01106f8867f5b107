package fold

import (
	"cmp"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
)

func (p *Pipeline) keep(checkpoints []beads.Checkpoint) {
	for _, c := range checkpoints {
		if p.Checkpoints == nil {
			p.Checkpoints = map[beads.Tree]beads.Checkpoint{}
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
		if j.Mode == beads.Work {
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
func (p *Pipeline) Tree(b *Bead) beads.Tree {
	switch {
	case b.Mode() == beads.When:
		return beads.MainTree
	case b.Own:
		return beads.Tree(b.First)
	default:
		return p.Into(b)
	}
}

// Into returns the tree that b's work ends up in.
func (p *Pipeline) Into(b *Bead) beads.Tree {
	if b.Parent == "" {
		return beads.MainTree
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

// Advised reports that b is a review whose last attempt rejected the work, and that fails without holding anything up.
func (b *Bead) Advised() bool {
	jobs := slices.DeleteFunc(slices.Clone(b.Jobs[b.LifeStart:]), func(j *Job) bool { return j.Mode != beads.Work })
	return b.Step.Advisory && b.Step.Gate != nil && len(jobs) > 0 && jobs[len(jobs)-1].Result.Findings != ""
}

// SharesTree reports whether another bead has unfinished work in the tree that b
// works in, which a commit there would catch half-written.
func (p *Pipeline) SharesTree(b *Bead) bool {
	tree := p.Tree(b)
	return slices.ContainsFunc(p.Beads, func(other *Bead) bool {
		if other == b || other.First == 0 || other.Next == beads.Commit || other.Next == beads.Check || p.Tree(other) != tree {
			return false
		}
		return other.Active != nil || !other.State.Final() && other.LeftWork()
	})
}

// noteTree keeps Uncommitted true to what a job of b's found at its end.
func (p *Pipeline) noteTree(b *Bead, e beads.Event) {
	switch {
	case p.Git == nil || b.Active == nil || b.Active.Mode == beads.When || e.Result == nil || e.Result.Lost || p.Tree(b) != beads.MainTree:
	case !e.Result.Dirty:
		p.Uncommitted = nil
	case e.Type == beads.StepDone:
		p.Uncommitted = append(p.Uncommitted, b.Credit())
	}
}

// LastLanding returns the result of the landing's last job, which is zero if there has been none.
func (p *Pipeline) LastLanding() beads.Result {
	if landing := p.Landing(); landing != nil && landing.LastJob() != nil {
		return landing.LastJob().Result
	}
	return beads.Result{}
}
