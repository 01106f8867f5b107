package fold

import (
	"cmp"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Lands returns what the pipeline's landing is to do.
func (p *Pipeline) Lands() workflows.Land {
	if p.Merge != nil {
		return workflows.LandMerge
	}
	return p.Workflow.Land
}

// Proposes reports whether the pipeline's landing goes through a pull request: it opens one, adds to it or merges it.
func (p *Pipeline) Proposes() bool {
	return p.Lands() == workflows.LandPR || p.Merge != nil && p.URL != ""
}

// Target returns the branch that the pipeline's work is meant for, or "".
func (p *Pipeline) Target() string {
	switch {
	case p.Merge != nil:
		return p.Merge.Target
	case p.Git != nil:
		return p.Git.Target
	default:
		return ""
	}
}

// Origin returns the commit after which a pipeline's branch holds its own work, and not that of the tasks which it depends on.
func (p *Pipeline) Origin() string {
	origin, first := p.Git.Base, p.Jobs+1
	for _, b := range p.Beads {
		for _, j := range b.Jobs {
			if j.Result.Start != "" && j.Number < first {
				origin, first = j.Result.Start, j.Number
			}
		}
	}
	return origin
}

// Produced returns the declared files that the pipeline's steps have written.
func (p *Pipeline) Produced() (files []string) {
	for _, b := range p.Beads {
		files = append(files, b.Produced()...)
	}
	return files
}

// DiscardedRef returns the ref that keeps the work of a pipeline that is discarded.
func (p *Pipeline) DiscardedRef() string { return "refs/ralph/" + p.ID + "/discarded" }

// complete ends a pipeline whose steps are done, or whose merge has been given up.
func (p *Pipeline) complete(e beads.Event) {
	switch {
	case p.Merge != nil && p.Landing().State != beads.Done: // The work stands as it did before.
	case p.Git == nil || p.Commit == p.Git.Base:
	case p.Lands() == workflows.LandMerge:
		p.noteMerged(p.LastLanding().Squashed, e)
	case p.URL != "":
		p.Landed = beads.Proposed
	default:
		p.Landed = beads.Ready
	}
	p.Undone = e.Fate == beads.Skipped
	p.Merge, p.Blocked = nil, false
	p.end(beads.PipelineIsCompleted, e)
}

func (p *Pipeline) noteMerged(as string, e beads.Event) {
	p.Landed, p.Merged = beads.Merged, Merged{Commit: p.Commit, As: as, At: e.Time}
}

// Merged says how a pipeline's work last reached its target. It outlasts a revision.
type Merged struct {
	// Commit was the branch's last.
	Commit string
	// As is the target's commit that has the work, if a squash or a rebase has left Commit out of its history.
	As string
	// At is when that was journalled.
	At time.Time
}

// settle records what has become of an ended pipeline's branch.
func (p *Pipeline) settle(e beads.Event) error {
	if p.Outcome == "" || e.Result == nil {
		return errIncomplete
	}
	p.Landed, p.Commit = e.Landing, cmp.Or(e.Result.Commit, p.Commit)
	p.Deleted = e.Landing == beads.Discarded && e.Text == "" && e.Feedback == nil
	if e.Landing == beads.Merged {
		p.noteMerged(e.Result.Squashed, e)
	}
	if e.Feedback != nil {
		p.Pull.Ended = e.Feedback.Ended
	}
	p.keep(e.Result.Checkpoints)
	return nil
}

// reopen has an ended pipeline go on, to be merged or revised. The event's effects restart its steps.
func (p *Pipeline) reopen(e beads.Event) error {
	if p.Outcome == "" || p.CanMove() {
		return errIncomplete
	}
	p.Outcome, p.Ended, p.EndSeq, p.AbortedBy, p.AbortReason = "", time.Time{}, 0, "", ""
	p.Merge, p.Token = e.Merge, e.Token
	if e.Merge != nil {
		p.Blocked = len(e.Merge.After) > 0
		return nil
	}
	if p.Landed == beads.Merged {
		p.retirePull()
	}
	p.Landed, p.Undone, p.Revised = "", false, e.Seq
	for _, effect := range e.Effects {
		if b := p.Bead(effect.Step); b != nil {
			b.Findings = nil
		}
	}
	if e.Feedback != nil {
		return p.hear(e)
	}
	p.noteRevision(e)
	return nil
}

// noteRevision records a person's request for a change.
func (p *Pipeline) noteRevision(e beads.Event) {
	p.Revisions, p.Pull.Strikes = append(p.Revisions, e.Text), nil
}

// Writes reports whether a step is an agent's that changes code, and does not only judge it.
func (p *Pipeline) Writes(b *Bead) bool {
	permissions := cmp.Or(b.Step.Permissions, p.Workflow.Agents[b.Agent()].Permissions)
	return b.Parent == "" && b.Step.Kind() == workflows.AgentStep && b.Step.Gate == nil && permissions != string(agents.ReadOnly)
}

// SkippedByHand reports whether the operator has had the pipeline go on without a step. One whose when test failed never began.
func (b *Bead) SkippedByHand() bool {
	return b.State == beads.Skipped && len(b.Jobs) > b.LifeStart
}

// WorkSkipped reports whether the operator has skipped what the pipeline's task asks for: a
// step that writes code against checks, or every step that was to do the work.
func (p *Pipeline) WorkSkipped() bool {
	if p.Task == nil || len(p.Pull.Feedback) > 0 { // What is skipped then is only an answer to its pull request.
		return false
	}
	works := p.Writes
	if !slices.ContainsFunc(p.Beads, works) {
		works = func(b *Bead) bool { return b.Parent == "" && b.Step.Kind() == workflows.RunStep }
	}
	var skipped, done bool
	for _, b := range p.Beads {
		if !works(b) {
			continue
		}
		if b.SkippedByHand() && p.Writes(b) && len(b.Step.Verify) > 0 {
			return true
		}
		skipped, done = skipped || b.SkippedByHand(), done || b.State == beads.Done
	}
	return skipped && !done
}

// Foundations returns the pipelines whose work p was built on, directly or not, each after its
// own foundations. It does not look beyond one that is merged.
func (s *State) Foundations(p *Pipeline) (all []*Pipeline) {
	seen := map[string]bool{}
	var visit func(*Pipeline)
	visit = func(later *Pipeline) {
		for _, id := range later.After {
			if seen[id] {
				continue
			}
			seen[id] = true
			earlier := s.Pipeline(id)
			if earlier.Landed != beads.Merged {
				visit(earlier)
			}
			all = append(all, earlier)
		}
	}
	visit(p)
	return all
}

// BuiltOn returns the pipelines that have the work of any of some others, or wait for it, oldest
// first. It leaves out those others, and all that are aborted, merged or discarded.
func (s *State) BuiltOn(ids []string) (later []*Pipeline) {
	tainted := map[string]bool{}
	for _, id := range ids {
		tainted[id] = true
	}
	for _, p := range s.Pipelines {
		if tainted[p.ID] || !slices.ContainsFunc(p.After, func(id string) bool { return tainted[id] }) {
			continue
		}
		tainted[p.ID] = true
		if p.Outcome != beads.PipelineIsAborted && p.Landed != beads.Merged && p.Landed != beads.Discarded {
			later = append(later, p.whole())
		}
	}
	return later
}
