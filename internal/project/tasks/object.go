package tasks

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

var (
	idKeys    = []string{"id", "taskid", "storyid", "featureid", "key"}
	titleKeys = []string{"title", "name", "summary", "task", "story", "feature", "subject", "content", "text"}
	// criteriaKeys are the names that acceptance criteria go by.
	criteriaKeys = []string{"acceptancecriteria", "acceptance", "criteria", "ac", "successcriteria", "acceptancetests", "definitionofdone", "donewhen"}
	wordStart    = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
)

// object is an object in a JSON or YAML document. What cannot be read from it is noted as a problem.
type object struct {
	*node
	r *reader
	d *document
	// taken holds the members that have been read.
	taken map[*node]bool
}

func (r *reader) object(d *document, n *node) object { return object{n, r, d, map[*node]bool{}} }

func (o object) fail(n *node, format string, args ...any) { o.r.failAt(o.d, n.start, format, args...) }

// get takes the first member that has one of the keys, or returns nil.
func (o object) get(keys ...string) *node {
	found := o.member(keys...)
	if found == nil {
		return nil
	}
	for _, m := range o.items {
		if m != found && m.name == found.name {
			o.fail(m, "%q is given twice", m.name)
		}
	}
	o.taken[found] = true
	return found
}

// word returns a member that must be a single value, as one line.
func (o object) word(keys ...string) string {
	n := o.get(keys...)
	if n == nil {
		return ""
	}
	if n.kind != scalarNode {
		o.fail(n, "%q must be text or a number", n.name)
	}
	return oneLine(n.text)
}

// elements returns the items of a list. A single value is passed to split.
func elements(n *node, split func(string) []string) (items []string) {
	if n == nil || n.kind != listNode {
		return split(n.render())
	}
	for _, element := range n.items {
		if item := cmp.Or(element.member(idKeys...), element).render(); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// task begins a task with what all kinds of object have in common. Its id or title may be "".
func (o object) task() *entry {
	e := o.r.begin(o.d, o.start)
	e.ID, e.Description = o.word(idKeys...), o.get("description", "desc").render()
	for _, key := range titleKeys {
		if n := o.member(key); n != nil && n.text != "" && e.Title == "" {
			e.Title = o.word(key)
		}
	}
	if e.Title == "" {
		e.Title = text.Head(oneLine(e.Description), 80)
	}
	if n := o.get(keyPriority); n != nil && !e.setPriority(n.render()) {
		o.fail(n, "unknown priority %q; expected a number, critical, high, medium or low", n.render())
	}
	e.PRDReference = strings.Join(elements(o.get(keyReference), splitList), ", ")
	e.Touches, e.Roles, e.Hints = elements(o.get(keyTouches), splitList), elements(o.get(keyRoles), splitList), o.get(keyHints).render()
	return e
}

// dependencies gives e what the object's members for dependencies name.
func (o object) dependencies(e *entry, kind needKind) {
	for _, m := range o.items {
		if m.key == keyDepends {
			o.taken[m], e.states, e.needsLine = true, true, o.d.line(m.start)
			e.need(kind, slices.DeleteFunc(elements(m, splitIDs), isNone)...)
		}
	}
}

// rest returns the members that have not been read, as Markdown, so that no text of a task is lost.
func (o object) rest() string {
	var facts, sections []string
	for _, m := range o.items {
		switch body := m.render(); {
		case o.taken[m] || body == "" || body == "false" || isBookkeeping(m):
		case m.kind == scalarNode && !strings.ContainsAny(body, " \n"):
			facts = append(facts, "- "+headingFor(m)+": "+body)
		default:
			sections = append(sections, "## "+headingFor(m), body)
		}
	}
	return paragraphs(strings.Join(facts, "\n"), paragraphs(sections...))
}

// headingFor returns "Test strategy" for the member testStrategy.
func headingFor(m *node) string {
	if slices.Contains(criteriaKeys, m.key) {
		return "Acceptance criteria"
	}
	words := fold(strings.ReplaceAll(wordStart.ReplaceAllString(m.name, "$1 $2"), "_", " "))
	first, size := utf8.DecodeRuneInString(words)
	return string(unicode.ToUpper(first)) + words[size:]
}

// markAt has e's status written in place of a member's value.
func (o object) markAt(e *entry, n *node, done, open string) {
	switch n.end {
	case 0:
		o.fail(n, "%q must be a plain word, so that the task can be marked done", n.name)
	case n.start: // YAML's "key:" has no space to keep.
		e.mark(n.start, n.end, " "+done, " "+open)
	default:
		e.mark(n.start, n.end, done, open)
	}
}

// statusWord reads a member that holds a status, and has done written there.
// It returns "" for a word that is not known.
func (o object) statusWord(e *entry, n *node, done string) Status {
	status, _, _ := findStatus(n.text)
	if status == "" {
		status, _, _ = findSign(n.text)
	}
	open := "open"
	if done != "closed" {
		open = "pending"
	}
	o.markAt(e, n, n.quote+cmp.Or(done, doneLike(n.text))+n.quote, n.quote+open+n.quote)
	if n.text == "" && n.kind == scalarNode {
		return Open
	}
	return status
}

func (o object) refuseStatus(n *node) {
	o.fail(n, "unknown status %q%s", n.render(), text.Choices(n.text, []string{"open", "in_progress", "blocked", "deferred", "done", "closed"}))
}

// refuseMisspelt notes a key that is one slip away from name. Other unknown
// keys are the user's own.
func (o object) refuseMisspelt(name string) {
	for _, m := range o.items {
		if hint := text.Suggest(m.name, []string{name}); hint != "" && !o.taken[m] && strings.HasPrefix(m.key, name[:2]) && m.key != keyDependants {
			o.fail(m, "unknown key %q%s", m.name, hint)
		}
	}
}
