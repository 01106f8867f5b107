package worker

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

var unsafeInRef = regexp.MustCompile(`[^\pL\pN_-]+`)

// refName names a ref for this job's work, within the pipeline's own.
func (a *attempt) refName(kind string) string {
	return fmt.Sprintf("%s/%s/%s-%d", a.job.ID.Pipeline, kind, unsafeInRef.ReplaceAllString(text.Head(a.job.ID.Step, 60), "-"), a.job.ID.Number)
}

// setAside keeps a tree's state on a ref, unless it is at a commit that the
// pipeline's branch holds. It returns the ref, or "".
func (a *attempt) setAside(ctx context.Context, tree *workspace.Tree, name, base string) (string, error) {
	commit, err := tree.Save(ctx, a.message("Work that was set aside", "", a.job.Place.Credit))
	if err != nil || orZero(tree.Git().Contains(ctx, base, commit)) {
		return "", err
	}
	return a.repo.Keep(ctx, name, commit)
}

// shelve takes a step's partial work out of the pipeline's way, and keeps it on a ref.
func (a *attempt) shelve(ctx context.Context, result *beads.Result) *escalation.Failure {
	place := a.job.Place
	// Only then is all that is uncommitted this step's.
	alone := !place.SharesTree && len(place.Waiting) == 0
	failure := a.withTree(ctx, a.tree, func() *escalation.Failure {
		var err error
		result.Output, err = a.clearAway(ctx, alone)
		return a.gitFailure(ctx, err)
	})
	switch {
	case failure != nil:
		return failure
	case place.Advised:
		a.job.Output = "reject the work"
		defer a.moveTo(a.destination())
		return a.finish(ctx, result)
	case place.Own || place.SharesTree || alone:
		return nil
	default:
		return a.commit(ctx, "")
	}
}

// clearAway is called under the tree's lock. It returns what has become of the work, or "" if there was none.
func (a *attempt) clearAway(ctx context.Context, alone bool) (fate string, _ error) {
	place := a.job.Place
	a.tree.RemoveStaleLocks()
	if err := a.tree.Reattach(ctx); err != nil {
		return "", err
	}
	base := orZero(a.tree.Settled(ctx, a.start))
	switch {
	case place.Own && !place.Advised:
		base = orZero(a.into.Head(ctx))
	case a.job.Agent != nil || a.job.Step.FansOut(): // It had the tree to itself, so its chunks' and units' commits go too.
		base = a.start
	}
	if place.Advised {
		return a.keepOnlyReport(ctx, base, alone)
	}
	ref, err := a.setAside(ctx, a.tree, a.refName("skipped"), base)
	if ref != "" {
		fate = "its work is set aside on " + ref
	}
	switch {
	case err != nil:
	case place.Own:
		err = a.tree.Remove(ctx)
	case alone:
		err = a.tree.Discard(ctx, base)
		a.noteCommit(place.Trees[len(place.Trees)-1], base)
	case ref != "":
		fate = "its files stay, since they cannot be told from those of a script that ran beside it; a copy is on " + ref
	}
	return fate, err
}

// keepOnlyReport sets aside all that an advisory review has changed but the gate's file, which later steps may read.
func (a *attempt) keepOnlyReport(ctx context.Context, base string, alone bool) (fate string, _ error) {
	changed, err := a.tree.Changed(ctx, base)
	others := slices.DeleteFunc(changed, func(path string) bool { return workspace.Matches([]string{a.gate.Glob()}, path) })
	if err != nil || len(others) == 0 || !alone {
		return "its report is kept", err
	}
	ref, err := a.setAside(ctx, a.tree, a.refName("skipped"), base)
	if err == nil {
		_, err = a.tree.Squash(ctx, base)
	}
	if err == nil {
		err = a.tree.Restore(ctx, base, others)
	}
	return "its report is kept, and its other changes are set aside on " + ref, err
}
