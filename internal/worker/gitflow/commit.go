package gitflow

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Finish commits the work of a step that has passed, and merges it if it was done
// apart. It returns the step's commit. With a nil resolver, a conflict is a failure.
func Finish(ctx context.Context, w *Workspace, summary string, resolver Resolver) (commit string, _ *escalation.Failure) {
	place := w.Job.Place
	if place.SharesTree {
		return "", nil // The last of the steps there commits for all.
	}
	if failure := Commit(ctx, w, summary); failure != nil {
		return "", failure
	}
	commit, err := w.Tree.Head(ctx)
	if err != nil {
		return "", w.Shell.Fail(ctx, err)
	}
	w.noteHead(place.Trees[len(place.Trees)-1], commit)
	if !place.Own {
		return commit, nil
	}
	m := merger{w: w, target: w.Into, name: "the pipeline's work", commit: commit, resolver: resolver}
	if failure := m.merge(ctx); failure != nil {
		_, err := w.Tree.Repo().Keep(ctx, w.refName("unmerged"), commit)
		w.Shell.WarnIf(err, "could not keep the step's commit on a ref")
		return commit, failure
	}
	return commit, w.Shell.Fail(ctx, leave(ctx, w))
}

// leave removes a step's own worktree once it is merged. It takes along the
// step's declared files that git ignores, which no merge would.
func leave(ctx context.Context, w *Workspace) error {
	merged, err := w.Into.Head(ctx)
	if err != nil {
		return err
	}
	trees := w.Job.Place.Trees
	w.noteHead(trees[len(trees)-2], merged)
	ignored, err := w.Ignored(ctx, w.Tree)
	if err != nil {
		return err
	}
	for _, path := range ignored {
		if err := workspace.CopyFile(filepath.Join(w.Tree.Root(), path), filepath.Join(w.Into.Root(), path)); err != nil {
			return err
		}
	}
	return w.Tree.Remove(ctx)
}

func (w *Workspace) noteHead(tree beads.Tree, commit string) {
	w.Shell.WarnIf(w.Notes.SetHead(tree, commit), "could not note the worktree's commit")
}

// Commit makes one commit of the work in the job's worktree, which runs the
// user's hooks. An agent's own commits become part of it.
func Commit(ctx context.Context, w *Workspace, summary string) *escalation.Failure {
	return w.locked(ctx, w.Tree, func() *escalation.Failure {
		squashed, staged, err := stage(ctx, w)
		if err != nil || !staged {
			return w.Shell.Fail(ctx, err)
		}
		subject, body := describe(w.Job, summary)
		credits := append(slices.Clone(w.Job.Place.Waiting), w.Job.Place.Credit)
		file, err := w.Shell.WriteScratch("commit-message", w.message(subject, strings.TrimSpace(body+"\n\n"+squashed), credits...))
		if err != nil {
			return w.Shell.Fail(ctx, err)
		}
		args := slices.Concat(git.Quiet, w.Tree.Repo().Identity(ctx), []string{"commit", "--quiet", "--cleanup=whitespace", "--file", file})
		_, failure := w.Shell.Tool(ctx, "git commit", "git", args...)
		return failure
	})
}

// stage puts the work in the index. It returns the subjects of the agent's own commits, and whether there is anything to commit.
func stage(ctx context.Context, w *Workspace) (squashed string, staged bool, err error) {
	w.Tree.RemoveStaleLocks()
	if err := w.Tree.Reattach(ctx); err != nil {
		return "", false, err
	}
	if w.Job.Place.Credit.Agent != "" && w.Job.Step.Kind() != workflows.LandStep {
		settled, err := w.Tree.Settled(ctx, w.Start)
		if err == nil {
			squashed, err = w.Tree.Squash(ctx, settled)
		}
		if err != nil {
			return "", false, err
		}
	}
	if w.Job.Task != nil {
		changed, err := w.Tree.Changed(ctx, "HEAD")
		edits := slices.DeleteFunc(changed, func(path string) bool { return !w.inTaskList(path) })
		if err := errors.Join(err, w.Tree.Restore(ctx, "HEAD", edits)); err != nil {
			return "", false, err
		}
	}
	staged, err = w.Tree.Stage(ctx)
	return squashed, staged, err
}
