package workflows

import (
	"maps"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/template"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// checkTemplates notes each of a step's {{…}} fields that could not be filled.
func (d *decoder) checkTemplates(s *draft, inputs map[string]Input, g graph) {
	for _, t := range s.templates {
		for _, field := range template.Fields(t.value) {
			if name, ok := field.Input(); ok {
				if _, declared := inputs[name]; !declared {
					d.fail(t.node, "{{%s}}: unknown input %q%s", field, name, text.Suggest(name, slices.Sorted(maps.Keys(inputs))))
				}
				continue
			}
			switch id, property, ok := field.Step(); {
			case !ok:
				d.unbuilt(t.node, "{{"+string(field)+"}}")
			case property != "output":
				d.fail(t.node, "{{%s}}: unknown field; did you mean {{steps.%s.output}}?", field, id)
			case g.byID[id] == nil:
				d.fail(t.node, "{{%s}}: unknown step %q%s", field, id, text.Suggest(id, g.ids))
			case !g.precedes(id, s):
				d.fail(t.node, "{{%s}}: %q may not have finished by then; add it to this step's needs", field, id)
			}
		}
	}
}

// refuseTemplates notes each field in a value that is never filled, so that
// input cannot become code.
func (d *decoder) refuseTemplates(n *yaml.Node, value, what string) {
	for _, field := range template.Fields(value) {
		advice := "pass it through a file"
		if name, ok := field.Input(); ok {
			advice = `use "$` + InputVariable(name) + `" in the shell script`
		}
		d.fail(n, "{{%s}} is not filled in %s; %s", field, what, advice)
	}
}
