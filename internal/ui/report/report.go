// Package report writes the factory's report for people, as text or Markdown.
// What needs the operator comes first, and the commands to type come last.
package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/meter"
)

// Options say how a report is written.
type Options struct {
	Markdown bool
	// All lifts the bound on the length of each list.
	All bool
	// Command is how the factory is called, and Zone is the time zone of the times shown.
	Command string
	Zone    *time.Location
}

// The most that a section shows, unless all is asked for.
const (
	mostRows    = 20
	mostEntries = 8
	mostNamed   = 5
	mostLines   = 5
	widestLine  = 160
	widestCell  = 80
)

type writer struct {
	factory.Report
	opts   Options
	page   page
	blocks []string
}

// Render returns the whole report.
func Render(r factory.Report, opts Options) string {
	w := &writer{Report: r, opts: opts, page: plain{}}
	if opts.Markdown {
		w.page = markdown{}
	}
	w.summary()
	w.doubted()
	w.asks()
	w.unfinished()
	w.finished()
	w.branches()
	w.causes()
	w.steps()
	if commands := Next(r, opts); len(commands) > 0 {
		w.add(w.page.heading("Next"), w.page.commands(commands))
	}
	return strings.Join(w.blocks, "\n\n") + "\n"
}

func (w *writer) add(blocks ...string) { w.blocks = append(w.blocks, blocks...) }

func (w *writer) clock(t time.Time) string { return t.In(w.opts.Zone).Format("2006-01-02 15:04") }

func (w *writer) summary() {
	title := "Factory report, " + w.clock(w.Time)
	if !w.Since.IsZero() {
		title += " (since " + w.clock(w.Since) + ")"
	}
	w.add(w.page.title(title))

	total := len(w.Finished) + len(w.Unfinished)
	switch {
	case total == 0 && w.Since.IsZero():
		w.add(w.page.sentences("No pipelines yet."))
		return
	case total == 0:
		w.add(w.page.sentences("Nothing has happened in that time, and nothing waits."))
		return
	}
	lines := []string{text.Count(total, "pipeline") + ": " + tally(w.Finished, w.Unfinished) + "."}
	if n, groups := len(w.Asks), len(factory.GroupAsks(w.Asks)); n == 0 {
		lines = append(lines, "Nothing waits for an answer.")
	} else if groups < n {
		lines = append(lines, fmt.Sprintf("%d Asks are open, and %s will do.", n, text.Count(groups, "answer")))
	} else {
		lines = append(lines, text.Count(n, "Ask")+" to answer.")
	}
	lines = append(lines, w.spending())
	if w.SavedAttempts > 0 {
		saved := "Same-error detection saved " + text.Count(w.SavedAttempts, "attempt")
		if w.SavedUSD >= 0.01 {
			saved += fmt.Sprintf(", about $%.2f", w.SavedUSD)
		}
		lines = append(lines, saved+".")
	}
	if w.Stronger.Steps > 0 {
		lines = append(lines, promotions(w.Stronger))
	}
	w.add(w.page.sentences(lines...))
}

func promotions(s factory.Promotions) string {
	line := fmt.Sprintf("Stronger agents took over %s and saved %s", text.Count(s.Steps, "step"), text.Count(s.SavedAsks, "Ask"))
	if s.Usage == (meter.Usage{}) {
		return line + "; they reported no usage."
	}
	return line + ". Their cost: " + text.Cost(s.Usage) + "."
}

func tally(lists ...[]factory.Standing) string {
	counts := map[beads.PipelineState]int{}
	for _, list := range lists {
		for _, p := range list {
			counts[p.State]++
		}
	}
	var parts []string
	for _, state := range []beads.PipelineState{
		beads.PipelineIsCompleted, beads.PipelineIsAborted, beads.PipelineIsPaused, beads.PipelineIsInterrupted, beads.PipelineIsRunning,
	} {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprint(counts[state], " ", state))
		}
	}
	return text.List(parts)
}

func (w *writer) spending() string {
	line := text.Count(w.Attempts, "attempt")
	failed, recovered := 0, 0
	for _, c := range w.Causes {
		failed, recovered = failed+c.Count, recovered+c.Recovered
	}
	if failed > 0 {
		line += fmt.Sprintf("; %s, %d of them recovered from", text.Count(failed, "failure"), recovered)
	}
	if w.Usage == (meter.Usage{}) {
		return line + ". No usage was reported."
	}
	return fmt.Sprintf("%s. Cost %s, with %s tokens in and %s out.", line, text.Cost(w.Usage), rounded(w.Usage.InputTokens), rounded(w.Usage.OutputTokens))
}

// rounded returns a count to read at a glance.
func rounded(n int64) string {
	switch {
	case n >= 1e6:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1e4:
		return fmt.Sprintf("%dk", n/1e3)
	default:
		return fmt.Sprint(n)
	}
}

// section writes a heading and, through show, as many items as are allowed. With none it writes nothing.
func section[T any](w *writer, heading string, items []T, most int, show func([]T)) {
	if len(items) == 0 {
		return
	}
	w.add(w.page.heading(heading))
	shown := first(items, most, w.opts)
	show(shown)
	if left := len(items) - len(shown); left > 0 {
		w.add(w.page.sentences(fmt.Sprintf("And %d more; --all lists them.", left)))
	}
}

func first[T any](items []T, most int, opts Options) []T {
	if opts.All {
		return items
	}
	return items[:min(len(items), most)]
}

// table is a section of rows. It leaves out the columns that say nothing.
func table[T any](w *writer, heading string, items []T, header []string, row func(T) []string) {
	section(w, heading, items, mostRows, func(shown []T) {
		full := append([][]string{header}, each(shown, row)...)
		rows := make([][]string, len(full))
		for column := range header {
			cells := each(full, func(row []string) string { return row[column] })
			if strings.Trim(strings.Join(cells[1:], ""), "-") == "" {
				continue
			}
			for i, cell := range cells {
				rows[i] = append(rows[i], cell)
			}
		}
		w.add(w.page.table(rows))
	})
}

// excerpt returns the start of an error.
func excerpt(s string) string {
	lines := strings.Split(strings.TrimSpace(s), "\n")
	if len(lines) > mostLines {
		lines = append(lines[:mostLines-1], "…")
	}
	return strings.Join(each(lines, func(line string) string { return text.Head(line, widestLine) }), "\n")
}

// some lists the first few names, and counts the others.
func (w *writer) some(names []string) string {
	shown := first(names, mostNamed, w.opts)
	if left := len(names) - len(shown); left > 0 {
		return fmt.Sprintf("%s and %d more", text.List(shown), left)
	}
	return text.List(shown)
}
