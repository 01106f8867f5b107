package jobs

import (
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// place returns where b's job works, or nil if the pipeline has no worktrees.
func place(p *fold.Pipeline, b *fold.Bead) *protocol.Place {
	if p.Git == nil {
		return nil
	}
	at := &protocol.Place{
		Git: *p.Git, Branch: p.Branch(), From: p.From, LastCommit: lastCommit(p), Trees: []beads.Tree{beads.MainTree},
		Copy: p.Workflow.Copy, Setup: p.Workflow.Setup, Land: p.Lands(), LandCheck: p.Workflow.Landing.Verify,
		Settings: p.Workflow.Git, Handovers: p.Handovers, Checkpoints: map[beads.Tree]beads.Checkpoint{},
		Own: b.Own, Credit: b.Credit(), SharesTree: p.SharesTree(b), Abandoned: p.Abandoned, Advised: b.Advised(),
	}
	at.Target, at.ChecksAreSteps = p.Target(), len(p.Workflow.Landing.Verify) == 0
	if p.Unit(b) != nil {
		at.Wanted = p.Top(b).Step.Produces
	}
	for _, member := range p.Lineage(b) {
		if member.Own {
			at.Trees = append(at.Trees, beads.Tree(member.First))
		}
	}
	for _, tree := range at.Trees {
		if c, saved := p.Checkpoints[tree]; saved {
			at.Checkpoints[tree] = c
		}
	}
	if len(at.Trees) == 1 {
		at.Waiting = p.Uncommitted
	}
	return at
}

func lastCommit(p *fold.Pipeline) (commit string) {
	var seq uint64
	for _, b := range p.Beads {
		for _, j := range b.Jobs {
			if j.Result.Commit != "" && j.Result.Failure == nil && j.Seq > seq {
				commit, seq = j.Result.Commit, j.Seq
			}
		}
	}
	return commit
}
