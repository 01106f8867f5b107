package fold

import (
	"maps"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Values returns what the {{…}} fields of the given texts stand for in b's
// work, by field name.
func (p *Pipeline) Values(b *Bead, texts ...string) map[string]string {
	fixed := Facts(p.Workflow.Project, p.Task, p.Unit(b))
	fixed["pipeline.id"] = p.ID
	values := map[string]string{}
	for _, text := range texts {
		for _, field := range template.Fields(text) {
			if name, ok := field.Input(); ok {
				values[string(field)] = p.Workflow.Inputs[name].Value
			} else if id, _, ok := field.Step(); ok && p.Bead(id) != nil {
				values[string(field)] = p.Bead(id).Output
			} else if value, ok := fixed[string(field)]; ok {
				values[string(field)] = value
			}
		}
	}
	return values
}

// Facts returns the values of the config.*, task.* and unit.* fields. Any argument may be nil.
func Facts(project map[string]string, t *beads.Task, u *workflows.Unit) map[string]string {
	values := map[string]string{}
	for name, value := range project {
		values["config."+name] = value
	}
	if t != nil {
		maps.Copy(values, map[string]string{
			"task.id": t.ID, "task.title": t.Title, "task.description": t.Description, "task.hints": t.Hints,
			"task.prdReference": t.PRDReference, "task.prdContent": t.PRDContent, "task.touches": strings.Join(t.Touches, ", "),
		})
	}
	if u != nil {
		maps.Copy(values, map[string]string{
			"unit.id": u.ID, "unit.description": u.Description, "unit.allowed_directories": strings.Join(u.AllowedDirectories, ", "),
		})
	}
	return values
}
