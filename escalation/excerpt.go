package escalation

import (
	"cmp"
	"regexp"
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
	// detailRoom is the part of an excerpt that exceptions and the names of tests leave for what explains them.
	detailRoom = 500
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
	rankException rank = iota // an exception, with its message
	rankTest                  // the name of a failed test
	rankCause                 // either of those, a value, an error
	rankDetail                // what follows one
	rankAside                 // a diagnostic or a log line that is no error
	ranks
)

var (
	// exception matches a line such as "E  KeyError: 'sku'", "Caused by: a.b.Refused: no" or "panic: no".
	exception = regexp.MustCompile(`^\W*(E +|Caused by: |Uncaught )?(([\w.:$]*(Error|Exception)( \[\w+\])?|panic)(:|$)|(\w+\.)+[A-Z]\w+: )`)
	// skipped matches the ways in which runners mark a test that did not run.
	skipped = regexp.MustCompile(`(\.\.\. |○ )(skipped|ignored)\b|\bSKIP(PED)?\b`)
)

// The patterns are dear, so these spare most lines them.

func isException(line string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(line, "Caused by: "), ": ")
	likely := strings.Contains(name, "Error") || strings.Contains(name, "Exception") || strings.HasSuffix(name, "panic") ||
		name != line && strings.Contains(name, ".") && strings.ToLower(name) != name
	return likely && exception.MatchString(line)
}

func isSkipped(line string) bool {
	return (strings.Contains(line, "skipped") || strings.Contains(line, "ignored") || strings.Contains(line, "SKIP")) && skipped.MatchString(line)
}

// excerpt keeps the lines of an output that are worth showing.
type excerpt struct {
	count   int
	first   [ranks][]numbered
	latest  []numbered // the last causes, which follow the causes in first
	last    []numbered // the last lines
	ending  []numbered // fewer of those, without skipped tests
	details int        // how many more lines explain the last cause
}

type numbered struct {
	n    int
	text string
}

func (e *excerpt) add(l logline.Line) {
	e.count++
	line := numbered{e.count, shorten(l.Text, maxExcerptLine)}
	e.last = push(e.last, line, maxTailLines)

	if !l.Verdict && isSkipped(line.text) {
		e.details = 0
		return
	}
	e.ending = push(e.ending, line, shortOutput)
	switch {
	case l.Verdict:
		e.pick(rankTest, line)
	case l.Kind >= logline.Plain && !l.Warning && isException(line.text):
		e.pick(rankException, numbered{line.n, strings.TrimSpace(line.text)})
	}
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

// relevant returns the lines that matter. Of an output that stalled, or that
// names no cause, the end matters most. Exceptions and the names of failed tests
// get room first. If there is an exception they also stand first; all else is in its order.
func (e *excerpt) relevant(stalled bool) string {
	causes, exceptions := e.first[rankCause], e.first[rankException]
	room := maxExcerpt
	if stalled || len(causes)+len(exceptions) == 0 || e.count <= shortOutput {
		return join(fit(&room, slices.Concat(e.ending, causes, e.first[rankAside]), nil))
	}
	room -= detailRoom
	names := fit(&room, alternate(exceptions, e.first[rankTest]), nil)
	room += detailRoom
	// The first causes are often the root of the rest, and the last is what ended the command.
	half := len(causes) / 2
	rest := fit(&room, slices.Concat(causes[:min(half, endLines)], e.latest, causes[max(half, len(causes)-endLines):],
		causes, e.first[rankDetail], e.ending[max(0, len(e.ending)-endLines):], e.first[rankAside]), names)
	if len(exceptions) == 0 {
		return join(inOrder(append(names, rest...)))
	}
	return join(append(names, rest...))
}

// fit returns, in their order, as many of the wanted lines as there is room for, but none that is shown already.
func fit(room *int, wanted, shown []numbered) (lines []numbered) {
	for _, line := range wanted {
		same := func(other numbered) bool { return other.n == line.n }
		if size := len(line.text) + len("\n…\n"); size <= *room && !slices.ContainsFunc(lines, same) && !slices.ContainsFunc(shown, same) {
			lines = append(lines, line)
			*room -= size
		}
	}
	return inOrder(lines)
}

// alternate takes from two lists in turn, so that neither crowds out the other.
func alternate(a, b []numbered) (both []numbered) {
	for i := range max(len(a), len(b)) {
		both = slices.Concat(both, a[min(i, len(a)):min(i+1, len(a))], b[min(i, len(b)):min(i+1, len(b))])
	}
	return both
}

func inOrder(lines []numbered) []numbered {
	slices.SortFunc(lines, func(a, b numbered) int { return cmp.Compare(a.n, b.n) })
	return lines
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
