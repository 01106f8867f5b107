package worker

import (
	"context"
	"os"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// lookTimeout bounds the look at the workspace after an attempt was stopped.
const lookTimeout = 2 * time.Second

// change is what an agent's job has done to the workspace.
type change struct {
	made bool
	// undone reports that it is as it was before the bead's first job.
	undone bool
}

// watchWorkspace returns a function that tells how the workspace has changed
// since. It looks only where the answer matters: in a loop, and where a change
// is the only sign of work.
func (a *attempt) watchWorkspace(ctx context.Context) (look func() change) {
	job := a.job
	if job.Agent == nil || job.Mode == beads.Split || job.Iteration == 0 && !a.changeCounts() {
		return func() change { return change{} }
	}
	before := workspace.Digest(ctx, a.root, string(a.Store))
	if ctx.Err() != nil {
		return func() change { return change{} }
	}
	// An attempt whose factory was killed left its baseline behind, and its
	// changes are the step's too.
	if n := len(job.History); n > 0 && !job.Changed && job.Mode == beads.Work {
		if left, err := os.ReadFile(a.Store.Note(job.ID.Pipeline, job.History[n-1].Job, "baseline")); err == nil {
			before = string(left)
		}
	}
	baseline := a.Store.Note(job.ID.Pipeline, job.ID.Number, "baseline")
	a.warnIf(store.WriteFile(baseline, []byte(before)), "could not save the state of the workspace")
	origin, _ := os.ReadFile(a.Store.Note(job.ID.Pipeline, job.First, "baseline")) // It stays if that job changed anything.

	return func() change {
		if ctx.Err() != nil {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lookTimeout)
			defer cancel()
		}
		switch after := workspace.Digest(ctx, a.root, string(a.Store)); {
		case ctx.Err() != nil:
			return change{}
		case after != before: // The baseline stays, in case this result never reaches the journal.
			return change{made: true, undone: after == string(origin)}
		default:
			_ = os.Remove(baseline) // Or the next attempt would be credited with what verify writes.
			return change{undone: after == string(origin)}
		}
	}
}
