package gitflow

import (
	"context"
	"slices"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/worker/product"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Rejection is the summary of the commit that holds a rejecting review's report.
const Rejection = "reject the work"

// Shelve takes a step's partial work out of the pipeline's way, and keeps it on a ref. It returns
// what has become of the work, or "" if there was none, and the commit of an advisory review's report.
func Shelve(ctx context.Context, w *Workspace) (fate, commit string, failure *escalation.Failure) {
	place := w.Job.Place
	// Only then is all that is uncommitted this step's.
	alone := !place.SharesTree && len(place.Waiting) == 0
	failure = w.locked(ctx, w.Tree, func() *escalation.Failure {
		base, err := shelfBase(ctx, w)
		switch {
		case err != nil:
		case place.Advised:
			fate, err = keepOnlyReport(ctx, w, base, alone)
		default:
			fate, err = clearAway(ctx, w, base, alone)
		}
		return w.Shell.Fail(ctx, err)
	})
	switch {
	case failure != nil:
	case place.Advised:
		commit, failure = Finish(ctx, w, Rejection, nil)
	case !place.Own && !place.SharesTree && !alone:
		failure = Commit(ctx, w, "") // The steps that were waiting for this one to commit get their commit.
	}
	return fate, commit, failure
}

// shelfBase returns the commit after which the worktree holds the step's work.
func shelfBase(ctx context.Context, w *Workspace) (string, error) {
	settled, err := settle(ctx, w.Tree, w.Start)
	switch job := w.Job; {
	case err != nil:
		return "", err
	case job.Place.Own && !job.Place.Advised:
		return w.Into.Head(ctx)
	case job.Agent != nil || job.Step.FansOut(): // It had the worktree to itself, so its chunks' and units' commits go too.
		return w.Start, nil
	default:
		return settled, nil
	}
}

// clearAway sets aside the work since base, and removes it from the worktree where it can be told from other work.
func clearAway(ctx context.Context, w *Workspace, base string, alone bool) (fate string, _ error) {
	place := w.Job.Place
	ref, err := setAside(ctx, w, w.Tree, w.refName("skipped"), base)
	if ref != "" {
		fate = "its work is set aside on " + ref
	}
	switch {
	case err != nil:
	case place.Own:
		err = w.Tree.Files.Rescue(ctx)
		if err == nil {
			err = w.Tree.Remove(ctx)
		}
	case alone:
		err = w.Tree.History.Discard(ctx, base)
		w.noteHead(place.Trees[len(place.Trees)-1], base)
	case ref != "":
		fate = "its files stay, since they cannot be told from those of a script that ran beside it; a copy is on " + ref
	}
	return fate, err
}

// keepOnlyReport sets aside all that an advisory review has changed but the gate's file, which later steps may read.
func keepOnlyReport(ctx context.Context, w *Workspace, base string, alone bool) (fate string, _ error) {
	gate, _ := product.Gate(w.Job) // Only a step with a gate is advised.
	changed, err := w.Tree.Files.Changed(ctx, base)
	others := slices.DeleteFunc(changed, func(path string) bool { return workspace.Matches([]string{gate.Glob()}, path) })
	if err != nil || len(others) == 0 || !alone {
		return "its report is kept", err
	}
	ref, err := setAside(ctx, w, w.Tree, w.refName("skipped"), base)
	if err == nil {
		_, err = w.Tree.History.Squash(ctx, base)
	}
	if err == nil {
		err = w.Tree.Files.Restore(ctx, base, others)
	}
	return "its report is kept, and its other changes are set aside on " + ref, err
}
