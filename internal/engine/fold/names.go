package fold

import (
	"cmp"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// GoalInput is the input that says what a pipeline without a task is for.
const GoalInput = "goal"

// maxPurpose bounds a title or a goal within a label, in bytes.
const maxPurpose = 60

// Called returns the pipeline's name: the one that it was given, or else its workflow's.
func (p *Pipeline) Called() string { return cmp.Or(p.Name, p.Workflow.Name) }

// TaskID returns the id of the pipeline's task, or "".
func (p *Pipeline) TaskID() string { return cmp.Or(p.Task, &beads.Task{}).ID }

// Title returns the title of the pipeline's task, or "".
func (p *Pipeline) Title() string { return cmp.Or(p.Task, &beads.Task{}).Title }

// Goal returns the pipeline's input of that name, or "".
func (p *Pipeline) Goal() string { return p.Workflow.Inputs[GoalInput].Value }

// Label is [Label] for the pipeline.
func (p *Pipeline) Label() string { return Label(p.Called(), p.TaskID(), p.Title(), p.Goal()) }

// Mention names the pipeline in a sentence: its label, and its id.
func (p *Pipeline) Mention() string { return p.Label() + " (" + p.ID + ")" }

// Label names a pipeline for people, on one printable line: "task US-2: Sign-up", or "build: Add a flag".
func Label(name, task, title, goal string) string {
	label := text.Line(name + " " + task)
	if purpose := Purpose(title, goal); purpose != "" {
		return label + ": " + purpose
	}
	return label
}

// Purpose returns the start of a task's title or else of a goal, on one printable line.
func Purpose(title, goal string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(cmp.Or(title, goal)), "\n")
	return text.Head(text.Line(first), maxPurpose)
}
