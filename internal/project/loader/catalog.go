package loader

import (
	"os"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/project/builtin"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Entry is a workflow that can be run by its name.
type Entry struct {
	Name, Description  string
	BuiltIn, NeedsTask bool
	Inputs             []Input
	// Problem is why it cannot be loaded, or nil.
	Problem error
}

// Input is what a workflow's file says of an input. Its fields are those of the Go API's WorkflowInput.
type Input struct {
	Name, Description, Default string
	Required                   bool
}

// Catalog returns the project's named workflows, and the built-in ones that they do not replace.
func (l Loader) Catalog() (entries []Entry) {
	opts := l.options(l.Project, nil)
	opts.AllowMissingInputs = true
	for _, file := range append(l.Project.NamedWorkflows(), builtin.Workflows()...) {
		entry := Entry{Name: project.Name(file), BuiltIn: strings.HasPrefix(file, workflows.BuiltInPrefix)}
		if slices.ContainsFunc(entries, func(e Entry) bool { return e.Name == entry.Name }) {
			continue
		}
		if loaded, err := workflows.Load([]string{file}, opts); err != nil {
			entry.Problem = err
			_ = entry.describe(file) // The problem may be only an input's default. If not, err says more.
		} else {
			entry.NeedsTask, entry.Problem = needsTask(loaded[0]), entry.describe(file)
		}
		entries = append(entries, entry)
	}
	return entries
}

// describe reads what a file says for people, which a loaded workflow does not keep.
func (e *Entry) describe(file string) error {
	content, err := builtin.ReadWorkflow(file)
	if err != nil {
		return err
	}
	var header struct {
		Description string
		Inputs      map[string]struct {
			Description string
			Default     *string
			Required    bool
		}
	}
	if err := yaml.Unmarshal([]byte(text.Decode(content)), &header); err != nil {
		return err
	}
	e.Description = header.Description
	for name, declared := range header.Inputs {
		input := Input{Name: name, Description: declared.Description, Required: declared.Required}
		if declared.Default != nil {
			input.Default, input.Required = *declared.Default, false
		}
		e.Inputs = append(e.Inputs, input)
	}
	slices.SortFunc(e.Inputs, func(a, b Input) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

// TaskLists returns those of the usual lists of tasks that the project has.
func (l Loader) TaskLists() []string {
	return slices.DeleteFunc(slices.Clone(usualTaskSources), func(source string) bool {
		_, err := os.Stat(l.Project.Path(source))
		return err != nil
	})
}
