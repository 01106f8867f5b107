package evidence

import (
	"context"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/worker/product"
)

// worked checks that an agent has given some sign of work. Declared files are such a sign, and have checks of their own.
func worked(ctx context.Context, c Claim) Judgement {
	job, signalled := c.Workspace.Job, c.Attempt.Ending.Said.Status == launch.StatusComplete
	var missing string
	switch {
	case job.Agent == nil || signalled:
		return Judgement{}
	case c.Occasion == Worked && job.Step.MustSignal, c.Attempt.Ending.Said.Status == launch.StatusContinue:
		missing = launch.WorkRemains
	case c.Occasion == Worked && len(product.Declared(job)) > 0:
		return Judgement{}
	case !changeCounts(job):
		missing = "the agent ended without signalling completion"
	default:
		if changed, err := hasChanged(ctx, c); err != nil || changed {
			return Judgement{Failure: c.Workspace.Shell.Fail(ctx, err)}
		}
		missing = "the agent ended without changing the workspace or signalling completion"
	}
	return c.noSignOfWork(lostResult(missing, c.hints()))
}

// changeCounts reports that a change to the workspace is a sign of work, since checks follow.
func changeCounts(job *protocol.Job) bool {
	checked := len(job.Step.Verify) > 0 || len(job.Chunks) > 0 || job.Unit != nil
	return job.Mode == beads.Resolve || checked && len(product.Declared(job)) == 0
}

// hasChanged reports whether the workspace holds a change that will be kept, from this attempt or an earlier one.
func hasChanged(ctx context.Context, c Claim) (bool, error) {
	if c.Occasion == Resolved { // Each attempt has a merge of its own.
		return c.Attempt.Changed, nil
	}
	if !c.Attempt.Changed && !c.Workspace.Job.Changed || c.Attempt.Undone {
		return false, nil
	}
	onlyTicked, err := c.Workspace.OnlyTicked(ctx)
	return !onlyTicked, err
}
