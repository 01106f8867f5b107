package gitflow

import (
	"context"
	"slices"
)

// Work returns the id of the tree that the job's worktree would be committed as, and the
// paths in which that differs from a commit, less those of the task's list.
func (w *Workspace) Work(ctx context.Context, since string) (tree string, changed []string, err error) {
	defer w.Freeze()()
	changed, err = w.Tree.Files.Changed(ctx, since)
	if err != nil {
		return "", nil, err
	}
	tree, err = w.Tree.Files.Snapshot(ctx)
	return tree, slices.DeleteFunc(changed, w.inTaskList), err
}
