package escalation

import (
	"slices"
	"strings"
)

// Bounds on a Failure's texts, which go into the journal and into prompts.
const (
	maxHeadline    = 4000
	maxExcerptLine = 300
	maxTailLines   = 40
	maxAlarms      = 8
	lastLines      = 6
)

var alarmWords = []string{"error", "fail", "panic", "fatal", "exception", "not ok"}

// excerpt keeps the lines of an output that are worth showing.
type excerpt struct {
	count  int
	alarms []numbered // the first lines that speak of an error
	last   []numbered
}

type numbered struct {
	n    int
	text string
}

func (e *excerpt) add(text string) {
	e.count++
	line := numbered{e.count, shorten(text, maxExcerptLine)}
	if len(e.alarms) < maxAlarms && isAlarm(text) {
		e.alarms = append(e.alarms, line)
	}
	if len(e.last) == maxTailLines {
		e.last = e.last[1:]
	}
	e.last = append(e.last, line)
}

func isAlarm(line string) bool {
	line = strings.ToLower(line)
	return slices.ContainsFunc(alarmWords, func(w string) bool { return strings.Contains(line, w) })
}

// telling returns the first lines that speak of an error, then the last few.
func (e *excerpt) telling() string {
	end := e.last[max(0, len(e.last)-lastLines):]
	earlier := slices.DeleteFunc(slices.Clone(e.alarms), func(l numbered) bool { return l.n >= end[0].n })
	return join(append(earlier, end...))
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
