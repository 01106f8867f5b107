package beads

import "github.com/ralphfactory/ralph-factory/internal/template"

// Values returns what the {{…}} fields of the given texts stand for in this
// pipeline, by field name.
func (p *Pipeline) Values(texts ...string) map[string]string {
	values := map[string]string{}
	for _, text := range texts {
		for _, field := range template.Fields(text) {
			if name, ok := field.Input(); ok {
				values[string(field)] = p.Workflow.Inputs[name].Value
			} else if id, _, ok := field.Step(); ok && p.Bead(id) != nil {
				values[string(field)] = p.Bead(id).Output
			}
		}
	}
	return values
}
