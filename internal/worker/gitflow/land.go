package gitflow

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Landing is what has become of a pipeline's branch.
type Landing struct {
	// Commit is the branch's last, and URL is the address of its pull request, if any.
	Commit, URL string
	// Summary says it in words.
	Summary string
}

// Land does what the workflow says with the pipeline's branch. With a nil resolver, a conflict is a failure.
func Land(ctx context.Context, w *Workspace, resolver Resolver) (landing Landing, failure *escalation.Failure) {
	place := w.Job.Place
	if failure := Commit(ctx, w, "What the steps left uncommitted"); failure != nil {
		return landing, failure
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
	case place.Land == workflows.LandMerge:
		landing.Summary = fmt.Sprintf("%s is merged into %s", place.Branch, place.Target)
		failure = merger{
			w: w, target: w.Tree.Repo().Branch(place.Target), name: "the branch " + place.Target,
			commit: commit, checks: place.LandCheck, resolver: resolver,
		}.merge(ctx)
	case place.Land == workflows.LandPR:
		landing.URL, failure = pullRequest(ctx, w)
		landing.Summary = landing.URL
	default:
		landing.Summary = fmt.Sprintf("the work is on %s; to review it: git diff %.12s...%[1]s", place.Branch, place.Base)
	}
	return landing, failure
}

// Landed checks a landing that the operator has made by hand, and returns the branch's last commit.
func Landed(ctx context.Context, w *Workspace) (string, error) {
	place := w.Job.Place
	commit, err := w.Tree.Head(ctx)
	if err != nil || place.Land != workflows.LandMerge {
		return commit, err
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
			if tree.Exists() && !strings.Contains(tree.Name, "scratch") {
				if _, err := setAside(ctx, w, tree, w.Job.ID.Pipeline+"/abandoned/"+tree.Name, w.Job.Place.Branch); err != nil {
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
