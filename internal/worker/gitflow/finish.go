package gitflow

import (
	"context"
	"path/filepath"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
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
	m := merger{w: w, target: w.Into.Merges, name: "the pipeline's work", commit: commit, resolver: resolver}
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
