package worker

import (
	"context"
	"os"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/store"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// lookTimeout bounds the look at the workspace after an attempt was stopped.
const lookTimeout = 2 * time.Second

// watchWorkspace returns a function that tells whether the workspace has
// changed since. It looks only where the answer matters: in a loop, and
// where a change is the only sign of work.
func (a *attempt) watchWorkspace(ctx context.Context) (changed func() bool) {
	if a.job.Agent == nil || a.job.Mode == beads.Split || a.job.Iteration == 0 && a.job.Mode == beads.Work && (a.job.Changed || !a.changeCounts()) {
		return func() bool { return false }
	}
	before := workspace.Digest(ctx, a.root, string(a.Store))
	if ctx.Err() != nil {
		return func() bool { return false }
	}
	// An attempt whose factory was killed left its baseline behind, and its
	// changes are the step's too.
	if n := len(a.job.History); n > 0 && !a.job.Changed && a.job.Mode == beads.Work {
		if left, err := os.ReadFile(a.Store.Note(a.job.ID.Pipeline, a.job.History[n-1].Job, "baseline")); err == nil {
			before = string(left)
		}
	}
	baseline := a.Store.Note(a.job.ID.Pipeline, a.job.ID.Number, "baseline")
	if err := store.WriteFile(baseline, []byte(before)); err != nil {
		a.Logger.Warn().Err(err).Msg("could not save the state of the workspace")
	}
	return func() bool {
		look := ctx
		if ctx.Err() != nil {
			var cancel context.CancelFunc
			look, cancel = context.WithTimeout(context.WithoutCancel(ctx), lookTimeout)
			defer cancel()
		}
		after := workspace.Digest(look, a.root, string(a.Store))
		if look.Err() != nil || after != before {
			// The baseline stays, in case this result never reaches the journal.
			return look.Err() == nil
		}
		_ = os.Remove(baseline) // Or the next attempt would be credited with what verify writes.
		return false
	}
}
