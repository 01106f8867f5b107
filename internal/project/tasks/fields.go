package tasks

import (
	"fmt"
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
	// noNeeds matches "None" and "no dependencies (it comes first)".
	noNeeds    = regexp.MustCompile(`(?i)^[\s*_(]*(?:(?:none|no|nothing|n/a)\b|[-–—]*[\s*_)]*$)`)
	groupName  = regexp.MustCompile(`(?i)\b(phases?|epics?|stages?|milestones?|sprints?|waves?) +(\d)`)
	percentage = regexp.MustCompile(`^[*_~ ]*(\d+) ?%`)
	fieldKeys  = []string{keyStatus, keyDepends, keyReference, keyTouches, keyRoles, keyHints, keyPriority}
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
			if whole := r.setField(m, e, f); whole {
				rest.Write(m.text[start:f.start])
				start = f.end
			}
		} else if text.Suggest(f.key, []string{keyDepends}) != "" && strings.HasPrefix(f.key, "de") && f.key != keyDependants {
			// Taken for prose, it would let the task start too early.
			r.failAt(m.document, f.start, `unknown field %q; did you mean "Depends"?`, f.name)
		}
	}
	rest.Write(m.text[start:max(start, end)])
	return rest.String()
}

// setField gives e a field's value, and reports whether that is all that the field says.
func (r *reader) setField(m *markdown, e *entry, f field) (whole bool) {
	raw := tidy(string(m.text[f.value:f.end]))
	value := bullet.ReplaceAllString(raw, "")
	switch f.key {
	case keyStatus:
		return r.setStatus(m, e, f)
	case keyDepends:
		e.states, e.needsLine = true, m.line(f.start)
		return e.needWords(value)
	case keyTouches:
		e.Touches = append(e.Touches, splitList(value)...)
	case keyRoles:
		e.Roles = append(e.Roles, splitList(value)...)
	case keyPriority:
		if !e.setPriority(value) {
			r.doubt(e.File, m.line(f.start), fmt.Sprintf("the priority %q", text.Head(oneLine(value), 80)), "it is neither a number nor a word such as high")
			return false
		}
		return len(strings.Fields(value)) <= 2
	case keyHints:
		e.Hints = paragraphs(e.Hints, raw)
	case keyReference:
		if !isNone(value) {
			e.PRDReference = oneLine(strings.ReplaceAll(value, "\n", ", "))
		}
	}
	return true
}

// needWords gives e the dependencies in a field's value, and reports whether the value holds only ids.
func (e *entry) needWords(value string) (onlyIDs bool) {
	value, _, more := strings.Cut(value, "|") // Other fields may share the line.
	if noNeeds.MatchString(value) {
		return !more && isNone(value)
	}
	// The 1 of "Phase 1" is not the task 1.
	words := splitIDs(groupName.ReplaceAllString(value, "$1#$2"))
	e.need(worded, words...)
	return !more && !slices.ContainsFunc(words, func(word string) bool { return !digits.MatchString(word) || strings.Contains(word, "#") })
}

// setStatus reads a Status, and reports whether the field says little else.
func (r *reader) setStatus(m *markdown, e *entry, f field) (whole bool) {
	if len(e.finish) > 0 {
		r.failAt(m.document, f.start, "task %q has a second Status", e.ID)
		return true
	}
	value := string(m.text[f.value:f.end])
	if match := checkbox.FindStringSubmatch(value); match != nil && markStatus(match[1]) != "" {
		e.Status = markStatus(match[1])
		e.markBox(box{at: f.value, mark: match[1]})
		return true
	}
	if span := percentage.FindStringSubmatchIndex(value); span != nil {
		if value[span[2]:span[3]] == "100" {
			e.Status = Done
		}
		e.mark(f.value+span[2], f.value+span[3], "100", "0")
		return false
	}
	status, start, end := findStatus(value)
	word := value[start:end]
	if status != "" {
		e.setStatus(status, word)
		e.mark(f.value+start, f.value+end, doneLike(word), "TODO")
		return len(strings.Fields(value[end:])) <= 3
	}
	status, start, end = findSign(value)
	e.Status = status
	if status == "" {
		r.failAt(m.document, f.start, "unknown status %q%s", word, text.Choices(word, []string{"TODO", "DONE", "BLOCKED"}))
	} else {
		e.mark(f.value+start, f.value+end, "✅", "⬜")
	}
	return word == ""
}
