package factory

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/jobs"
	"github.com/ralphfactory/ralph-factory/internal/project/prompt"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/workflows"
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

// usualTaskSources are searched in this order.
var usualTaskSources = []string{
	"docs/tasks", "prd.json", "docs/prd.json", "scripts/ralph/prd.json", "tasks", "tasks.md", "TASKS.md", "docs/tasks.md", "TODO.md", ".beads/issues.jsonl",
}

// Show returns a text as the next attempt would get it. It stores nothing.
func (f *Factory) Show(_ context.Context, subject Subject, opts ShowOptions) (string, error) {
	shown, err := f.show(subject, opts)
	if err != nil {
		return "", invalid{err}
	}
	return shown, nil
}

func (f *Factory) show(subject Subject, opts ShowOptions) (string, error) {
	if subject == ShowWorkflow {
		return f.workflowText(opts)
	}
	sources, facts, err := f.promptSources(opts)
	if err != nil {
		return "", err
	}
	values, err := sources.Values(facts)
	if err != nil {
		return "", err
	}
	filled := func(layer string, err error) (string, error) { return template.Fill(layer, values), err }
	switch subject {
	case ShowSystemPrompt:
		return sources.Standing(prompt.Layers{Phase: opts.Phase, Project: facts})
	case ShowBootPrompt:
		return sources.Boot()
	case ShowMethodology:
		return filled(sources.Methodology())
	case ShowRoles:
		return filled(sources.Roles(opts.Phase))
	case ShowRules:
		return filled(sources.Rules())
	case ShowTask:
		return f.taskText(sources, values, opts)
	default:
		return "", fmt.Errorf("there is no %q to show", subject)
	}
}

// promptSources checks the names in opts, and also returns the config.* fields.
func (f *Factory) promptSources(opts ShowOptions) (sources prompt.Sources, facts map[string]string, err error) {
	sources = prompt.Sources{Project: f.project, BuiltIn: builtIn, Agent: opts.Agent}
	if opts.Phase != "" && !slices.Contains(workflows.Phases(), opts.Phase) {
		return sources, nil, fmt.Errorf("unknown phase %q%s", opts.Phase, text.Choices(opts.Phase, workflows.Phases()))
	}
	load := f.loadOptions(f.project, nil)
	if load.AllowMissingInputs, load.Vet = true, nil; opts.BuiltInOnly {
		sources.Project, load.ConfigFile, load.Detect = "", "", nil
	}
	// Any workflow knows the configuration's agents and facts.
	file := builtInWorkflows()[0]
	if opts.Workflow != "" {
		if file, err = f.workflowFile(opts); err != nil {
			return sources, nil, err
		}
	}
	loaded, err := workflows.Load([]string{file}, load)
	if err != nil {
		return sources, nil, err
	}
	w := loaded[0]
	if opts.Workflow != "" {
		sources.Workflow, sources.File = w.Name, file
	}
	if _, known := w.Agents[opts.Agent]; opts.Agent != "" && !known {
		return sources, nil, fmt.Errorf("unknown agent %q%s", opts.Agent, text.Choices(opts.Agent, slices.Sorted(maps.Keys(w.Agents))))
	}
	return sources, w.Project, nil
}

func (f *Factory) workflowFile(opts ShowOptions) (string, error) {
	if opts.BuiltInOnly {
		_, err := builtInWorkflow(opts.Workflow)
		return workflows.BuiltInPrefix + "workflows/" + opts.Workflow + ".yaml", err
	}
	files, err := f.project.Workflows(f.opts.Dir, []string{opts.Workflow}, builtInWorkflows())
	if err != nil {
		return "", err
	}
	if len(files) != 1 {
		return "", fmt.Errorf("%s holds %s; name one", opts.Workflow, text.Count(len(files), "workflow"))
	}
	return files[0], nil
}

func (f *Factory) workflowText(opts ShowOptions) (string, error) {
	file, err := f.workflowFile(opts)
	if err != nil {
		return "", err
	}
	read := os.ReadFile
	if name, isBuiltIn := strings.CutPrefix(file, workflows.BuiltInPrefix); isBuiltIn {
		file, read = name, builtIn.ReadFile
	}
	content, err := read(file)
	return text.Decode(content), err
}

func (f *Factory) taskText(sources prompt.Sources, values map[string]string, opts ShowOptions) (string, error) {
	source, found, err := f.findTask(opts)
	if err != nil {
		return "", err
	}
	task, taskErr := f.readTask(source, found)
	boot, bootErr := sources.Boot()
	if err := errors.Join(taskErr, bootErr); err != nil {
		return "", err
	}
	// What only an attempt knows stays a field.
	for _, field := range template.Fields(boot) {
		if root, _ := field.Root(); root != "config" && root != "project" {
			values[string(field)] = "{{" + string(field) + "}}"
		}
	}
	maps.Copy(values, fold.Facts(nil, &task, nil))
	about := fmt.Sprintf("%s:%d: %s", f.project.Relative(found.File), found.Line, found.Status)
	if len(found.Depends) > 0 {
		about += "; depends on " + text.List(found.Depends)
	}
	return fmt.Sprintf("%s\n\n<!-- %s -->", prompt.Brief(boot, values), about), nil
}

// findTask returns a task with its list. A list that is invalid matters only if no other has the task.
func (f *Factory) findTask(opts ShowOptions) (source string, _ tasks.Task, _ error) {
	sources := slices.DeleteFunc(slices.Clone(usualTaskSources), func(source string) bool {
		_, err := os.Stat(f.project.Path(source))
		return err != nil
	})
	if opts.Tasks != "" {
		sources = []string{f.taskSource(Submission{Tasks: opts.Tasks})}
	} else if len(sources) == 0 {
		return "", tasks.Task{}, errors.New("there is no docs/tasks, prd.json or other usual list of tasks; name one with --tasks")
	}
	var (
		ids      []string
		problems []error
	)
	for _, source := range sources {
		list, err := tasks.Load(f.project.Path(source))
		if err != nil {
			problems = append(problems, err)
			continue
		}
		if task, ok := list.Find(opts.Task); ok {
			return source, task, nil
		}
		for _, task := range list.Tasks {
			ids = append(ids, task.ID)
		}
	}
	missing := fmt.Errorf("there is no task %q in %s%s", opts.Task, text.List(sources), text.Suggest(opts.Task, ids))
	return "", tasks.Task{}, errors.Join(missing, errors.Join(problems...))
}

// Prompt returns the whole prompt that a step's agent was last given. If there
// is none, or it has been collected, given is false and the prompt is as much
// of the next as can be known.
func (f *Factory) Prompt(ctx context.Context, pipeline, step string) (whole string, given bool, err error) {
	p, err := f.snapshot(ctx, pipeline)
	if err != nil {
		return "", false, err
	}
	b := p.Bead(step)
	switch {
	case b == nil:
		return "", false, noSuchStep(p, step)
	case b.Agent() == "":
		return "", false, invalidf("the step %q has no agent, and so no prompt", step)
	}
	for _, job := range slices.Backward(b.Executions()) {
		if stored, err := os.ReadFile(f.store.Prompt(p.ID, job.Number)); err == nil {
			return string(stored), true, nil
		}
	}
	whole, err = f.runner.Preview(ctx, jobs.New(p, b))
	return whole, false, err
}
