package tasks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

var (
	// fieldStart matches "Name:", "**Name**:" and "**Name:**".
	fieldStart = regexp.MustCompile("^[*_`]*(\\pL[\\pL _-]{1,30}?)[*_`]* *:(?:[*_`]+(?:\\s|$))?[ \t]*")
	bullet     = regexp.MustCompile(`(?m)^[ \t]*(?:[-*+]|\d+[.)])[ \t]+`)
	// statusWord finds the word of "**DONE** (since Monday)".
	statusWord = regexp.MustCompile(`^[^\pL\n]*(\pL+(?:[ _-]\pL+)*)`)

	fieldKeys = []string{keyStatus, keyDepends, keyReference, keyTouches, keyRoles, keyHints, keyPriority}
)

// field is a bullet or a line such as "**Status**: TODO".
type field struct {
	name, key         string
	start, value, end int // The first is where its line starts.
}

// fields returns the fields among blocks, known or not.
func (m *markdown) fields(blocks []ast.Node) (found []field) {
	for _, n := range blocks {
		if isProse(n) {
			found = append(found, m.lineFields(n)...)
		}
		if n.Kind() != ast.KindList {
			continue
		}
		for item := n.FirstChild(); item != nil; item = item.NextSibling() {
			if !isProse(item.FirstChild()) {
				continue
			}
			own := m.lineFields(item.FirstChild())
			for i := range own { // In a bullet, a value runs on over lines and nested bullets.
				own[i].end = m.lastLine(item)
				if i > 0 {
					own[i-1].end = own[i].start
				}
			}
			found = append(found, own...)
		}
	}
	return found
}

func (m *markdown) lineFields(paragraph ast.Node) (found []field) {
	for _, line := range paragraph.Lines().Sliced(0, paragraph.Lines().Len()) {
		if match := fieldStart.FindSubmatch(m.text[line.Start:line.Stop]); match != nil {
			f := field{name: string(match[1]), key: keyOf(string(match[1])), value: line.Start + len(match[0])}
			f.start, f.end = m.lineAround(line.Start)
			found = append(found, f)
		}
	}
	return found
}

// takeFields gives e the known fields, and returns the rest of text[start:end].
func (r *reader) takeFields(m *markdown, e *entry, fields []field, start, end int) string {
	var rest strings.Builder
	for _, f := range fields {
		if f.start < start {
			continue
		}
		if slices.Contains(fieldKeys, f.key) {
			r.setField(m, e, f)
			rest.Write(m.text[start:f.start])
			start = f.end
		} else if text.Suggest(f.key, []string{keyDepends}) != "" && strings.HasPrefix(f.key, "de") {
			// Taken for prose, it would let the task start too early.
			r.failAt(m.document, f.start, `unknown field %q; did you mean "Depends"?`, f.name)
		}
	}
	rest.Write(m.text[start:max(start, end)])
	return rest.String()
}

func (r *reader) setField(m *markdown, e *entry, f field) {
	raw := tidy(string(m.text[f.value:f.end]))
	value := bullet.ReplaceAllString(raw, "")
	switch f.key {
	case keyStatus:
		r.setStatus(m, e, f)
	case keyDepends:
		e.Depends, e.dependsLine = append(e.Depends, splitIDs(value)...), m.line(f.start)
	case keyTouches:
		e.Touches = append(e.Touches, splitList(value)...)
	case keyRoles:
		e.Roles = append(e.Roles, splitList(value)...)
	case keyPriority:
		r.setPriority(m.document, f.start, e, value)
	case keyHints:
		e.Hints = paragraphs(e.Hints, raw)
	case keyReference:
		if !isNone(value) {
			e.PRDReference = oneLine(strings.ReplaceAll(value, "\n", ", "))
		}
	}
}

func (r *reader) setStatus(m *markdown, e *entry, f field) {
	if e.finish != (edit{}) {
		r.failAt(m.document, f.start, "task %q has a second Status", e.ID)
		return
	}
	word, span := "", statusWord.FindSubmatchIndex(m.text[f.value:f.end])
	if span != nil {
		word = string(m.text[f.value+span[2] : f.value+span[3]])
	}
	status, ok := statusWords[plain(word)]
	if !ok {
		r.failAt(m.document, f.start, "unknown status %q%s", word, text.Choices(word, []string{"TODO", "DONE", "BLOCKED"}))
		return
	}
	done := "Done"
	switch word {
	case strings.ToUpper(word):
		done = "DONE"
	case strings.ToLower(word):
		done = "done"
	}
	e.Status, e.finish, e.openMark = status, edit{f.value + span[2], f.value + span[3], done}, "TODO"
}
