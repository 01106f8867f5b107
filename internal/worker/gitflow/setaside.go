package gitflow

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

var unsafeInRef = regexp.MustCompile(`[^\pL\pN_-]+`)

// refName names a ref for this job's work, within the pipeline's own.
func (w *Workspace) refName(kind string) string {
	return fmt.Sprintf("%s/%s/%s-%d", w.Job.ID.Pipeline, kind, unsafeInRef.ReplaceAllString(text.Head(w.Job.ID.Step, 60), "-"), w.Job.ID.Number)
}

// setAside keeps a worktree's state on a ref, unless base holds that state already. It returns the ref, or "".
func setAside(ctx context.Context, w *Workspace, tree *workspace.Tree, name, base string) (string, error) {
	commit, err := tree.Files.Save(ctx, w.message("Work that was set aside", "", w.Job.Place.Credit))
	if err != nil {
		return "", err
	}
	if held, err := tree.Git().Contains(ctx, base, commit); err != nil || held {
		return "", err
	}
	return tree.Repo().Keep(ctx, name, commit)
}

// Undo puts paths in the job's worktree back as they were in a commit. It returns the ref that keeps the worktree as it was.
func Undo(ctx context.Context, w *Workspace, commit string, paths []string) (ref string, err error) {
	err = w.Tree.Locked(ctx, func() error {
		ref, err = setAside(ctx, w, w.Tree, w.refName("undone"), commit)
		if err != nil {
			return err
		}
		return w.Tree.Files.Restore(ctx, commit, paths)
	})
	return ref, err
}

// sweep sets aside what abandoned steps have half written in the pipeline's
// worktree, lest another step commit it. It is called under that worktree's lock.
func sweep(ctx context.Context, w *Workspace) error {
	abandoned := w.Job.Place.Abandoned
	// Jobs that start together all hear of the abandoned work, and only the first may act.
	if abandoned == nil || w.Job.ID.Number == 0 || w.Notes.Swept(abandoned.After) {
		return nil
	}
	base, err := settle(ctx, w.Tree, abandoned.Start)
	if err != nil {
		return err
	}
	ref, err := setAside(ctx, w, w.Tree, w.refName("abandoned"), base)
	if err == nil && ref != "" {
		w.Shell.Announce("the files of a step that was abandoned are set aside on " + ref)
		err = w.Tree.History.Discard(ctx, base)
	}
	if err != nil {
		return err
	}
	return w.Notes.SetSwept(abandoned.After)
}

// settle mends what a stopped step has done to a worktree's git. It returns the
// factory's last commit since start, or HEAD if start is "".
func settle(ctx context.Context, tree *workspace.Tree, start string) (string, error) {
	tree.RemoveStaleLocks()
	if err := errors.Join(tree.AgentGit.Retire(ctx), tree.History.Reattach(ctx)); err != nil {
		return "", err
	}
	if start == "" {
		return tree.Head(ctx)
	}
	return tree.History.Settled(ctx, start)
}
