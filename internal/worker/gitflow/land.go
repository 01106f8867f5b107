package gitflow

import (
	"context"
	"errors"
	"fmt"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/landing"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Landing is what has become of a pipeline's branch.
type Landing struct {
	// Commit is the branch's last, and URL is the address of its pull request, if any.
	Commit, URL string
	// Summary says it in words.
	Summary string
	// Left reports that the work has left the branch, by a merge or a pull request.
	Left bool
	// Squashed is as in [beads.Result]. Red reports a failure of the checks on the merged files.
	Squashed string
	Red      bool
}

// Land does what the workflow says with the pipeline's branch. With a nil resolver, a conflict is a failure.
func Land(ctx context.Context, w *Workspace, resolver Resolver) (landing Landing, failure *escalation.Failure) {
	place := w.Job.Place
	if !place.AsReviewed {
		if failure := Commit(ctx, w, "What the steps left uncommitted"); failure != nil {
			return landing, failure
		}
	}
	commit, err := w.Tree.Head(ctx)
	if err != nil {
		return landing, w.Shell.Fail(ctx, err)
	}
	landing.Commit = commit
	w.Shell.WarnIf(tidy(ctx, w), "could not remove the worktrees of cancelled steps")
	switch {
	case commit == place.Base:
		landing.Summary = "the steps changed nothing"
	case place.Proposal != nil:
		landing, failure = propose(ctx, w, commit, resolver)
	case place.Land == workflows.LandMerge:
		landing, failure = mergeBranch(ctx, w, commit, resolver)
	default:
		landing.Summary = fmt.Sprintf("the work is on %s; to review it: git diff %.12s...%[1]s", place.Branch, place.Base)
	}
	if failure == nil {
		lingering, cancel := git.Linger(ctx)
		defer cancel()
		w.Shell.WarnIf(w.Tree.Locked(lingering, func() error { return w.Tree.History.Release(lingering) }), "could not let go of the pipeline's branch")
	}
	return landing, failure
}

// mergeBranch merges the pipeline's branch, whose last commit is given, into its target.
func mergeBranch(ctx context.Context, w *Workspace, commit string, resolver Resolver) (Landing, *escalation.Failure) {
	place := w.Job.Place
	restoreTicks(w)
	m := merger{
		w: w, target: w.Tree.Repo().Branch(place.Target), name: "the branch " + place.Target,
		commit: commit, checks: place.LandCheck, resolver: resolver, squash: &squash{w, commit},
		vet: func(ctx context.Context) error { return checkNotWithdrawn(ctx, w, commit) },
	}
	if failure := m.merge(ctx); failure != nil {
		return Landing{Commit: commit, Red: m.red}, failure
	}
	summary := fmt.Sprintf("%s is merged into %s", place.Branch, place.Target)
	if m.squashed != "" {
		summary += fmt.Sprintf(", as the one commit %.12s", m.squashed)
	}
	if place.Merge != nil && len(place.LandCheck) == 0 {
		summary += "; the pipeline has no checks, so none ran on the result"
	}
	return Landing{Commit: commit, Summary: summary, Left: true, Squashed: m.squashed}, nil
}

// Vacate removes the worktree of a pipeline that the operator has had merged, unless it holds the only copy of anything.
func Vacate(ctx context.Context, w *Workspace) {
	if w.Tree == nil || w.Job.Place.Merge == nil {
		return
	}
	ctx, cancel := git.Linger(ctx)
	defer cancel()
	stays, err := landing.Free(ctx, w.Tree, w.Shell.Host.Store.Reports(w.Job.ID.Pipeline), w.Job.Place.Produced)
	w.Shell.WarnIf(err, "could not remove the pipeline's worktree")
	if stays != "" {
		w.Shell.Warn("its worktree stays, since " + stays)
	}
}

// checkNotWithdrawn refuses a merge that would put back commits which the user has taken off the target.
func checkNotWithdrawn(ctx context.Context, w *Workspace, commit string) error {
	place := w.Job.Place
	withdrawn, err := workspace.Withdrawn(ctx, w.Tree.Repo().Git(), place.Target, place.Base, commit)
	if withdrawn == "" {
		return err
	}
	return fmt.Errorf("the work is built on %.12s, which has been taken off %s since, and merging would put it back\n"+
		"To land without it, run `git rebase --onto %[2]s %.12[1]s` in the worktree, and retry. To land with it, merge %[3]s yourself, and answer done", withdrawn, place.Target, place.Branch)
}

// Landed checks a landing that the operator has made by hand, and returns the branch's last commit.
func Landed(ctx context.Context, w *Workspace) (string, error) {
	place := w.Job.Place
	commit, err := w.Tree.Head(ctx)
	if err != nil || place.Land != workflows.LandMerge {
		return commit, err
	}
	if place.Proposal != nil {
		return commit, checkPullMerged(ctx, w)
	}
	if merged, err := w.Tree.Repo().Git().Contains(ctx, "refs/heads/"+place.Target, commit); !merged {
		return "", errors.Join(fmt.Errorf("%s is not merged into %s", place.Branch, place.Target), err)
	}
	return commit, nil
}

// tidy removes the worktrees that rework has left behind, and keeps their work on refs.
func tidy(ctx context.Context, w *Workspace) error {
	for _, tree := range w.Tree.Repo().Trees(w.Job.ID.Pipeline) {
		if tree.Name == w.Tree.Name {
			continue
		}
		err := tree.Locked(ctx, func() error {
			if tree.Exists() && !tree.IsScratch() {
				if _, err := setAside(ctx, w, tree, w.Job.ID.Pipeline+"/abandoned/"+tree.Name, w.Job.Place.Branch); err != nil {
					return err
				}
				if err := tree.Files.Rescue(ctx); err != nil {
					return err
				}
			}
			return tree.Remove(ctx)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
