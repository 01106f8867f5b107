package tasks

import (
	"golang.org/x/text/unicode/norm"

	"cmp"
	"fmt"
	"slices"
)

var (
	// flagKeys name members that are true once a task is done, and statusKeys members that hold a word.
	flagKeys   = []string{"passes", "passed", "pass", "passing", "completed", "complete", "done", "iscompleted", "iscomplete", "isdone", "finished", "implemented"}
	statusKeys = []string{keyStatus, "state"}
	truth      = vocabulary(map[Status]string{Done: "true yes 1", Open: "false no 0"})
)

// markStyle is how a list shows that a task is done.
type markStyle struct {
	// name is the member to add to a task that has no status, and flag reports that it is true or false.
	name string
	flag bool
	// done is the list's own word for a task that is done, or "".
	done string
}

// styleOf follows the first status among the lists' elements, and those of their groups.
func styleOf(lists []*node) (style markStyle) {
	var visit func(list *node)
	visit = func(list *node) {
		for _, item := range list.items {
			if inner := listIn(item); inner != nil && !slices.Contains(storyKeys, list.key) {
				visit(inner)
				continue
			}
			flag, word := flagOf(item), item.member(statusKeys...)
			if n := cmp.Or(flag, word); n != nil && style.name == "" {
				style.name, style.flag = n.name, flag != nil
			}
			if word != nil && style.done == "" && statusWords[fold(word.text)] == Done {
				style.done = word.text
			}
		}
	}
	for _, list := range lists {
		visit(list)
	}
	if style.name == "" {
		style.name, style.flag = "passes", true
	}
	return style
}

// flagOf returns the member that says whether a task is done, or nil. Other
// members than "passes" count only if they are true or false: "completed" may hold a date.
func flagOf(n *node) *node {
	for _, key := range flagKeys {
		if m := n.member(key); m != nil && (key == "passes" || truth[fold(m.text)] != "") {
			return m
		}
	}
	return nil
}

// story reads one task, which belongs to a group if that is not nil.
func (s storyReader) story(o object, group *entry) {
	e := o.task()
	e.ID = cmp.Or(e.ID, o.name)
	if e.Title == "" {
		o.fail(o.node, `this task has no "title"`)
		return
	}
	if e.ID == "" {
		e.ID = nameFor(norm.NFC.String(e.Title), []string{norm.NFC.String(e.Description + o.member("category").render() + partOf(group))})
	}
	if stage := o.word("parallelgroup"); stage != "0" {
		e.stage = stage
	}
	o.dependencies(e, required)
	if !e.states {
		o.refuseMisspelt("dependsOn")
	}
	if group != nil {
		group.adopt(e)
	}
	s.status(o, e)
	e.Description = paragraphs(partOf(group), e.Description, o.rest())
}

// status reads a task's flag and its word, of which it may have either, both or neither.
func (s storyReader) status(o object, e *entry) {
	flag, word := flagOf(o.node), o.get(statusKeys...)
	var flagged, said Status
	if flag != nil {
		flagged = s.flag(o, e, o.get(flag.key))
	}
	if word != nil {
		said = o.statusWord(e, word, s.style.done)
	}
	switch {
	case flag == nil && word == nil:
		o.refuseMisspelt("passes")
		s.addMark(o, e)
	case flag == nil && said == "":
		o.refuseStatus(word)
	case flagged == Open && said == Done:
		s.doubt(e.File, s.d.line(word.start), fmt.Sprintf("the status %q of %s", word.text, e.ID), fmt.Sprintf("%q is false, so the task is open", flag.name))
	case flagged != Open && flagged != "":
		e.setStatus(flagged, flag.text)
	case said != "":
		e.setStatus(said, word.text)
	}
	for _, key := range []string{"blocked", "skipped", "skip"} {
		if m := o.member(key); m != nil && m.text == "true" && e.Status == Open {
			e.setStatus(statusWords[key], key)
		}
	}
}

func (s storyReader) flag(o object, e *entry, n *node) Status {
	o.markAt(e, n, "true", "false")
	status := cmp.Or(truth[fold(n.text)], statusWords[plain(n.text)])
	if status == "" && n.render() != "" {
		o.fail(n, `unknown status %q; %q must be true or false`, n.render(), n.name)
	}
	return cmp.Or(status, Open)
}

// addMark has a member added to a task that has no status, and so stands as its group does.
func (s storyReader) addMark(o object, e *entry) {
	value := "true"
	if !s.style.flag {
		value = o.quote + cmp.Or(s.style.done, "done") + o.quote
	}
	e.finish = []edit{o.insert(s.style.name, value)}
	if e.parent != nil {
		e.Status = e.parent.Status
	}
}
