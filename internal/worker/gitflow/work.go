package gitflow

import (
	"context"
	"slices"
)

// Work returns the paths in which the job's worktree differs from a commit, less those of the task's list.
func (w *Workspace) Work(ctx context.Context, since string) ([]string, error) {
	changed, err := w.Tree.Files.Changed(ctx, since)
	return slices.DeleteFunc(changed, w.inTaskList), err
}
