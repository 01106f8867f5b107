package factory

import (
	"context"
	"fmt"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/operator/inspect"
	"github.com/ralphfactory/ralph-factory/internal/project/loader"
	"github.com/ralphfactory/ralph-factory/internal/project/prompt"
)

// Subject is a kind of text that [Factory.Show] shows.
type Subject string

// The subjects.
const (
	// ShowSystemPrompt is all the standing layers together.
	ShowSystemPrompt Subject = "system-prompt"
	// ShowBootPrompt is the template of the Task layer, with its fields not filled.
	ShowBootPrompt  Subject = "boot-prompt"
	ShowMethodology Subject = "methodology"
	ShowRoles       Subject = "roles"
	ShowRules       Subject = "rules"
	// ShowTask is the boot prompt, filled for one task.
	ShowTask Subject = "task"
	// ShowWorkflow is a workflow's file.
	ShowWorkflow Subject = "workflow"
)

// ShowOptions configure [Factory.Show].
type ShowOptions struct {
	// Agent and Workflow add their own rules, and Phase picks the roles.
	// ShowWorkflow needs Workflow, which is as in a [Submission].
	Agent, Workflow, Phase string
	// Task is the id that ShowTask needs. Tasks is its list; without one the usual places are searched.
	Task, Tasks string
	// BuiltInOnly leaves out the project's own configuration, prompts and workflows.
	BuiltInOnly bool
}

// Show returns a text as the next attempt would get it. It stores nothing.
func (f *Factory) Show(_ context.Context, subject Subject, opts ShowOptions) (string, error) {
	shown, err := show(f.loader, subject, loader.Selection(opts))
	if err != nil {
		return "", protocol.Invalid(err)
	}
	return shown, nil
}

func show(l loader.Loader, subject Subject, selection loader.Selection) (string, error) {
	switch subject {
	case ShowWorkflow:
		return l.WorkflowText(selection)
	case ShowTask:
		return l.TaskText(selection)
	}
	layers, err := l.Layers(selection)
	if err != nil {
		return "", err
	}
	switch subject {
	case ShowSystemPrompt:
		return layers.Standing(prompt.Layers{Phase: selection.Phase, Project: layers.Facts})
	case ShowBootPrompt:
		return layers.Boot()
	case ShowMethodology:
		return layers.Fill(layers.Methodology())
	case ShowRoles:
		return layers.Fill(layers.Roles(selection.Phase))
	case ShowRules:
		return layers.Fill(layers.Rules())
	default:
		return "", fmt.Errorf("there is no %q to show", subject)
	}
}

// Prompt returns the whole prompt that a step's agent was last given. If there
// is none, or it has been collected, given is false and the prompt is as much
// of the next as can be known.
func (f *Factory) Prompt(ctx context.Context, pipeline, step string) (whole string, given bool, err error) {
	return inspect.Prompt(ctx, f.site, pipeline, step)
}
