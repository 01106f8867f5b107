// Package prompt writes what an agent reads, in layers. The standing layers are
// the same for every task and attempt of a step, so that providers can cache
// them. The request contains the codebase, the task and what went wrong before.
package prompt

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
)

// Layers say which standing instructions a step gets.
type Layers struct {
	// Phase picks the roles, and Without names the layers that are left out.
	Phase   string
	Without []string
	// Project contains the values of config.* fields.
	Project map[string]string
}

// Standing returns the layers System, Methodology, Roles, Project and Rules.
func (s Sources) Standing(l Layers) (string, error) {
	values, err := s.Values(l.Project)
	problems := []error{err}
	var layers []string
	for _, layer := range []struct {
		title string
		text  func() (string, error)
	}{
		{"System", s.System},
		{"Methodology", s.Methodology},
		{"Roles", func() (string, error) { return s.Roles(l.Phase) }},
		{"Project", func() (string, error) { return describeProject(l.Project), nil }},
		{"Rules", s.Rules},
	} {
		if slices.Contains(l.Without, strings.ToLower(layer.title)) {
			continue
		}
		content, err := layer.text()
		problems = append(problems, err)
		if content != "" {
			layers = append(layers, "# "+layer.title, template.Fill(content, values))
		}
	}
	// A fault in the project's rules is found twice.
	return paragraphs(layers...), joinDistinct(problems)
}

func joinDistinct(problems []error) error {
	var distinct []error
	for _, err := range slices.Backward(problems) {
		if err != nil && !slices.ContainsFunc(distinct, func(seen error) bool { return strings.Contains(seen.Error(), err.Error()) }) {
			distinct = slices.Insert(distinct, 0, err)
		}
	}
	return errors.Join(distinct...)
}

// Values returns the values of the fields that may stand in any layer.
func (s Sources) Values(project map[string]string) (map[string]string, error) {
	values := fold.Facts(project, nil, nil)
	rules, err := s.ProjectRules()
	values[string(template.Rules)] = template.Fill(rules, maps.Clone(values))
	return values, err
}

func describeProject(facts map[string]string) string {
	var b strings.Builder
	for _, fact := range [][2]string{
		{"language", "Language: %s"},
		{"packageManager", "Package manager: %s"},
		{"testingFramework", "Testing framework: %s"},
		{"fileNaming", "File names: %s"},
		{"installCommand", "To install dependencies: `%s`"},
		{"testCommand", "To run the tests: `%s`"},
		{"qualityCheck", "To run the quality checks: `%s`"},
	} {
		if value := facts[fact[0]]; value != "" {
			fmt.Fprintf(&b, "- "+fact[1]+"\n", value)
		}
	}
	return b.String()
}

// Brief returns the boot prompt with its fields filled. A built-in section is
// left out if a field of its is empty, and all of them are if there is no task.
func Brief(boot string, values map[string]string) string {
	standard, extension, _ := strings.Cut(boot, extensionsLine)
	var kept []string
	for i, section := range strings.Split(standard, "\n## ") {
		empty := slices.ContainsFunc(template.Fields(section), func(f template.Field) bool { return values[string(f)] == "" })
		if i == 0 && values["task.id"] != "" {
			kept = append(kept, section)
		} else if !empty {
			kept = append(kept, "## "+section)
		}
	}
	return strings.TrimSpace(template.Fill(extend(paragraphs(kept...), strings.TrimSpace(extension)), values))
}
