package workflows

import (
	"maps"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
)

// templated returns a text whose fields are checked once all steps are known.
func (d *decoder) templated(n *yaml.Node, what string, s *draft) string {
	value, _ := d.text(n, what)
	s.templates = append(s.templates, templatedText{located{value, n}, what})
	return value
}

// templatedText is a value with {{…}} fields, and what it is.
type templatedText struct {
	located
	what string
}

// checkTemplates notes each of a step's {{…}} fields that could not be filled.
func (d *decoder) checkTemplates(s *draft, inputs map[string]Input, g graph) {
	for _, t := range s.templates {
		for _, field := range template.Fields(t.value) {
			switch root, name := field.Root(); {
			case field.Check() != nil:
				d.fail(t.node, "%v", field.Check())
			case root == "inputs":
				if _, declared := inputs[name]; !declared {
					d.fail(t.node, "{{%s}}: unknown input %q%s", field, name, text.Suggest(name, slices.Sorted(maps.Keys(inputs))))
				}
			case root == "steps":
				d.checkStepField(t.node, field, s, g)
			case root == "unit" && !s.FansOut():
				d.fail(t.node, "{{%s}}: the step has no units", field)
			case t.what != "prompt" && field.Late():
				d.fail(t.node, "{{%s}} is filled only in prompts", field)
			}
		}
	}
}

func (d *decoder) checkStepField(n *yaml.Node, field template.Field, s *draft, g graph) {
	switch id, property, _ := field.Step(); {
	case property != "output" && property != "report":
		d.fail(n, "{{%s}}: unknown field; did you mean {{steps.%s.output}}?", field, id)
	case g.byID[id] == nil:
		d.fail(n, "{{%s}}: unknown step %q%s", field, id, d.suggest(id, g.ids))
	case !g.precedes(id, s):
		d.fail(n, "{{%s}}: %q may not have finished by then; add it to this step's needs", field, id)
	}
}

// refuseTemplates notes each field in a value that is never filled, so that
// input cannot become code.
func (d *decoder) refuseTemplates(n *yaml.Node, value, what string) {
	for _, field := range template.Fields(value) {
		advice := "pass it through a file"
		if variable := variableOf(field); variable != "" {
			advice = `use "$` + variable + `" in the shell script`
		}
		d.fail(n, "{{%s}} is not filled in %s; %s", field, what, advice)
	}
}

// variableOf returns the environment variable that has a field's value, or "".
func variableOf(field template.Field) string {
	switch root, name := field.Root(); {
	case root == "inputs":
		return InputVariable(name)
	case root == "config":
		return ProjectVariable(name)
	case field == "unit.id":
		return "RALPH_UNIT"
	case field == "pipeline.id":
		return "RALPH_PIPELINE"
	case field == "task.id":
		return "RALPH_TASK"
	default:
		return ""
	}
}
