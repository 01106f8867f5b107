package evidence

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
)

// verify checks that the step's verify commands pass.
func verify(ctx context.Context, c Claim) Judgement {
	failure := runVerify(ctx, c.Workspace)
	if failure != nil && c.Occasion == Worked {
		blame(ctx, c.Workspace, failure)
	}
	return Judgement{Failure: failure}
}

func runVerify(ctx context.Context, w *gitflow.Workspace) *escalation.Failure {
	if len(w.Job.Step.Verify) == 0 {
		return nil
	}
	return w.Privately(ctx, func() *escalation.Failure { return w.Shell.Pass(ctx, "verify", w.Job.Step.Verify) })
}

// blame tells the operator if a failed verify is none of the step's doing. That
// takes another run of the checks, so it is done only where an Ask follows.
func blame(ctx context.Context, w *gitflow.Workspace, failure *escalation.Failure) {
	job := w.Job
	asks := job.Last || slices.Contains(job.Seen, failure.Fingerprint)
	known := job.RedAtStart != nil && job.RedAtStart.Fingerprint == failure.Fingerprint // The Router says so.
	if !asks || known || failure.Type != escalation.Error || w.Start == "" || job.Step.Advisory || job.Iteration < job.Step.Iterations {
		return
	}
	w.Shell.Announce(fmt.Sprintf("the same checks on %.12s, the commit that the step started from", w.Start))
	before := w.InScratch(ctx, w.Start, func(s gitflow.Scratch) *escalation.Failure {
		if failure := s.Prepare(ctx); failure != nil {
			return failure
		}
		return runVerify(ctx, s.Workspace)
	})
	if before != nil && before.Fingerprint == failure.Fingerprint {
		failure.Error += fmt.Sprintf("\nThis check was already failing in the same way on %.12s, the commit that the step started from.", w.Start)
	}
}
