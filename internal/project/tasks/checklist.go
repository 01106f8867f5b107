package tasks

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
)

var (
	// bareID matches an id that no colon follows: "T004 title", "1.2 title", "3. title" and "API-7 title".
	bareID = regexp.MustCompile("^[*_`~]*(?:(?i:task) +)?(" + `[A-Z]{1,3}\d+(?:\.\d+)*[a-z]?|[A-Z][A-Z\d]*(?:-[A-Z\d]+)*-\d+(?:\.\d+)*[a-z]?|` +
		`\d+(?:\.\d+)+[a-z]?|\d+[a-z]?[.)])\.?` + "[*_`]*(?: +[-–—])? +")
	specKitID = regexp.MustCompile(`^T\d{3}`)
	outlineID = regexp.MustCompile(`^\d+(?:\.\d+)*[a-z]?$`)
	// localID matches what lists use again and again: a number, or a priority.
	localID = regexp.MustCompile(`(?i)^p?[\d.]+$`)
	// tag matches spec-kit's marks of a task that may run beside its neighbours, and of its user story.
	tag = regexp.MustCompile("^[*`]*(?:[\\[(]P[\\])]|\\[(US-?\\d+)\\])[*`]* *")
	// inlineNeeds matches "depends on T001, T002" in a title.
	inlineNeeds  = regexp.MustCompile(`(?i)\b(?:depends(?: on)?|deps?|blocked by):? +((?:(?:tasks? +)?[\pL-]*\d[\w.-]*(?:[ ,&+/–]|\band\b|\bthrough\b)*)+)`)
	phaseHeading = regexp.MustCompile(`(?i)^\PL*(?:phase|stage|step|milestone|sprint|week|day|wave|iteration|fase|étape|阶段) *(?:\d|[A-Z]\b|[IVX]+\b)`)
)

// item is a box with what its words say.
type item struct {
	box
	id, title string
	// labelled reports that the id stands before a colon or in brackets, which makes it one whatever its neighbours are.
	labelled bool
	// parallel and story are from spec-kit's tags, and optional is from Kiro's "[ ]*".
	parallel, optional bool
	story              string
	// omitted says why the item is no task, or is "".
	omitted string
}

// items reads the words of the document's boxes.
func (m *markdown) items() []item {
	var items []item
	series := map[string]int{}
	for _, b := range m.boxes() {
		it := readItem(m, b)
		items = append(items, it)
		series[it.series()]++
	}
	for i := range items {
		it := &items[i]
		// "UTF-8 names" and "2.0 release" have no id, so a bare one needs others of its series.
		if !it.labelled && series[it.series()] < 2 && !specKitID.MatchString(it.id) && it.id != "1" && it.id != "1.1" {
			it.id, it.title = "", cmp.Or(it.untagged(it.words), it.words)
		}
		it.omitted = whyNoItem(it.box, it.title)
		if it.omitted == "" && (it.id == "" || criterionID.MatchString(fold(it.id))) {
			it.omitted = whyNoWork(it.box)
		}
	}
	return items
}

func readItem(m *markdown, b box) item {
	it := item{box: b}
	words := b.words
	if bytes.HasPrefix(m.text[b.at+1+len(b.mark):], []byte("]* ")) {
		it.optional, words = true, strings.TrimPrefix(words, "* ")
	}
	words = it.untagged(words)
	it.id, it.title = splitID(words)
	it.labelled = it.id != ""
	if match := bareID.FindStringSubmatch(words); match != nil && !it.labelled {
		it.id, it.title = strings.TrimRight(match[1], ".)"), afterMatch(words, match[0])
	}
	it.title = cmp.Or(it.untagged(it.title), it.id)
	return it
}

// untagged notes the tags that words start with, and returns the rest.
func (it *item) untagged(words string) string {
	for match := tag.FindStringSubmatch(words); match != nil; match = tag.FindStringSubmatch(words) {
		it.parallel, it.story = it.parallel || match[1] == "", cmp.Or(it.story, match[1])
		words = words[len(match[0]):]
	}
	return words
}

// series is the same for all ids of a kind, however many levels they have.
func (it item) series() string {
	return strings.TrimRight(seriesOf(it.id), "0.abcdef") + strconv.FormatBool(it.id == "")
}

func (it item) isTask() bool { return it.omitted == "" }

// checklistReader reads each outermost checkbox as a task.
type checklistReader struct {
	*reader
	m    *markdown
	byID map[string]*entry
	// titled is set if one first-level heading stands over all the items, and so is the file's title.
	titled bool
}

func (r *reader) checklist(m *markdown, items []item) {
	r.refuseStrayBoxes(m, m.root)
	c := checklistReader{reader: r, m: m, byID: map[string]*entry{}}
	c.titled = !slices.ContainsFunc(items, func(it item) bool { return it.top != items[0].top })
	var (
		tasks []item
		group *entry
		stage int
	)
	for i, it := range items {
		e := c.item(it)
		if e == nil || !e.isTask() {
			continue
		}
		if i+1 < len(items) && heads(it, items[i+1]) && e.Description == "" {
			e.omitted, group = "it only heads the tasks that are numbered below it", e
			continue
		}
		if group != nil && strings.HasPrefix(it.id, group.ID+".") {
			group.adopt(e)
		}
		if !it.parallel || i == 0 || items[i-1].section != it.section {
			stage++
		}
		if it.parallel {
			e.stage = strconv.Itoa(stage)
		}
		e.Description = paragraphs(c.context(it, e.parent), e.Description)
		tasks = append(tasks, it)
	}
	r.order, r.why = checklistOrder(tasks, slices.ContainsFunc(r.entries, statesNeeds))
}

