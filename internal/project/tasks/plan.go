package tasks

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

// headingKind ranks the headings that may start a task. The highest kind that a plan has is taken.
type headingKind int

const (
	plainHeading headingKind = iota
	// A phase is a task only in a plan that has nothing smaller.
	phaseKind
	stepKind
	// codedKind has an id such as API-7, and namedKind calls itself a task or a story.
	codedKind
	namedKind
)

const headingNumberPattern = `[ #-]*(\pL?\d+(?:[.-]\d+)*[a-z]?)\b`

var (
	headingKinds = []struct {
		kind    headingKind
		pattern *regexp.Regexp
	}{
		{namedKind, regexp.MustCompile(`^((?i:US|TASK|STORY)(?:-[A-Z\d]+)*-\d+(?:\.\d+)*[a-z]?|(?:US|T)\d+(?:\.\d+)*[a-z]?)\b`)},
		{namedKind, regexp.MustCompile(`^(?i:(?:user )?story|task|ticket|tarea|tarefa|tâche|aufgabe|задача|任务|タスク)[ :]*((?:[A-Z]+-)+\d+(?:\.\d+)*)\b`)},
		{namedKind, regexp.MustCompile(`^(?i:(?:user )?story|task|ticket|tarea|tarefa|tâche|aufgabe|задача|任务|タスク)` + headingNumberPattern)},
		{codedKind, regexp.MustCompile(`^([A-Z][A-Z\d]*(?:-[A-Z\d]+)*-\d+(?:\.\d+)*[a-z]?)\b`)},
		{stepKind, regexp.MustCompile(`^(?i:step|iteration)` + headingNumberPattern)},
		{phaseKind, regexp.MustCompile(`^(?i:phase|stage|milestone|sprint|fase)` + headingNumberPattern)},
	}
	afterID    = regexp.MustCompile("^[*_`\\]).:：–—-]*[ .:：–—-]*")
	headingBox = regexp.MustCompile(`^\[( |[^\]\d\s])\] `)
	// ornament matches what may stand before a heading's id: emphasis, emoji, a status, or the number of a section.
	ornament = regexp.MustCompile(`^(?:\[(?:.|[A-Za-z ]+)\]|\d+(?:\.\d+)*\.? |[^\pL\pN])*`)
	// headingStatus matches "(done)", "[BLOCKED]", "— Complete" and "✅ DONE" at either end of a heading.
	headingStatus = regexp.MustCompile(`^\[([\pL ]+)\]|[(\[]([\pL ]+)[^()\[\]]*[)\]][^\pL\pN]*$|(?:[-–—|] |[^\x00-\x7F\pL] ?)\**(\pL+(?: \pL+)?)[^\pL\pN]*$| ([A-Z]{4,})[^\pL\pN]*$`)
	// otherSeries matches the ids of things that a plan lists beside its tasks.
	otherSeries = regexp.MustCompile(`^(?:adr|epic|phase|risk|q|r|d|dec|utf|sha|iso|rfc|cve)-`)
)

// planned is a section of a plan that is one task.
type planned struct {
	kind      headingKind
	id, title string
	// first and end bound its sections.
	first, end int
	// items are its boxes, and any box of an overview that has its id.
	items []item
}

func readHeading(title string) (kind headingKind, id, rest string) {
	words := title[len(ornament.FindString(title)):]
	for _, k := range headingKinds {
		match := k.pattern.FindStringSubmatch(words)
		if match == nil || criterionID.MatchString(fold(match[1])) || otherSeries.MatchString(fold(match[1])) {
			continue
		}
		rest = afterID.ReplaceAllString(words[len(match[0]):], "")
		if strings.Count(rest, "**") == 1 {
			rest = strings.Replace(rest, "**", "", 1)
		}
		return k.kind, match[1], rest
	}
	return plainHeading, "", title
}

// plan returns the sections that are the document's tasks, or nil if its boxes are.
func (m *markdown) plan(items []item) []planned {
	for kind := namedKind; kind > plainHeading; kind-- {
		sections := m.planned(kind)
		outside := distribute(sections, items)
		if len(sections) > 0 && m.isPlan(sections, outside) {
			return sections
		}
	}
	return nil
}

