package escalation

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/escalation/internal/logline"
)

// Bounds on a Failure's texts, which go into the journal and into prompts.
const (
	maxHeadline    = 4000
	maxExcerpt     = 2000
	maxExcerptLine = 300
	maxTailLines   = 40
)

const (
	shortOutput = 6  // an output of so many lines is shown whole
	endLines    = 3  // the last lines, which often sum up
	detailLines = 3  // the lines below an error that may explain it
	maxPicks    = 24 // of each rank
)

// rank is how much a line is worth showing, the most first.
type rank int

const (
	rankCause  rank = iota // a failed test, a value, an error
	rankDetail             // what follows one
	rankAside              // a diagnostic or a log line that is no error
	ranks
)

// excerpt keeps the lines of an output that are worth showing.
type excerpt struct {
	count   int
	first   [ranks][]numbered
	latest  []numbered // the last causes, which follow the causes in first
	last    []numbered
	details int // how many more lines explain the last cause
}

type numbered struct {
	n    int
	text string
}

func (e *excerpt) add(l logline.Line) {
	e.count++
	line := numbered{e.count, shorten(l.Text, maxExcerptLine)}
	e.last = push(e.last, line, maxTailLines)

	switch {
	case l.Kind > logline.Plain && l.Aside:
		e.details = 0
		e.pick(rankAside, line)
	case l.Kind > logline.Plain, l.Kind == logline.Plain && hasFailureWord(l.Text):
		e.details = 0
		if e.pick(rankCause, line) {
			e.details = detailLines
		} else if !slices.ContainsFunc(e.first[rankCause], line.repeats) {
			e.latest = push(slices.DeleteFunc(e.latest, line.repeats), line, endLines)
		}
	case l.Kind == logline.Plain && e.details > 0:
		e.details--
		e.pick(rankDetail, line)
	case l.Kind != logline.Decoration:
		e.details = 0
	}
}

// hasFailureWord finds a failure that was printed onto the end of an unfinished line.
func hasFailureWord(line string) bool {
	return strings.Contains(line, "FAIL") || strings.Contains(line, "ERROR")
}

// pick keeps a line if it is new and there is room.
func (e *excerpt) pick(r rank, line numbered) bool {
	if len(e.first[r]) == maxPicks || slices.ContainsFunc(e.first[r], line.repeats) {
		return false
	}
	e.first[r] = append(e.first[r], line)
	return true
}

func (l numbered) repeats(other numbered) bool { return l.text == other.text }

// push appends to a list of the last few lines.
func push(lines []numbered, line numbered, limit int) []numbered {
	lines = append(lines, line)
	return lines[max(0, len(lines)-limit):]
}

// relevant returns the lines that matter, in their order. Of an output that
// stalled, or that names no cause, the end matters most.
func (e *excerpt) relevant(stalled bool) string {
	causes := e.first[rankCause]
	ending := func(n int) []numbered { return e.last[max(0, len(e.last)-n):] }
	var wanted []numbered
	if stalled || len(causes) == 0 || e.count <= shortOutput {
		wanted = slices.Concat(ending(shortOutput), causes, e.first[rankAside])
	} else {
		// The first causes are often the root of the rest, and the last is what ended the command.
		half := len(causes) / 2
		wanted = slices.Concat(causes[:min(half, endLines)], e.latest, causes[max(half, len(causes)-endLines):],
			causes, e.first[rankDetail], ending(endLines), e.first[rankAside])
	}

	var shown []numbered
	room := maxExcerpt
	for _, line := range wanted {
		if size := len(line.text) + len("\n…\n"); size <= room && !slices.Contains(shown, line) {
			shown = append(shown, line)
			room -= size
		}
	}
	slices.SortFunc(shown, func(a, b numbered) int { return cmp.Compare(a.n, b.n) })
	return join(shown)
}

func (e *excerpt) tail() string { return join(e.last) }

// join puts lines together, marking the gaps between them.
func join(lines []numbered) string {
	var out []string
	for i, l := range lines {
		if i > 0 && l.n != lines[i-1].n+1 {
			out = append(out, "…")
		}
		out = append(out, l.text)
	}
	return strings.Join(out, "\n")
}

func shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "…"
}
