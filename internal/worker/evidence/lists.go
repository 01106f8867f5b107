package evidence

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
)

// ticked checks that a loop's plan, and each plan that it names, has no open box.
func ticked(_ context.Context, c Claim) Judgement {
	job, sh := c.Workspace.Job, c.Workspace.Shell
	if job.Step.Plan == "" {
		return Judgement{}
	}
	// A file that is not committed is only in the project's own folder.
	locate := func(name string) (path string, inWorkspace bool) {
		if _, err := os.Stat(sh.Path(name)); err == nil || filepath.IsAbs(name) {
			return sh.Path(name), true
		}
		return filepath.Join(sh.Project, name), false
	}
	plan := template.Fill(job.Step.Plan, job.Values)
	planPath, _ := locate(plan)
	names := []string{filepath.Clean(plan)}
	for _, name := range tasks.PlansNamedIn(planPath) {
		names = append(names, filepath.Clean(name), filepath.Join(filepath.Dir(plan), name))
	}
	var problems []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		path, inWorkspace := locate(name)
		open := tasks.Unticked(path)
		if len(open) == 0 || !filepath.IsLocal(name) { // The agent may not leave its workspace to tick one.
			continue
		}
		problem := fmt.Sprintf("%s has %s:\n- %s", name, text.Count(len(open), "open item"), text.Head(strings.Join(open, "\n- "), 2<<10))
		if !inWorkspace {
			problem += fmt.Sprintf("\nThe workspace lacks that file: copy it from %s, and tick the copy.", path)
		}
		problems = append(problems, problem)
	}
	if len(problems) == 0 {
		return Judgement{}
	}
	return Judgement{Failure: sh.FailAs(escalation.Error, errors.New("the work is not done, since "+strings.Join(problems, "\n")))}
}

// listsTasks checks that the step has written a list that a run would take.
func listsTasks(ctx context.Context, c Claim) Judgement {
	job, sh := c.Workspace.Job, c.Workspace.Shell
	if job.Step.TaskList == "" {
		return Judgement{}
	}
	name := template.Fill(job.Step.TaskList, job.Values)
	if err := checkList(ctx, sh.Path(name)); err != nil {
		return Judgement{Failure: sh.FailAs(escalation.Error, errors.New("task_list: "+strings.ReplaceAll(err.Error(), sh.Dir+"/", "")))}
	}
	return Judgement{}
}

func checkList(ctx context.Context, path string) error {
	list, err := tasks.Find(path).Load(ctx)
	if err != nil {
		return err
	}
	var problems []error
	for _, o := range list.LeftOut {
		if o.Doubtful {
			problems = append(problems, fmt.Errorf("%s:%d: %s would be left out: %s", o.File, o.Line, o.Text, o.Why))
		}
	}
	if !slices.ContainsFunc(list.Tasks, func(t tasks.Task) bool { return t.Status == tasks.Open }) {
		problems = append(problems, fmt.Errorf("%s has no open task", path))
	}
	return errors.Join(problems...)
}