// planned returns the innermost sections of a kind. Beside named tasks, any with a code or a Status count too.
func (m *markdown) planned(want headingKind) (found []planned) {
	withStatus := m.taskSections()
	for i, s := range m.sections {
		kind, id, title := readHeading(s.title)
		if _, has := slices.BinarySearch(withStatus, i); has {
			id, title = splitID(s.title)
			kind = namedKind
		}
		last := len(found) - 1
		within := last >= 0 && i < found[last].end
		beside := want == namedKind && kind == codedKind && last >= 0 && !within && s.level == m.sections[found[last].first].level
		if kind != want && !beside || kind == codedKind && whyNoWork(box{path: m.above(i)}) != "" {
			continue
		}
		switch {
		case within && id == found[last].id: // "Task 1 notes"
			continue
		case within && m.hasStatus(found[last].first) && m.hasStatus(i) && seriesOf(id) == seriesOf(found[last].id):
			found[last].end = i
		case within && m.hasStatus(found[last].first) && (seriesOf(id) == seriesOf(found[last].id) || m.sections[found[last].first].level > 1):
			continue // A task may speak of others. Only a document's title, with its Status, gives way to what it contains.
		case within:
			found = found[:last]
		}
		found = append(found, planned{kind: kind, id: id, title: title, first: i, end: m.taskEnd(i)})
	}
	return found
}

// taskEnd returns the first section past the task that starts with section i.
func (m *markdown) taskEnd(i int) int {
	level := m.sections[i].level
	n := slices.IndexFunc(m.sections[i+1:], func(s section) bool {
		key := keyOf(s.title)
		isPart := key == "description" || key == keyHints || slices.Contains(criteriaKeys, key) || s.isForFields()
		return s.level < level || s.level == level && !isPart
	})
	if n < 0 {
		return len(m.sections)
	}
	return i + 1 + n
}

// distribute gives each section its items, and returns the others.
func distribute(sections []planned, items []item) (outside []item) {
	byID := map[string]int{}
	for i, s := range sections {
		byID[fold(s.id)] = i
	}
	for _, it := range items {
		i := sort.Search(len(sections), func(i int) bool { return sections[i].end > it.section })
		if i < len(sections) && sections[i].first <= it.section {
			sections[i].items = append(sections[i].items, it)
		} else if i, mirrors := byID[fold(it.id)]; mirrors && it.labelled {
			sections[i].items = append(sections[i].items, it)
		} else {
			outside = append(outside, it)
		}
	}
	return outside
}

// isPlan weighs the sections against the document's boxes.
func (m *markdown) isPlan(sections []planned, outside []item) bool {
	var inside []item
	for _, s := range sections {
		inside = append(inside, s.items...)
	}
	hasOwnID := func(it item) bool {
		return it.id != "" && !localID.MatchString(it.id) && !criterionID.MatchString(fold(it.id)) &&
			!slices.ContainsFunc(sections, func(s planned) bool { return strings.HasPrefix(fold(it.id), fold(s.id)) })
	}
	switch others := count(outside, item.isTask); {
	case len(m.taskSections()) > 0:
		return true
	case sections[0].kind == phaseKind:
		return len(sections) > 1 && others+count(inside, item.isTask) == 0
	case len(sections) == 1 && m.sections[sections[0].first].level == 1 && slices.ContainsFunc(inside, item.isTask):
		return false // The heading is the title of a checklist.
	case most(inside, hasOwnID):
		return false
	default:
		return len(inside)+2*len(sections) > others || slices.ContainsFunc(sections, func(s planned) bool { return m.hasStatus(s.first) })
	}
}

// plan reads each of the sections as a task. Its boxes are its criteria.
func (r *reader) plan(m *markdown, sections []planned, items []item) {
	// Strict is set for the format in which each task has a Status.
	uses, strict := map[string]int{}, slices.Contains(m.taskSections(), sections[0].first)
	var tasks []*entry
	for n, s := range sections {
		heading := m.sections[s.first]
		if uses[fold(s.id)]++; uses[fold(s.id)] > 1 && localID.MatchString(s.id) { // Each phase may have its own "Task 1".
			s.id = nameFor(heading.title, m.above(s.first))
		}
		e := r.task(m, s.id, s.title, m.sections[s.first:s.end])
		// A file is cut short without a newline, or before the text of its last task.
		if cut := !bytes.HasSuffix(m.text, []byte("\n")) || e.Description == ""; strict && cut && n == len(sections)-1 && len(s.items) == 0 {
			r.requireStatus(e)
		}
		r.sectionStatus(m, e, s)
		if s.kind == phaseKind { // Phases follow each other, and what they call dependencies is of other kinds.
			e.needs, e.states = nil, false
		}
		if !strict {
			e.Description = paragraphs(placeLine(slices.DeleteFunc(m.above(s.first), isListHeading)), e.Description)
		}
		if len(sections) == 1 { // What a lone task depends on is in other files.
			for i := range e.needs {
				e.needs[i].kind = tracked
			}
		}
		tasks = append(tasks, e)
	}
	for _, it := range distribute(slices.Clone(sections), items) {
		r.leaveOut(m, it, cmp.Or(it.omitted, "it is outside the tasks' sections"))
	}
	if stated := count(tasks, statesNeeds); stated == 0 || !strict && 2*stated < len(tasks) {
		r.order, r.why = Sequence, "it is a plan made of sections"
	}
}