// heads reports whether next is numbered as a part of it, as 2.1 is of 2.
func heads(it, next item) bool {
	return outlineID.MatchString(it.id) && strings.HasPrefix(next.id, it.id+".")
}

// checklistOrder tells the lists that are written to be done in order from plain ones.
func checklistOrder(tasks []item, stated bool) (Order, string) {
	switch {
	case most(tasks, func(it item) bool { return specKitID.MatchString(it.id) && (!it.labelled || !stated) }):
		return Sequence, "its ids are spec-kit's; neighbours marked [P] run side by side"
	case most(tasks, func(it item) bool { return outlineID.MatchString(it.id) && (!it.labelled || !stated) }):
		return Sequence, "its items are numbered"
	case stated:
		return Parallel, ""
	case most(tasks, func(it item) bool { return it.item.Parent().(*ast.List).IsOrdered() }):
		return Sequence, "its items are numbered"
	case most(tasks, func(it item) bool {
		return slices.ContainsFunc(append([]string{it.top, it.label}, it.path...), phaseHeading.MatchString)
	}):
		return Sequence, "it is a plan in phases"
	default:
		return Parallel, "it is a plain checklist"
	}
}

// context returns what opens an item's description.
func (c *checklistReader) context(it item, group *entry) string {
	path := append(slices.Clone(it.path), it.label)
	if !c.titled {
		path = slices.Insert(path, 0, it.top)
	}
	if group != nil {
		path = append(path, group.Title)
	}
	lines := []string{placeLine(path)}
	if it.story != "" {
		lines = append(lines, "User story: "+it.story)
	}
	if it.optional {
		lines = append(lines, "The list marks this task as optional.")
	}
	return paragraphs(lines...)
}

// item returns the entry for an item, or nil if it has a problem.
func (c *checklistReader) item(it item) *entry {
	m := c.m
	switch {
	case it.words == "" && it.body == len(m.text) && !bytes.HasSuffix(m.text, []byte("\n")):
		c.failAt(m.document, it.at, "this item has no text; is the file cut short?")
		return nil
	case !it.isTask():
		return c.leaveOut(m, it, it.omitted)
	case bytes.HasPrefix(m.text[it.at+1+len(it.mark):], []byte("]:")): // Once ticked, "[x]: word" would define a link.
		c.failAt(m.document, it.at, `a colon follows this box; write it as "- [ ] title"`)
		return nil
	case it.status() == "":
		c.failAt(m.document, it.at, `unknown status %q; expected "[ ]", "[-]" or "[x]"`, "["+it.mark+"]")
		return nil
	}
	e := c.begin(m.document, it.at)
	e.Title, e.Status = it.title, it.status()
	e.markBox(it.box)
	e.Description = dedent(c.takeFields(m, e, it.fields, it.body, it.end))
	for _, match := range inlineNeeds.FindAllStringSubmatch(it.title, -1) {
		e.need(mentioned, slices.DeleteFunc(splitIDs(match[1]), func(id string) bool { return id == it.id })...)
	}
	c.name(e, it)
	return e
}

// leaveOut adds an entry for a box that is no task. It can still be ticked by its id.
func (r *reader) leaveOut(m *markdown, it item, why string) *entry {
	e := r.begin(m.document, it.at)
	e.ID, e.Alias, e.Title, e.omitted = cmp.Or(it.id, it.plainID()), it.plainID(), it.words, why
	e.Status = cmp.Or(it.status(), Open)
	e.markBox(it.box)
	return e
}

// name gives e its id. An item that only its position could tell from another
// is refused, because positions change. Where both are done, one is enough.
func (c *checklistReader) name(e *entry, it item) {
	made := nameFor(it.words, it.path)
	first := c.byID[fold(it.id)]
	switch {
	case it.id != "" && first == nil:
		e.ID = it.id
		if it.plainID() != it.id {
			e.Alias = made
		}
	case it.labelled && (!localID.MatchString(it.id) || it.section == 0):
		e.ID = it.id // The duplicate is reported with both places.
		return
	case c.byID[made] != nil && it.label != "":
		e.ID = nameFor(it.words, append(slices.Clone(it.path), it.label))
	case c.byID[made] != nil && !c.titled:
		e.ID = nameFor(it.words, append([]string{it.top}, it.path...))
	default:
		e.ID = made
	}
	switch twin := c.byID[fold(e.ID)]; {
	case twin == nil:
		c.byID[fold(e.ID)] = e
	case twin.Status == Done && e.Status == Done:
		e.ID, e.absorbed = "", true
	default:
		c.fail(e.File, e.Line, `duplicate of the item on line %d; reword one, or start it with an id such as "T-1:"`, twin.Line)
	}
}

// dedent takes the first line's indentation off every line.
func dedent(s string) string {
	var indent string
	for line := range strings.Lines(s) {
		if strings.TrimSpace(line) != "" {
			indent = line[:len(line)-len(strings.TrimLeft(line, " \t>"))]
			break
		}
	}
	return tidy(strings.ReplaceAll("\n"+s, "\n"+indent, "\n"))
}
