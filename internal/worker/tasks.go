package worker

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
)

func (a *attempt) taskSource() string { return project.Project(a.project).Path(a.job.Task.Source) }

// tick marks the pipeline's task done in the project's own list, or adds to output why it does not.
func (a *attempt) tick(output *string) *escalation.Failure {
	if a.job.Task == nil || !a.atHome() { // Otherwise it is ticked when its branch is collected.
		return nil
	}
	err := tasks.MarkDone(a.taskSource(), a.job.Task.ID, a.job.Task.Title)
	if errors.Is(err, tasks.ErrReplaced) {
		*output = strings.TrimPrefix(*output+"; the task is not ticked: "+tasks.ErrReplaced.Error(), "; ")
		return nil
	}
	return a.failure(escalation.Error, err)
}

// untick takes back a tick that a step has given its own task.
func (a *attempt) untick() {
	if a.job.Task == nil || !a.atHome() {
		return
	}
	if err := tasks.Reopen(a.taskSource(), a.job.Task.ID, a.job.Task.Title); !errors.Is(err, tasks.ErrReplaced) {
		a.warnIf(err, "could not check that the task is still open")
	}
}

// editsList reports whether a path in a worktree belongs to the task's list, which only the factory may change.
func (a *attempt) editsList(path string) bool {
	return a.job.Task != nil && filepath.IsLocal(a.job.Task.Source) && tasks.Includes(a.job.Task.Source, path)
}

// onlyTicked reports that all of the bead's changes are to the task's list, and so will be dropped.
func (a *attempt) onlyTicked(ctx context.Context) bool {
	if a.job.Task == nil || a.tree == nil {
		return false
	}
	changed, err := a.tree.Changed(ctx, a.start)
	return err == nil && len(changed) > 0 && len(slices.DeleteFunc(changed, a.editsList)) == 0
}
