package tasks

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// syntaxPlace is how hujson starts an error.
var syntaxPlace = regexp.MustCompile(`^hujson: line (\d+), column \d+: `)

// object is a JSON object in a document. What cannot be read from it is noted
// as a problem.
type object struct {
	r       *reader
	d       *document
	base    int // Where the text that was parsed starts.
	value   *hujson.Value
	members []hujson.ObjectMember
}

// parseJSON parses d.text[start:end]. Comments and trailing commas are allowed.
func parseJSON(d *document, start, end int) (*hujson.Value, error) {
	v, err := hujson.Parse(append(slices.Clip(d.text[start:end]), '\n'))
	if err == nil {
		return &v, nil
	}
	line, message := d.line(start), err.Error()
	if place := syntaxPlace.FindStringSubmatch(message); place != nil {
		within, _ := strconv.Atoi(place[1])
		line, message = min(line+within-1, d.line(max(start, end-1))), message[len(place[0]):]
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		message = "it ends too early; is the file cut short?"
	}
	return nil, fmt.Errorf("%s:%d: invalid JSON: %s", d.path, line, text.Line(text.Head(message, 200)))
}

// child returns v as an object, and whether it is one.
func (o object) child(v *hujson.Value) (object, bool) {
	inner, ok := v.Value.(*hujson.Object)
	o.value, o.members = v, nil
	if ok {
		o.members = inner.Members
	}
	return o, ok
}

func (o object) offset(v *hujson.Value) int { return o.base + v.StartOffset }

func (o object) fail(v *hujson.Value, format string, args ...any) {
	o.r.failAt(o.d, o.offset(v), format, args...)
}

func (o object) names() (names []string) {
	for _, m := range o.members {
		names = append(names, literal(&m.Name))
	}
	return names
}

// get returns the value of the member so named, in any spelling, or nil.
func (o object) get(name string) (found *hujson.Value) {
	key := keyOf(name)
	for i := range o.members {
		if m := &o.members[i]; keyOf(literal(&m.Name)) == key {
			if found != nil {
				o.fail(&m.Name, "%q is given twice", name)
			}
			found = &m.Value
		}
	}
	return found
}

// literal returns a string, number or boolean as text, and anything else as "".
func literal(v *hujson.Value) string {
	if v != nil {
		if l, ok := v.Value.(hujson.Literal); ok && l.Kind() != 'n' {
			return tidy(l.String())
		}
	}
	return ""
}

// word returns a member that must be a single value, as one line.
func (o object) word(name string) string {
	v := o.get(name)
	if v != nil && (v.Value.Kind() == '{' || v.Value.Kind() == '[') {
		o.fail(v, "%q must be text or a number", name)
	}
	return oneLine(literal(v))
}

// list returns a member's elements. A single value is passed to split.
func (o object) list(name string, split func(string) []string) (items []string) {
	v := o.get(name)
	if v == nil || v.Value.Kind() != '[' {
		return split(render(v))
	}
	for _, element := range v.Value.(*hujson.Array).Elements {
		if item := render(&element); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// prose returns a member as Markdown.
func (o object) prose(name string) string { return render(o.get(name)) }

// render writes a list as bullets, and an object as "key: value" pairs.
func render(v *hujson.Value) string {
	if v == nil {
		return ""
	}
	var parts []string
	switch inner := v.Value.(type) {
	case *hujson.Array:
		for _, element := range inner.Elements {
			if item := render(&element); item != "" {
				parts = append(parts, "- "+strings.ReplaceAll(item, "\n", "\n  "))
			}
		}
	case *hujson.Object:
		for _, m := range inner.Members {
			parts = append(parts, literal(&m.Name)+": "+render(&m.Value))
		}
	default:
		return literal(v)
	}
	return strings.Join(parts, "\n")
}

// task begins a task with what both JSON formats have in common.
func (o object) task() *entry {
	e := o.r.begin(o.d, o.offset(o.value))
	e.ID, e.Title = o.word("id"), o.word("title")
	if e.ID == "" {
		o.fail(o.value, `this task has no "id"`)
	}
	e.Description = o.prose("description")
	if e.Title == "" {
		e.Title = text.Head(oneLine(e.Description), 80)
		if e.Title == "" {
			o.fail(o.value, `this task has no "title"`)
		}
	}
	for _, part := range []string{"Design", "Acceptance criteria", "Notes"} {
		if body := o.prose(part); body != "" {
			e.Description = paragraphs(e.Description, "## "+part, body)
		}
	}
	if v := o.get(keyPriority); v != nil {
		o.r.setPriority(o.d, o.offset(v), e, render(v))
	}
	e.PRDReference = strings.Join(o.list(keyReference, splitList), ", ")
	e.Touches, e.Roles, e.Hints = o.list(keyTouches, splitList), o.list(keyRoles, splitList), o.prose(keyHints)
	return e
}

// set returns the edit that gives a member a value, adding it if it is missing.
func (o object) set(name, value string) edit {
	if v := o.get(name); v != nil {
		return edit{o.offset(v), o.base + v.EndOffset, value}
	}
	if len(o.members) == 0 {
		return edit{}
	}
	last := o.members[len(o.members)-1]
	space := string(last.Name.BeforeExtra)
	if strings.TrimSpace(space) != "" { // A comment is not to be repeated.
		space = " "
	}
	end := o.base + last.Value.EndOffset
	return edit{end, end, fmt.Sprintf(",%s%q: %s", space, name, value)}
}
