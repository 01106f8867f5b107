package tasks

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// frontMatterBlock matches YAML between two rules at the start of a file.
var frontMatterBlock = regexp.MustCompile(`^\s*---[ \t]*\r?\n((?:#.*\n)*[\w-]+:.*\n(?:(?:[\w-]+:|[ \t#-]).*\n|\r?\n)*?)---[ \t]*(?:\r?\n|$)`)

var (
	statusLine = regexp.MustCompile(`(?mi)^status:`)
	// unquotable matches a line whose value YAML would refuse, though the tools that write it read it.
	unquotable = regexp.MustCompile(`(?m)^(?:title: +[^'"\s].*: .*|[\w-]+: +\[?@.*| *- +@.*)$`)
	// markerComment matches the lines with which Backlog.md finds its sections again.
	markerComment = regexp.MustCompile(`(?m)^<!-- [A-Z_:]+:(?:BEGIN|END) -->\r?\n?`)
)

// hasFrontStatus reports whether the file's front matter has a status.
func (m *markdown) hasFrontStatus() bool { return statusLine.Match(frontMatterBlock.Find(m.text)) }

// frontMatterTask reads a file that is one task, with its fields in front matter, as Backlog.md writes it.
func (r *reader) frontMatterTask(m *markdown) {
	bounds := frontMatterBlock.FindSubmatchIndex(m.text)
	front, err := parseFrontMatter(m.document, bounds[2], bounds[3])
	if err != nil {
		r.problems = append(r.problems, err)
		return
	}
	o := r.object(m.document, front)
	e, name := o.task(), m.name()
	e.ID = cmp.Or(e.ID, idInName.FindString(name), oneLine(name))
	if len(m.sections) > 1 && o.member(titleKeys...) == nil {
		_, e.Title = splitID(m.sections[1].title)
	}
	e.Title = cmp.Or(e.Title, e.ID)
	o.dependencies(e, tracked)
	r.parentIDs[e] = o.word("parenttaskid", "parent")

	word := o.get(keyStatus)
	if status := o.statusWord(e, word, ""); status != "" {
		e.setStatus(status, word.text)
	} else {
		o.refuseStatus(word)
	}
	for _, bookkeeping := range []string{"ordinal", "assignee", "reporter", "createddate", "updateddate"} {
		o.get(bookkeeping)
	}
	e.Description = paragraphs(e.Description, tidy(markerComment.ReplaceAllString(string(m.text[bounds[1]:]), "")), o.rest())
}

// parseFrontMatter is [parseYAML], but takes a title with a colon and an @name as they are meant.
func parseFrontMatter(d *document, start, end int) (*node, error) {
	front, err := parseYAML(d, start, end)
	if err == nil {
		return front, nil
	}
	// The offsets must stay as they are, so each such line becomes a comment of its own length.
	mended, title := *d, ""
	mended.text = slices.Concat(d.text[:start], unquotable.ReplaceAllFunc(d.text[start:end], func(line []byte) []byte {
		if rest, isTitle := strings.CutPrefix(string(line), "title:"); isTitle {
			title = oneLine(rest)
		}
		return append([]byte("#"), line[1:]...)
	}))
	front, err = parseYAML(&mended, start, end)
	if err == nil && title != "" {
		front.add("title", &node{text: title})
	}
	return front, err
}

// awaitSubtasks has each task of a folder wait for those that name it as their parent, whose work it would otherwise do again.
func (r *reader) awaitSubtasks() {
	byID := map[string]*entry{}
	for _, e := range r.entries {
		byID[fold(e.ID)] = e
	}
	for _, e := range r.entries {
		if parent := byID[fold(r.parentIDs[e])]; parent != nil && parent != e {
			parent.adopt(e)
			parent.need(mentioned, e.ID)
			e.needs = slices.DeleteFunc(e.needs, func(n need) bool { return fold(n.name) == fold(parent.ID) })
		}
	}
}
