package fold

import (
	"cmp"
	"maps"
	"strings"
	"unicode"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Values returns what the {{…}} fields of the given texts stand for in b's
// work, by field name.
func (p *Pipeline) Values(b *Bead, texts ...string) map[string]string {
	fixed := Facts(p.Workflow.Project, p.Task, p.Unit(b))
	fixed["pipeline.id"], fixed["pipeline.slug"] = p.ID, p.slug()
	values := map[string]string{}
	for _, text := range texts {
		for _, field := range template.Fields(text) {
			if name, ok := field.Input(); ok {
				values[string(field)] = p.Workflow.Inputs[name].Value
			} else if id, property, ok := field.Step(); ok && p.Bead(id) != nil && property == "report" {
				values[string(field)] = p.Bead(id).Report()
			} else if ok && p.Bead(id) != nil {
				values[string(field)] = p.Bead(id).Output
			} else if value, ok := fixed[string(field)]; ok {
				values[string(field)] = value
			}
		}
	}
	return values
}

// maxSlug bounds a slug, in bytes.
const maxSlug = 60

// slug returns a name for a file, made from the first words of the pipeline's goal or its task's title, or else its id.
func (p *Pipeline) slug() string {
	title := p.Workflow.Inputs["goal"].Value
	if title == "" && p.Task != nil {
		title = p.Task.Title
	}
	title, _, _ = strings.Cut(strings.TrimSpace(title), "\n")
	var slug string
	for _, word := range strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }) {
		if len(slug)+len(word) > maxSlug {
			break
		}
		slug += word + "-"
	}
	return cmp.Or(strings.TrimSuffix(slug, "-"), p.ID)
}

// Facts returns the values of the config.*, task.* and unit.* fields. Any argument may be nil.
func Facts(project map[string]string, t *beads.Task, u *workflows.Unit) map[string]string {
	values := map[string]string{}
	for name, value := range project {
		values["config."+name] = value
	}
	if t != nil {
		maps.Copy(values, map[string]string{
			"task.id": t.ID, "task.title": t.Title, "task.description": t.Description, "task.hints": t.Hints, "task.source": t.Source,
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
