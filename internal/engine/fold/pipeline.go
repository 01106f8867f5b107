package fold

import (
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/meter"
)

// Pipeline is one run of a workflow.
type Pipeline struct {
	ID string
	beads.Definition
	Started, Ended time.Time
	// Outcome is completed or aborted once the pipeline has ended, and "" before.
	Outcome beads.PipelineState
	// EndSeq is the number of the event that ended it, or 0.
	EndSeq uint64
	// AbortReason says why it was aborted. AbortedBy is "" if no operator did it.
	AbortReason, AbortedBy string
	// Driver is the worker that its attempts go to, or "".
	Driver string
	// Handovers counts its changes of driver. On a cluster, Checkpoints are what the next driver starts from.
	Handovers   int
	Checkpoints map[beads.Tree]beads.Checkpoint
	// PausedByHand is set while the operator has paused it by hand.
	PausedByHand bool
	// Blocked is set until the pipelines that it comes after have completed.
	// From then holds their commits, which it starts from.
	Blocked bool
	From    []string
	// Baseline is nil until the starting run has ended, and if there is none.
	Baseline *beads.Baseline
	// Uncommitted lists finished steps whose changes wait in the main
	// worktree, because another step's were half-written there.
	Uncommitted []Credit
	// Abandoned is nil unless the main worktree is to be swept before it is used again.
	Abandoned *Abandoned
	// Commit is its last commit, once it has landed, and URL its pull request.
	Commit, URL string
	Pull        Pull
	// Landed is what has become of its work, as far as the journal knows.
	Landed beads.Landing
	Merged Merged
	// Deleted reports that it is discarded only because its branch was gone.
	Deleted bool
	// Merge is set while it is reopened to be merged.
	Merge *beads.Merge
	// Undone reports that it has completed without its task's work, which was skipped.
	Undone bool
	// Revisions are the notes that it was reopened with, oldest first, and Revised is the number of the last one's event.
	Revisions []string
	Revised   uint64
	// Token is that of the last revision or interruption.
	Token string
	// Beads are in the workflow's order, each followed by its children. Steps
	// that a reload removed after they had started come last.
	Beads []*Bead
	// Asks holds both open and closed Asks, oldest first.
	Asks []*Ask
	// Jobs is the last job number given out.
	Jobs int
	// Orphans are jobs whose worker died. Their processes must be ended
	// before anything else runs.
	Orphans []int
	// Usage and Counts are sums over all jobs.
	Usage  meter.Usage
	Counts beads.Counts
	Tally  Tally

	byStep map[string]*Bead // built on first use
	front  *frontier        // built on first use
	stored *stored          // nil once it is loaded
}

// Bead returns the bead of a step, or nil.
func (p *Pipeline) Bead(step string) *Bead {
	if p.byStep == nil {
		p.byStep = make(map[string]*Bead, len(p.Beads))
		for _, b := range p.Beads {
			p.byStep[b.Step.ID] = b
		}
	}
	return p.byStep[step]
}

// Branch returns the pipeline's git branch, or "" if it works in a shared workspace.
func (p *Pipeline) Branch() string {
	if p.Git == nil {
		return ""
	}
	return "ralph/" + p.ID
}

// State works out where the pipeline stands.
func (p *Pipeline) State() beads.PipelineState {
	switch {
	case p.Outcome != "":
		return p.Outcome
	case p.PausedByHand || !p.CanMove():
		return beads.PipelineIsPaused
	case p.Driver == "":
		return beads.PipelineIsInterrupted
	case p.paused():
		return beads.PipelineIsPaused
	default:
		return beads.PipelineIsRunning
	}
}

// paused reports whether new steps are held back, by hand or by the ladder.
func (p *Pipeline) paused() bool {
	return p.PausedByHand || slices.ContainsFunc(p.Asks, func(a *Ask) bool { return a.Open && a.Kind != beads.ApprovalAsk })
}

// Ready returns the beads that may start, in the workflow's order: those whose
// needs are met, and that are pending or have waited out their backoff by now.
// In a paused pipeline only steps that have already started are ready.
func (p *Pipeline) Ready(now time.Time) []*Bead {
	if p.Blocked {
		return nil
	}
	var ready []*Bead
	paused := p.paused()
	for b := range p.Open() {
		if b.due(now) && (!paused || b.begun()) && p.allFinal(b.Children) {
			ready = append(ready, b)
		}
	}
	return ready
}

func (b *Bead) due(now time.Time) bool {
	if b.Active != nil {
		return false
	}
	if !b.RetryAt.IsZero() {
		return !b.RetryAt.After(now)
	}
	return b.State == beads.Pending || b.State == beads.Waiting && b.Next == beads.Check
}

func (p *Pipeline) allFinal(steps []string) bool {
	// From the end, where an unfinished step most likely is.
	for _, id := range slices.Backward(steps) {
		if !p.Bead(id).State.Final() {
			return false
		}
	}
	return true
}

// Finished reports whether every step is finished with.
func (p *Pipeline) Finished() bool {
	// From the end, where an unfinished step most likely is.
	for _, b := range slices.Backward(p.Beads) {
		if !b.State.Final() {
			return false
		}
	}
	return true
}

var afterAllWaits = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// CanMove reports whether anything more can happen without the operator.
func (p *Pipeline) CanMove() bool {
	if slices.ContainsFunc(p.Beads, func(b *Bead) bool { return b.Active != nil }) {
		return true
	}
	return p.Outcome == "" && (p.Finished() || len(p.Ready(afterAllWaits)) > 0)
}
