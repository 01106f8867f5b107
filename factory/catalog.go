package factory

import (
	"context"

	"github.com/ralphfactory/ralph-factory/internal/project/loader"
)

// Catalog is what can be started in a project without naming a file.
type Catalog struct {
	// Workflows are those in .ralph/workflows, and then the built-in ones that they do not replace.
	Workflows []NamedWorkflow
	// TaskLists are the usual lists of tasks that the project has, as paths from Root.
	TaskLists []string
	Root      string
}

// NamedWorkflow is a workflow that a [Submission] can name.
type NamedWorkflow struct {
	Name, Description string
	// NeedsTasks reports that it can run only for a list of tasks.
	BuiltIn, NeedsTasks bool
	Inputs              []WorkflowInput
	// Problem is why its file cannot be loaded, or nil.
	Problem error
}

// WorkflowInput is an input that a workflow declares.
type WorkflowInput struct {
	Name, Description, Default string
	Required                   bool
}

// Catalog reads the project's files. It stores nothing.
func (f *Factory) Catalog(context.Context) Catalog {
	named := convert(f.loader.Catalog(), func(e loader.Entry) NamedWorkflow {
		inputs := convert(e.Inputs, func(i loader.Input) WorkflowInput { return WorkflowInput(i) })
		return NamedWorkflow{e.Name, e.Description, e.BuiltIn, e.NeedsTask, inputs, e.Problem}
	})
	return Catalog{named, f.loader.TaskLists(), string(f.loader.Project)}
}
