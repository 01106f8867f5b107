package loader

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/project/builtin"
	"github.com/ralphfactory/ralph-factory/internal/project/prompt"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Selection picks the texts to show. Its fields are those of the Go API's ShowOptions.
type Selection struct {
	Agent, Workflow, Phase string
	Task, Tasks            string
	BuiltInOnly            bool
}

// Layers are the sources of a prompt, as the next attempt would read them.
type Layers struct {
	prompt.Sources
	// Facts are the config.* fields, and Values all fields that are known before an attempt.
	Facts, Values map[string]string
}

// Fill fills the fields of a layer that has been read, and passes its error on.
func (l Layers) Fill(layer string, err error) (string, error) {
	return template.Fill(layer, l.Values), err
}

// Layers returns the sources of the selected agent's and workflow's prompts.
func (l Loader) Layers(opts Selection) (Layers, error) {
	sources, facts, err := l.promptSources(opts)
	if err != nil {
		return Layers{}, err
	}
	values, err := sources.Values(facts)
	return Layers{sources, facts, values}, err
}

// WorkflowText returns the file of the selected workflow.
func (l Loader) WorkflowText(opts Selection) (string, error) {
	file, err := l.workflowFile(opts)
	if err != nil {
		return "", err
	}
	content, err := builtin.ReadWorkflow(file)
	return text.Decode(content), err
}

// usualTaskSources are searched in this order.
var usualTaskSources = []string{
	"docs/tasks", "prd.json", "docs/prd.json", "scripts/ralph/prd.json", "tasks", "tasks.md", "TASKS.md", "docs/tasks.md", "TODO.md", ".beads/issues.jsonl",
	"tasks.json", "tasks.yaml", ".taskmaster/tasks/tasks.json", "backlog",
}

// promptSources checks the names in opts, and also returns the config.* fields.
func (l Loader) promptSources(opts Selection) (sources prompt.Sources, facts map[string]string, err error) {
	sources = prompt.Sources{Project: l.Project, BuiltIn: builtin.Files, Agent: opts.Agent}
	if opts.Phase != "" && !slices.Contains(workflows.Phases(), opts.Phase) {
		return sources, nil, fmt.Errorf("unknown phase %q%s", opts.Phase, text.Choices(opts.Phase, workflows.Phases()))
	}
	load := l.options(l.Project, nil)
	load.AllowMissingInputs, load.Vet = true, nil
	if opts.BuiltInOnly {
		sources.Project, load.ConfigFile, load.Detect = "", "", nil
	}
	// Any workflow knows the configuration's agents and facts.
	file := builtin.Workflows()[0]
	if opts.Workflow != "" {
		if file, err = l.workflowFile(opts); err != nil {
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

func (l Loader) workflowFile(opts Selection) (string, error) {
	if opts.BuiltInOnly {
		return builtin.Find(opts.Workflow)
	}
	files, err := l.Project.Workflows(l.Dir, []string{opts.Workflow}, builtin.Workflows())
	if err != nil {
		return "", err
	}
	if len(files) != 1 {
		return "", fmt.Errorf("%s holds %s; name one", opts.Workflow, text.Count(len(files), "workflow"))
	}
	return files[0], nil
}

// TaskText returns the boot prompt, filled for the selected task.
func (l Loader) TaskText(opts Selection) (string, error) {
	layers, err := l.Layers(opts)
	if err != nil {
		return "", err
	}
	sources, values := layers.Sources, layers.Values
	source, found, err := l.findTask(opts)
	if err != nil {
		return "", err
	}
	task, taskErr := l.readTask(source, found)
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
	about := fmt.Sprintf("%s:%d: %s", l.Project.Relative(found.File), found.Line, found.Status)
	if len(found.Depends) > 0 {
		about += "; depends on " + text.List(found.Depends)
	}
	return fmt.Sprintf("%s\n\n<!-- %s -->", prompt.Brief(boot, values), about), nil
}

// findTask returns a task with its list. A list that is invalid matters only if no other has the task.
func (l Loader) findTask(opts Selection) (source string, _ tasks.Task, _ error) {
	sources := l.TaskLists()
	if opts.Tasks != "" {
		sources = []string{l.taskSource(opts.Tasks)}
	} else if len(sources) == 0 {
		return "", tasks.Task{}, errors.New("there is no docs/tasks, prd.json or other usual list of tasks; name one with --tasks")
	}
	var (
		ids      []string
		problems []error
	)
	for _, source := range sources {
		list, err := tasks.Load(l.Project.Path(source))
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
