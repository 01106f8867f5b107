package evidence

import (
	"cmp"
	"context"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// lookTimeout bounds the look at the workspace after an attempt was stopped.
const lookTimeout = 2 * time.Second

// change is what an agent's job has done to the workspace.
type change struct {
	made bool
	// undone reports that the workspace is as it was before the bead's first job.
	undone bool
}

// watchChanges returns a function that tells how the workspace has changed
// since. It looks only where the answer matters: in a loop, in a retry, and where a
// change is the only sign of work.
func watchChanges(ctx context.Context, w *gitflow.Workspace) (look func() change) {
	job := w.Job
	if job.Agent == nil || job.Mode == beads.Split || job.Iteration == 0 && len(job.Seen) == 0 && !changeCounts(job) {
		return func() change { return change{} }
	}
	before := digest(ctx, w)
	if ctx.Err() != nil {
		return func() change { return change{} }
	}
	// An attempt whose factory was killed left its baseline behind, and its changes are the step's too.
	if n := len(job.History); n > 0 && !job.Changed && job.Mode == beads.Work {
		before = cmp.Or(w.Notes.Baseline(job.History[n-1].Job), before)
	}
	w.Shell.WarnIf(w.Notes.SetBaseline(job.ID.Number, before), "could not save the state of the workspace")
	origin := w.Notes.Baseline(job.First) // It stays if that job changed anything.

	return func() change {
		if ctx.Err() != nil {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lookTimeout)
			defer cancel()
		}
		after := digest(ctx, w)
		if ctx.Err() != nil {
			return change{}
		}
		// After a change the baseline stays, in case this result never reaches the journal.
		if after == before { // Or the next attempt would be credited with what verify writes.
			w.Shell.WarnIf(w.Notes.DropBaseline(job.ID.Number), "could not drop the state of the workspace")
		}
		return change{made: after != before, undone: after == origin || origin == "" && backAtStart(ctx, w)}
	}
}

func digest(ctx context.Context, w *gitflow.Workspace) string {
	if files := w.Files(); files != nil {
		return files.Digest(ctx)
	}
	return workspace.Digest(ctx, w.Root(), string(w.Shell.Host.Store))
}

// backAtStart stands in for the baseline of the bead's first job. It reports that
// an earlier job's changes to a worktree are all gone, or that git cannot tell.
func backAtStart(ctx context.Context, w *gitflow.Workspace) bool {
	if w.Tree == nil || !w.Job.Changed || w.Job.Mode != beads.Work {
		return false
	}
	changed, err := w.Tree.Files.Changed(ctx, w.Start)
	return err != nil || len(changed) == 0
}
