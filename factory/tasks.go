package factory

import (
	"context"

	"github.com/ralphfactory/ralph-factory/internal/project/loader"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
)

// TaskList is how a list of tasks has been read.
type TaskList struct {
	// Tasks are in the order in which they would be started.
	Tasks []Task
	// Order is "sequence" or "parallel", and Why is the reason, as a clause.
	Order, Why string
	LeftOut    []LeftOut
}

// Task is one task of a list.
type Task struct {
	ID, Title, Description string
	// Status is "open", "done" or "blocked".
	Status string
	// DependsOn holds the ids of the tasks that it names, and of those that the list's order puts before it.
	DependsOn []string
	// Priority ranks the list's priorities from 1, the most urgent.
	Priority int
	// Touches, Roles, Hints and PRDReference are the task's fields of those names.
	Touches, Roles      []string
	Hints, PRDReference string
	// File, which is from the project's root, and Line are where the task starts. An issue has its address, and no line.
	File string
	Line int
}

// LeftOut is something in a list that looks like a task or a dependency, and is not taken for one.
type LeftOut struct {
	File      string
	Line      int
	Text, Why string
}

// Tasks reads a list as [Factory.Submit] would, and stores nothing. Source and order are
// as Tasks and Order in a [Submission]. For an invalid list the error matches [ErrInvalid].
func (f *Factory) Tasks(ctx context.Context, source, order string) (TaskList, error) {
	return f.TasksOf(ctx, Submission{Tasks: source, Order: order})
}

// TasksOf is [Factory.Tasks] for a submission's Tasks, Order and Labels.
func (f *Factory) TasksOf(ctx context.Context, s Submission) (TaskList, error) {
	_, list, err := f.loader.Tasks(ctx, loader.Request(s))
	if err != nil {
		return TaskList{}, err
	}
	relative := f.site.Project.Relative
	return TaskList{
		Order: string(list.Order), Why: list.Why,
		Tasks: convert(list.Tasks, func(t tasks.Task) Task {
			return Task{
				ID: t.ID, Title: t.Title, Description: t.Description, Status: string(t.Status), DependsOn: t.Depends, Priority: t.Priority,
				Touches: t.Touches, Roles: t.Roles, Hints: t.Hints, PRDReference: t.PRDReference, File: relative(t.File), Line: t.Line,
			}
		}),
		LeftOut: convert(list.LeftOut, func(o tasks.Omission) LeftOut { return LeftOut{relative(o.File), o.Line, o.Text, o.Why} }),
	}, nil
}
