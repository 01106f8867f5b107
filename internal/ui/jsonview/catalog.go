package jsonview

import (
	"io"

	"github.com/ralphfactory/ralph-factory/factory"
)

type namedWorkflow struct {
	Name        string          `json:"name"`
	Description *string         `json:"description"`
	BuiltIn     bool            `json:"built_in"`
	NeedsTasks  bool            `json:"needs_tasks"`
	Inputs      []workflowInput `json:"inputs"`
	Error       *string         `json:"error"`
}

type workflowInput struct {
	Name        string  `json:"name"`
	Description *string `json:"description"`
	Default     string  `json:"default"`
	Required    bool    `json:"required"`
}

// Catalog writes an object with what can be started by name.
func Catalog(w io.Writer, c factory.Catalog) error {
	return writeIndented(w, struct {
		Workflows []namedWorkflow `json:"workflows"`
		TaskLists []string        `json:"task_lists"`
	}{viewsOf(c.Workflows, namedWorkflowOf), append([]string{}, c.TaskLists...)})
}

func namedWorkflowOf(w factory.NamedWorkflow) namedWorkflow {
	view := namedWorkflow{Name: w.Name, Description: orNull(w.Description), BuiltIn: w.BuiltIn, NeedsTasks: w.NeedsTasks}
	view.Inputs = viewsOf(w.Inputs, func(i factory.WorkflowInput) workflowInput {
		return workflowInput{i.Name, orNull(i.Description), i.Default, i.Required}
	})
	if w.Problem != nil {
		view.Error = new(w.Problem.Error())
	}
	return view
}

// Started writes an object with the pipelines that a submission has started, and what it warned of.
func Started(w io.Writer, pipelines []factory.Pipeline, warnings []string) error {
	return writeIndented(w, struct {
		Pipelines []pipeline `json:"pipelines"`
		Warnings  []string   `json:"warnings"`
	}{viewsOf(pipelines, pipelineOf), append([]string{}, warnings...)})
}
