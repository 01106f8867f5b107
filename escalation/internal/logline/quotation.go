package logline

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxQuoted is the most lines that are held back as one quotation.
const maxQuoted = 32

// maxGutter is how far into a line its number may stand.
const maxGutter = 64

// placeReach is how many lines below a place in a file its code may begin.
const placeReach = 2

// quotation finds source code that is quoted with line numbers around an error.
// Only the line that is pointed at counts: an edit nearby changes the rest.
// Numbered lines may also be a table's rows, so they are taken for code only if
// one is pointed at or ruled off, if they count up just below a place in a file, or if the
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
	ruled   bool // a drawn bar touches the number, which no table's does
}

func (q *quotation) add(l Line) {
	next := cutGutter(l)
	switch {
	case len(q.held) > 0 && pointer.MatchString(l.Text):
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
		source = source || l.pointed || l.ruled || q.hasPointed && l.barred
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

var (
	// gutter matches the start of a line such as "> 12 | code", "[error] 12: code" or "12█code": its margin, and its number.
	gutter = regexp.MustCompile(`^(?:\[[A-Za-z]*\])?([ \t%=` + arrows + `]*)(\d+)(?:$|[ \t|│█]|:$|:\D)`)
	// pointer matches a line such as "  |  ^^^ here", which points at the line above.
	pointer = regexp.MustCompile(`^(\[[A-Za-z]*\])?[ \t%]*([ |│╵·:]*[~^]|[|│╵·:][ |│╵·:]*[-+_])`)
)

// cutGutter parts a line's number from its code. The number is 0 if the line has none.
func cutGutter(l Line) quoted {
	text := withoutFrame(l.Text)
	var at []int
	if lead := strings.TrimLeft(text, " \t%="+arrows); startsWithDigit(lead) || text[0] == '[' { // Most lines are spared the pattern.
		at = gutter.FindStringSubmatchIndex(text[:min(len(text), maxGutter)])
	}
	if at == nil {
		return quoted{Line: l}
	}
	margin, rest := text[at[2]:at[3]], text[at[5]:]
	number, _ := strconv.Atoi(text[at[4]:at[5]]) // too large a number does no harm
	return quoted{
		Line: l, number: number, code: strings.TrimLeft(rest, " \t|│█:"),
		pointed: strings.ContainsAny(margin, arrows) || strings.HasPrefix(rest, "█"),
		barred:  strings.IndexAny(strings.TrimLeft(rest, "0123456789 "), "|│+-~") == 0,
		ruled:   strings.HasPrefix(rest, "│"),
	}
}
