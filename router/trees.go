package router

import (
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// claim is the use that a job makes of a worktree.
type claim struct {
	tree beads.Tree
	// sole is for a job that nothing may run beside there. Only scripts share a tree.
	sole bool
}

// claimOf returns the claim of b's active job, or of its next job if none is active.
func claimOf(p *fold.Pipeline, b *fold.Bead) claim {
	switch b.Mode() {
	case beads.Commit, beads.Resolve:
		return claim{p.Into(b), true}
	case beads.Shelve:
		if b.Advised() {
			return claim{p.Into(b), true}
		}
	case beads.When:
		return claim{p.Tree(b), false}
	case beads.Work:
		return claim{p.Tree(b), b.Agent() != ""}
	case beads.Split, beads.Check, beads.Plan, beads.Land:
	}
	return claim{p.Tree(b), true}
}

// hasRoom reports whether b's next job would keep out of the others' way.
func (c *core) hasRoom(p *fold.Pipeline, b *fold.Bead) bool {
	switch {
	case slices.ContainsFunc(p.Beads, func(other *fold.Bead) bool { return other.Stale }):
		return false // What a rework has cancelled must be gone before the work is done again.
	case p.Git == nil:
		return true
	case merges(p, b):
		return !c.merging[queueOf(p, p.Driver)]
	case b.First == 0 && b.Mode() != beads.When && p.Isolated(b):
		return !awaitsCommit(p, b)
	}
	mine, busy, commitWaits := claimOf(p, b), false, false
	for _, other := range p.Beads {
		if other == b || other.Active == nil && (other.State != beads.Pending || other.Next != beads.Commit) {
			continue
		}
		switch theirs := claimOf(p, other); {
		case theirs.tree != mine.tree:
		case other.Active == nil:
			commitWaits = true
		case mine.sole || theirs.sole:
			return false
		default:
			busy = true
		}
	}
	// A commit takes the first moment at which nothing runs there.
	return busy || !commitWaits || b.Next == beads.Commit
}

// awaitsCommit reports that a worktree made for b now would lack the work of a
// step that it needs, which is committed once the steps beside that have ended.
func awaitsCommit(p *fold.Pipeline, b *fold.Bead) bool {
	if len(p.Uncommitted) == 0 || b.Parent != "" {
		return false
	}
	ancestors := p.Ancestors(b)
	return slices.ContainsFunc(p.Uncommitted, func(c fold.Credit) bool { return ancestors[c.Step] }) &&
		slices.ContainsFunc(p.Beads, func(other *fold.Bead) bool {
			return other.First != 0 && !other.State.Final() && other.State != beads.Paused && p.Tree(other) == beads.MainTree
		})
}

// mergeQueue names the landings that the Router starts one at a time.
type mergeQueue struct{ home, root, worker string }

// queueOf returns the queue of p's landing on a worker. On one machine each command has its own,
// so that one which is suspended holds up no other. They take turns by a lock in the repository.
func queueOf(p *fold.Pipeline, worker string) mergeQueue {
	if p.Home != "" {
		worker = ""
	}
	return mergeQueue{p.Home, p.Root, worker}
}

// merges reports whether b is a landing that must wait its turn.
func merges(p *fold.Pipeline, b *fold.Bead) bool {
	return b.Lands() && p.Lands() == workflows.LandMerge
}

// mustCommit reports whether b, whose work has passed, needs a job to commit it.
// A script beside others leaves that to the last of them.
func mustCommit(p *fold.Pipeline, b *fold.Bead, dirty bool) bool {
	return p.Git != nil && (b.Own || dirty && !p.SharesTree(b))
}
