package worker

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// blame tells the operator if a failed verify is none of the step's doing. That
// takes another run of the checks, so it is done only where an Ask follows.
func (a *attempt) blame(ctx context.Context, failure *escalation.Failure) {
	asks := a.job.Last || slices.Contains(a.job.Seen, failure.Fingerprint)
	if !asks || failure.Type != escalation.Error || a.start == "" || a.job.Step.Advisory || a.job.Iteration < a.job.Step.Iterations {
		return
	}
	var err error
	if a.repo == nil {
		if a.repo, err = workspace.Open(ctx, a.project, a.Env); err != nil {
			return
		}
	}
	a.log.write(fmt.Appendf(nil, "--- the same checks on %.12s, the commit that the step started from\n", a.start))
	before := a.inScratchTree(ctx, a.start, func(tree *workspace.Tree) *escalation.Failure {
		if failure := a.prepareTree(ctx, tree); failure != nil {
			return failure
		}
		return a.verify(ctx)
	})
	if before != nil && before.Fingerprint == failure.Fingerprint {
		failure.Error += fmt.Sprintf("\nThis check was already failing in the same way on %.12s, the commit that the step started from.", a.start)
	}
}