func isListHeading(title string) bool {
	return slices.Contains([]string{"tasks", "stories", "user stories", "steps", "implementation steps"}, bareWords(title))
}

// above returns the headings, from the second level down, that section i stands under.
func (m *markdown) above(i int) (path []string) {
	for i = m.sections[i].parent; m.sections[i].level > 1; i = m.sections[i].parent {
		path = slices.Insert(path, 0, m.sections[i].title)
	}
	return path
}

// sectionStatus settles whether a section's task is done. A Status counts first, then a mark in the heading, then the boxes.
func (r *reader) sectionStatus(m *markdown, e *entry, s planned) {
	heading, stated := m.sections[s.first], len(e.finish) > 0 || e.Status == ""
	headed := headingMark(m, e, heading)
	boxes, ticked := 0, 0
	for _, it := range s.items {
		part := r.leaveOut(m, it, "")
		part.ID, part.absorbed = "", true
		e.Parts = append(e.Parts, part.Alias)
		if whyNoItem(it.box, it.title) != "" {
			continue
		}
		boxes++
		if it.status() == Done {
			ticked++
		}
		if !stated {
			e.markBox(it.box)
		}
	}
	switch {
	case isStruckOut(heading.title) || isStruckOut(s.title):
		e.omitted = whyStruckOut
	case stated:
	case headed != "":
		e.setStatus(headed, "dropped")
	case boxes > 0 && ticked == boxes:
		e.Status = Done
	}
	if len(e.finish) == 0 && e.Status != "" { // It has no mark, so it gets one.
		at, end := heading.body, m.lineEnd()
		line := end + "**Status:** Done" + end + end
		if bytes.HasPrefix(bytes.TrimLeft(m.text[at:], " \t\r"), []byte("\n")) {
			line = strings.TrimSuffix(line, end)
		}
		e.finish = []edit{{at, at, line}}
	}
}

// headingMark returns the status that a heading shows, or "". It takes that off e's title, and has e marked there.
func headingMark(m *markdown, e *entry, heading section) Status {
	line, _, _ := strings.Cut(string(m.text[heading.words:heading.body]), "\n")
	line = strings.TrimRight(line, "\r")
	if match := headingBox.FindStringSubmatch(line); match != nil && markStatus(match[1]) != "" {
		e.markBox(box{at: heading.words, mark: match[1]})
		return markStatus(match[1])
	}
	if span := headingStatus.FindStringSubmatchIndex(line); span != nil {
		for bounds := range slices.Chunk(span[2:], 2) {
			if bounds[0] < 0 {
				continue
			}
			word := strings.TrimSpace(line[bounds[0]:bounds[1]])
			if status := statusWords[plain(word)]; status != "" && isLegend(word) {
				e.mark(heading.words+bounds[0], heading.words+bounds[0]+len(word), doneLike(word), "TODO")
				e.Title = cmp.Or(withoutSigns(strings.TrimSuffix(e.Title, strings.TrimSpace(line[span[0]:]))), e.Title)
				return status
			}
		}
	}
	status, start, end := findSign(line)
	if status != "" {
		e.mark(heading.words+start, heading.words+end, "✅", "⬜")
		e.Title = cmp.Or(withoutSigns(e.Title), e.Title)
	}
	return status
}

func withoutSigns(title string) string {
	return strings.TrimFunc(title, func(c rune) bool {
		return c == ' ' || c == '\uFE0F' || c >= utf8.RuneSelf && statusSigns[string(c)] != ""
	})
}
