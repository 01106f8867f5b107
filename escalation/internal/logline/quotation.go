package logline

import (
	"slices"
	"strconv"
	"strings"
)

// maxQuoted is the most lines that are held back as one quotation.
const maxQuoted = 32

// placeReach is how many lines below a place in a file its code may begin.
const placeReach = 2

// quotation finds source code that is quoted with line numbers around an error.
// Only the line that is pointed at counts: an edit nearby changes the rest.
// Numbered lines may also be a table's rows, so they are taken for code only if
// one is pointed at, if they count up just below a place in a file, or if the
// output has pointed into code before, as a suggested fix follows its error.
type quotation struct {
	visit      func(Line)
	held       []quoted
	reach      int // for how many more lines the last place in a file is near
	hasPointed bool
}

type quoted struct {
	Line
	number  int // 0 for a pointer
	code    string
	pointed bool
	barred  bool // a bar, or the sign of a change, stands between the number and the code
}

func (q *quotation) add(l Line) {
	next := cutGutter(l)
	switch {
	case len(q.held) > 0 && isPointer(l.Text):
		q.held[len(q.held)-1].pointed = true
	case next.number == 0:
		q.flush()
		q.visit(l)
		switch {
		case l.Located:
			q.reach = placeReach
		case l.Kind >= Value: // rows below it may be what it compares
			q.reach = 0
		default:
			q.reach--
		}
		return
	}
	if len(q.held) == maxQuoted {
		q.flush()
	}
	q.held = append(q.held, next)
}

func (q *quotation) flush() {
	source := q.reach > 0 && len(q.held) > 1 && q.held[1].number == q.held[0].number+1
	for _, l := range q.held {
		source = source || l.pointed || q.hasPointed && l.barred
	}
	q.hasPointed = q.hasPointed || slices.ContainsFunc(q.held, func(l quoted) bool { return l.pointed && l.barred })
	for _, l := range q.held {
		switch {
		case !source || l.number == 0:
		case l.pointed:
			code := strings.Join(strings.Fields(l.code), " ")
			l.Kind, l.Essence, l.Outline = Plain, code, code
		default:
			l.Kind = Decoration
		}
		q.visit(l.Line)
	}
	q.held = q.held[:0]
}

// arrows point at a line from its margin.
const arrows = ">❯❱→➜"

// cutGutter reads a line such as "> 12 | code", "12: code" or "12  code".
func cutGutter(l Line) quoted {
	text := strings.TrimLeft(untagged(withoutFrame(l.Text)), " \t%="+arrows)
	n := digitsLen(text)
	if n == 0 || n < len(text) && !strings.ContainsAny(text[n:n+1], " \t|:") || fits(text[n:], ":0") {
		return quoted{Line: l}
	}
	number, _ := strconv.Atoi(text[:n]) // too large a number does no harm
	margin := l.Text[:len(l.Text)-len(text)]
	gutter := strings.TrimLeft(text, "0123456789 ")
	return quoted{
		Line: l, number: number, code: strings.TrimLeft(text[n:], " \t|│:"),
		pointed: strings.ContainsAny(margin, arrows),
		barred:  strings.IndexAny(gutter, "|│+-~") == 0,
	}
}

// untagged drops a prefix such as "[error]".
func untagged(text string) string {
	if text[0] == '[' {
		if n := 1 + span(text[1:], isLetter); strings.HasPrefix(text[n:], "]") {
			return text[n+1:]
		}
	}
	return text
}

// isPointer reports whether a line such as "  |  ^^^ here" points at the one above.
func isPointer(text string) bool {
	text = strings.TrimLeft(untagged(text), " \t%")
	marks := strings.TrimLeft(text, " |│╵·:")
	return marks != "" && (marks[0] == '^' || marks[0] == '~' || marks != text && strings.ContainsAny(marks[:1], "-+_"))
}
