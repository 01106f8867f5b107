package factory

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// openTask is one that is to be done, with the ids of those that it depends on.
type openTask struct {
	beads.Task
	depends []string
}

// taskSource returns the list's path as it is journalled.
func (f *Factory) taskSource(s Submission) string {
	path := s.Tasks
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.opts.Dir, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil { // Or a link to it would be a list of its own.
		path = resolved
	}
	return f.project.Relative(absolute(filepath.Clean(path)))
}

// readTask returns a task as a pipeline keeps it.
func (f *Factory) readTask(source string, t tasks.Task) (beads.Task, error) {
	content, err := tasks.PRDSection(f.project.Path(tasks.PRDPath), t.PRDReference)
	if err != nil {
		err = fmt.Errorf("%s:%d: %w", f.project.Relative(t.File), t.Line, err)
	}
	return beads.Task{
		Source: source, ID: t.ID, Title: t.Title, Description: t.Description,
		PRDReference: t.PRDReference, PRDContent: content, Touches: t.Touches, Hints: t.Hints, Roles: t.Roles,
	}, err
}

// loadTasks returns the tasks that can be done, by priority, but each after those that it depends on.
func (f *Factory) loadTasks(s Submission) ([]openTask, error) {
	source := f.taskSource(s)
	list, err := tasks.Load(f.project.Path(source))
	if err != nil {
		return nil, invalid{err}
	}
	var (
		open     []openTask
		problems []error
		// heldBy names the blocked task that holds each one back, or is "".
		heldBy = map[string]string{}
		visit  func(t tasks.Task) string
	)
	visit = func(t tasks.Task) string {
		if blocker, seen := heldBy[t.ID]; seen || t.Status == tasks.Done {
			return blocker
		}
		next := openTask{depends: groundwork(list, t)}
		if heldBy[t.ID] = ""; t.Status == tasks.Blocked {
			heldBy[t.ID] = t.ID
		}
		for _, id := range t.Depends {
			dependency, _ := list.Find(id)
			heldBy[t.ID] = cmp.Or(heldBy[t.ID], visit(dependency))
		}
		if blocker := heldBy[t.ID]; blocker != "" {
			s.warn(fmt.Sprintf("the task %s is not started: %s is blocked", t.ID, blocker))
			return blocker
		}
		next.Task, err = f.readTask(source, t)
		open, problems = append(open, next), append(problems, err)
		return ""
	}
	for _, t := range list.Tasks {
		visit(t)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, invalid{err}
	}
	return open, nil
}

// groundwork returns the ids of the tasks whose work t starts from. One that is
// done may have been done by hand, so those that it builds on count too.
func groundwork(list *tasks.List, t tasks.Task) (ids []string) {
	seen := map[string]bool{}
	for queue := slices.Clone(t.Depends); len(queue) > 0; queue = queue[1:] {
		dependency, _ := list.Find(queue[0])
		if seen[dependency.ID] {
			continue
		}
		seen[dependency.ID], ids = true, append(ids, dependency.ID)
		for _, id := range dependency.Depends {
			if earlier, _ := list.Find(id); dependency.Status == tasks.Done && earlier.Status == tasks.Done {
				queue = append(queue, id)
			}
		}
	}
	return ids
}

// submissions returns a pipeline for each workflow, or for each task that can be done.
func (f *Factory) submissions(s Submission, definitions []beads.Definition) (all []protocol.Submission, err error) {
	if s.Tasks == "" {
		for _, d := range definitions {
			if needsTask(d.Workflow) {
				return nil, invalidf("%s works on a task; name a list of them with --tasks", d.Workflow.Name)
			}
			all = append(all, protocol.Submission{ID: newPipelineID(), Definition: d})
		}
		return all, nil
	}
	if len(definitions) != 1 {
		return nil, invalidf("a list of tasks goes with one workflow, not %d", len(definitions))
	}
	open, err := f.loadTasks(s)
	for _, task := range open {
		d := definitions[0]
		d.Task = &task.Task
		all = append(all, protocol.Submission{ID: newPipelineID(), Definition: d, Depends: task.depends})
	}
	return all, err
}

// needsTask reports whether a prompt would be left with a hole where its task's name should be.
func needsTask(w *workflows.Workflow) bool {
	return slices.ContainsFunc(w.Steps, func(s workflows.Step) bool { return slices.Contains(template.Fields(s.Prompt), "task.id") })
}
