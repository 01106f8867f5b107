package workflows

import (
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/text/template"
)

var wordStart = regexp.MustCompile(`[A-Z]`)

// snakeCase turns testCommand into test_command.
func snakeCase(name string) string { return strings.ToLower(wordStart.ReplaceAllString(name, "_$0")) }

// ProjectVariable returns the name of the environment variable that carries
// config.FIELD to a step's process.
func ProjectVariable(field string) string { return "RALPH_CONFIG_" + strings.ToUpper(snakeCase(field)) }

// project reads the facts about the project, by their names in templates. They
// may be spelled as the other keys are, too.
func (d *decoder) project(n *yaml.Node) map[string]string {
	facts, readers := map[string]string{}, keys{}
	for _, field := range template.Properties["config"] {
		readers[field] = func(n *yaml.Node) {
			if value, _ := d.scalar(n, field); value != "" {
				facts[field] = value
			}
		}
		readers[snakeCase(field)] = readers[field]
	}
	d.fields(n, schema{name: "project", keys: readers})
	return facts
}
