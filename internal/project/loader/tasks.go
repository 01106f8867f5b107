package loader

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/google/uuid"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/forge"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// openTask is a task that is to be done, with the ids of the tasks that it depends on.
type openTask struct {
	beads.Task
	depends []string
	alias   string
}

// taskSource returns the list's path as it is journalled.
func (l Loader) taskSource(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(l.Dir, path)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil { // Or a link to it would be a list of its own.
		path = resolved
	}
	return l.Project.Relative(absolute(filepath.Clean(path)))
}

// readTask returns a task as a pipeline keeps it.
func (l Loader) readTask(source string, t tasks.Task) (beads.Task, error) {
	content, err := tasks.PRDSection(l.Project.Path(tasks.PRDPath), t.PRDReference)
	if err != nil {
		err = fmt.Errorf("%s:%d: %w", l.Project.Relative(t.File), t.Line, err)
	}
	return beads.Task{
		Source: source, ID: t.ID, Title: t.Title, Description: t.Description,
		PRDReference: t.PRDReference, PRDContent: content, Touches: t.Touches, Hints: t.Hints, Roles: t.Roles, URL: t.URL, Vouched: t.Vouched,
	}, err
}

// Tasks reads a request's list, and puts it in the order named, if one is. Source is its name as it is journalled.
func (l Loader) Tasks(ctx context.Context, r Request) (source string, list *tasks.List, err error) {
	switch {
	case l.NamesIssues(r):
		source, list, err = l.issues(ctx, r)
	case len(r.Labels) > 0:
		err = errLabels
	default:
		source = l.taskSource(r.Tasks)
		list, err = tasks.Find(l.Project.Path(source)).Load(ctx)
	}
	if err == nil {
		err = list.Reorder(tasks.Order(r.Order))
	}
	if err != nil && !forge.IsOutage(err) && ctx.Err() == nil {
		err = protocol.Invalid(err)
	}
	return source, list, err
}

// announce tells the submitter how its list has been read.
func (l Loader) announce(r Request, list *tasks.List) {
	for _, o := range list.LeftOut {
		if o.Doubtful {
			r.Warn(fmt.Sprintf("%s: %s is left out: %s", tasks.Place(l.Project.Relative(o.File), o.Line), o.Text, o.Why))
		}
	}
	if r.OnNotice == nil {
		return
	}
	notice := fmt.Sprintf("The tasks run in parallel, since %s.", list.Why)
	if list.Order == tasks.Sequence {
		notice = fmt.Sprintf("The tasks run in sequence, each from the one before, since %s.", list.Why)
	}
	if r.Order == "" {
		notice += " --order changes that."
	}
	if len(list.LeftOut) > 0 {
		notice += fmt.Sprintf(" Left out: %s, which the command tasks lists.", text.Count(len(list.LeftOut), "item"))
	}
	r.OnNotice(notice)
}

// openTasks returns the tasks that can be done, by priority, but each after those that it depends on.
func (l Loader) openTasks(ctx context.Context, r Request) ([]openTask, error) {
	source, list, err := l.Tasks(ctx, r)
	if err != nil {
		return nil, err
	}
	l.announce(r, list)
	var (
		open     []openTask
		problems []error
		// blockedBy names the blocked task that keeps each task from starting, or is "".
		blockedBy = map[string]string{}
		visit     func(t tasks.Task) string
	)
	visit = func(t tasks.Task) string {
		if blocker, seen := blockedBy[t.ID]; seen || t.Status == tasks.Done {
			return blocker
		}
		next := openTask{depends: append(groundwork(list, t), t.Parts...), alias: t.Alias}
		blockedBy[t.ID] = ""
		if t.Status == tasks.Blocked {
			blockedBy[t.ID] = t.ID
		}
		for _, id := range t.Depends {
			dependency, _ := list.Find(id)
			blockedBy[t.ID] = cmp.Or(blockedBy[t.ID], visit(dependency))
		}
		if blocker := blockedBy[t.ID]; blocker != "" {
			r.Warn(fmt.Sprintf("the task %s is not started: %s is blocked", t.ID, blocker))
			return blocker
		}
		next.Task, err = l.readTask(source, t)
		open, problems = append(open, next), append(problems, err)
		return ""
	}
	for _, t := range list.Tasks {
		visit(t)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, protocol.Invalid(err)
	}
	return open, nil
}

// groundwork returns the ids of the tasks whose work t starts from. One that is
// done may have been done by hand, so those that it builds on count too. So do the
// other ids that their pipelines may have been stored under.
func groundwork(list *tasks.List, t tasks.Task) (ids []string) {
	seen := map[string]bool{}
	for queue := slices.Clone(t.Depends); len(queue) > 0; queue = queue[1:] {
		dependency, _ := list.Find(queue[0])
		if seen[dependency.ID] {
			continue
		}
		seen[dependency.ID], ids = true, append(append(ids, dependency.ID), dependency.Parts...)
		if dependency.Alias != "" {
			ids = append(ids, dependency.Alias)
		}
		for _, id := range dependency.Depends {
			if earlier, _ := list.Find(id); dependency.Status == tasks.Done && earlier.Status == tasks.Done {
				queue = append(queue, id)
			}
		}
	}
	return ids
}

// Submissions returns a pipeline for each workflow, or for each task that can be done.
func (l Loader) Submissions(ctx context.Context, r Request, definitions []beads.Definition) (all []protocol.Submission, err error) {
	if r.Tasks == "" && r.Order != "" {
		return nil, protocol.Invalidf("--order goes with --tasks")
	}
	if r.Tasks == "" && len(r.Labels) > 0 {
		return nil, protocol.Invalid(errLabels)
	}
	if r.Tasks == "" {
		for _, d := range definitions {
			if needsTask(d.Workflow) {
				return nil, protocol.Invalidf("%s works on a task; name a list of them with --tasks", d.Workflow.Name)
			}
			all = append(all, protocol.Submission{ID: newPipelineID(), Definition: d})
		}
		return all, nil
	}
	if len(definitions) != 1 {
		return nil, protocol.Invalidf("a list of tasks goes with one workflow, not %d", len(definitions))
	}
	open, err := l.openTasks(ctx, r)
	for _, task := range open {
		d := definitions[0]
		d.Task = &task.Task
		all = append(all, protocol.Submission{ID: newPipelineID(), Definition: d, Depends: task.depends, Alias: task.alias})
	}
	return all, err
}

// needsTask reports whether a prompt would be left with a hole where its task's name should be.
func needsTask(w *workflows.Workflow) bool {
	return slices.ContainsFunc(w.Steps, func(s workflows.Step) bool { return slices.Contains(template.Fields(s.Prompt), "task.id") })
}

func newPipelineID() string {
	id := uuid.New()
	return hex.EncodeToString(id[:6]) // These bytes are all random.
}
