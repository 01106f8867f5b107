package worker

import (
	"cmp"
	"context"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// sweep sets aside what abandoned steps have half written in the pipeline's
// worktree, lest another step commit it. It is called under that tree's lock.
func (a *attempt) sweep(ctx context.Context) error {
	abandoned := a.job.Place.Abandoned
	if abandoned == nil || a.job.ID.Number == 0 {
		return nil
	}
	// Jobs that start together all hear of it, and only the first may act.
	swept := a.Store.Note(a.job.ID.Pipeline, abandoned.After, "swept")
	if isFile(swept) {
		return nil
	}
	a.tree.RemoveStaleLocks()
	if err := a.tree.Reattach(ctx); err != nil {
		return err
	}
	base := orZero(a.tree.Settled(ctx, cmp.Or(abandoned.Start, orZero(a.tree.Head(ctx)))))
	ref, err := a.setAside(ctx, a.tree, a.refName("abandoned"), base)
	if err == nil && ref != "" {
		a.log.write([]byte("--- the files of a step that was abandoned are set aside on " + ref + "\n"))
		err = a.tree.Discard(ctx, base)
	}
	if err != nil {
		return err
	}
	return store.WriteFile(swept, nil)
}
