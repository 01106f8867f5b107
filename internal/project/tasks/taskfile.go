package tasks

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// idInName is the id at the start of a file's name, as in T-005-login.md.
var idInName = regexp.MustCompile(`^\pL*[-_]?\d+(?:\.\d+)*`)

// isForFields reports whether a section below a task's heading is for its fields.
func (s section) isForFields() bool {
	return slices.Contains([]string{"meta", "metadata", "details"}, plain(s.title))
}

// hasStatus reports whether the heading of section i is followed by a Status.
func (m *markdown) hasStatus(i int) bool {
	blocks := m.sections[i].blocks
	if i+1 < len(m.sections) && m.sections[i+1].isForFields() {
		blocks = slices.Concat(blocks, m.sections[i+1].blocks)
	}
	return slices.ContainsFunc(m.fields(blocks), func(f field) bool { return f.key == keyStatus })
}

// taskSections returns the sections that start a task: sections with an id and a
// Status, and sections that lack the Status but have an id of the same series.
func (m *markdown) taskSections() (starts []int) {
	series := func(i int) string {
		id, _ := splitID(m.sections[i].title)
		return seriesOf(id)
	}
	known := map[string]bool{}
	for i := range m.sections {
		if series(i) != "" && m.hasStatus(i) {
			known[series(i)] = true
		}
	}
	for i := range m.sections {
		if known[series(i)] {
			starts = append(starts, i)
		}
	}
	return starts
}

// taskFile reads a folder's file: tasks that each have a heading and a Status, or one that has front matter.
func (r *reader) taskFile(d *document) {
	m := parseMarkdown(d)
	starts := m.taskSections()
	if len(starts) == 0 && m.hasFrontStatus() {
		r.frontMatterTask(m)
		return
	}
	for n, i := range starts {
		end := len(m.sections)
		if n+1 < len(starts) {
			end = starts[n+1]
		}
		id, title := splitID(m.sections[i].title)
		r.requireStatus(r.task(m, id, title, m.sections[i:end]))
	}
	if len(starts) == 0 {
		r.unlabelledTask(m)
	}
}

// unlabelledTask reads a folder's file in which no heading has both an id and
// a Status. It is a task named by its file, a damaged task, or mere notes.
func (r *reader) unlabelledTask(m *markdown) {
	name := m.name()
	for i, s := range m.sections {
		// Notes may have a heading for each task that they speak of.
		if id, title := splitID(s.title); id != "" && (i == 1 || idInName.MatchString(name)) || i > 0 && m.hasStatus(i) {
			named := cmp.Or(idInName.FindString(name), oneLine(name))
			r.requireStatus(r.task(m, cmp.Or(id, named), strings.TrimPrefix(title, named+" "), m.sections[i:]))
			return
		}
	}
	if idInName.MatchString(name) || m.hasStatus(0) || strings.TrimSpace(string(m.text)) == "" {
		r.failAt(m.document, 0, `no task in this file; expected a heading such as "# T-001: title" and "- **Status**: TODO"`)
	}
}

// task reads one task. The first section starts with the task's heading.
func (r *reader) task(m *markdown, id, title string, sections []section) *entry {
	e := r.begin(m.document, sections[0].start)
	e.ID, e.Title = id, cmp.Or(title, id)

	var description, hints strings.Builder
	hintsLevel := 0 // Of the Hints heading, while below it.
	for i, s := range sections {
		if s.level <= hintsLevel {
			hintsLevel = 0
		}
		switch key := keyOf(s.title); {
		case hintsLevel > 0:
			hints.Write(m.text[s.start:s.end])
		case i == 0 || i == 1 && s.isForFields():
			description.WriteString(r.takeFields(m, e, m.fields(s.blocks), s.body, s.end))
		case key == keyHints:
			hintsLevel = s.level
			hints.Write(m.text[s.body:s.end])
		case key == "description":
			description.WriteString("\n" + tidy(string(m.text[s.body:s.end])) + "\n\n")
		case s.level < sections[0].level && len(s.blocks) == 0: // It heads the next group of tasks.
		default:
			description.Write(m.text[s.start:s.end])
		}
	}
	e.Description, e.Hints = tidy(description.String()), paragraphs(e.Hints, tidy(hints.String()))
	return e
}

// requireStatus notes a task that has no Status, unless it has a problem already.
func (r *reader) requireStatus(e *entry) {
	if len(e.finish) == 0 && e.Status != "" {
		r.fail(e.File, e.Line, `task %q has no "- **Status**: TODO" below its heading; is the file cut short?`, e.ID)
	}
}
