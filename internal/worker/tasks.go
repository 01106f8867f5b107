package worker

import (
	"errors"
	"strings"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
)

// taskList returns the path of the list that the job's task is in, if there is a task
// and its list is on this host. Otherwise the task is ticked when its branch is collected. An issue is never ticked.
func taskList(in input) (path string, here bool) {
	if in.job.Task == nil || in.job.Task.URL != "" || !in.site.atHome(in.job) {
		return "", false
	}
	return project.Project(in.w.Shell.Project).Path(in.job.Task.Source), true
}

// tick marks the pipeline's task done in the project's own list. It returns the
// landing's output, with the reason added if the task is left as it is.
func tick(in input, output string) (string, *escalation.Failure) {
	if in.job.Unticked {
		return strings.TrimPrefix(output+"; the task is not ticked: its work was skipped", "; "), nil
	}
	list, here := taskList(in)
	if !here || in.job.Place != nil && in.job.Place.Merge != nil { // It was ticked when it completed.
		return output, nil
	}
	err := tasks.MarkDone(list, in.job.Task.ID, in.job.Task.Title)
	if errors.Is(err, tasks.ErrReplaced) {
		return strings.TrimPrefix(output+"; the task is not ticked: "+tasks.ErrReplaced.Error(), "; "), nil
	}
	return output, in.w.Shell.FailAs(escalation.Error, err)
}

// untick takes back a tick that a step has given its own task.
func untick(in input) {
	list, here := taskList(in)
	if !here || in.job.Earned {
		return
	}
	if err := tasks.Reopen(list, in.job.Task.ID, in.job.Task.Title); !errors.Is(err, tasks.ErrReplaced) {
		in.w.Shell.WarnIf(err, "could not check that the task is still open")
	}
}
