package worker

import (
	"context"
	"errors"
	"os"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/store"
)

func (a *attempt) abandonedNote() string { return a.Store.Note(a.job.ID.Pipeline, 0, "abandoned") }

func (a *attempt) inMainTree() bool { return a.job.Place != nil && len(a.job.Place.Trees) == 1 }

// noteAbandoned tells the next job in the pipeline's worktree if this one was
// cancelled there. Only a rework has a next job: an abort leaves all as it is.
func (a *attempt) noteAbandoned(ctx context.Context) {
	if a.inMainTree() && errors.Is(context.Cause(ctx), errCancelled) {
		a.warnIf(store.WriteFile(a.abandonedNote(), nil), "could not note that the step's files are half-written")
	}
}

// clearAbandoned sets aside what a cancelled job has half written, lest this one
// commit it. That stays if any other step's work may lie among it.
func (a *attempt) clearAbandoned(ctx context.Context) *escalation.Failure {
	if !a.inMainTree() || a.job.Mode != beads.Work {
		return nil
	}
	return a.withTree(ctx, a.tree, func() *escalation.Failure {
		place := a.job.Place
		if os.Remove(a.abandonedNote()) != nil || place.Crowded || len(place.Waiting) > 0 || a.job.First != a.job.ID.Number {
			return nil
		}
		a.tree.Unjam()
		head := a.tree.Head(ctx)
		ref, err := a.setAside(ctx, a.tree, a.refName("reworked"), head)
		if err == nil && ref != "" {
			a.log.write([]byte("--- the files of a step that the rework stopped are set aside on " + ref + "\n"))
			err = a.tree.Discard(ctx, head)
		}
		return a.gitFailure(ctx, err)
	})
}
