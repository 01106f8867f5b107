package tui

import (
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

// What the board remembers: so many steps, so many lines of each, so many bytes of a line.
const (
	mostSteps, mostLines = 128, 400
	maxLine              = 2000
)

// line is one line of a step's output. It is safe to show.
type line struct {
	at   time.Time
	text string
	tone display.Tone
	// brief is cut to one row, where another is wrapped.
	brief bool
}

// rows returns the line's rows, the last first.
func (l line) rows(d *display.Context, width int) []string {
	if l.brief {
		return []string{d.Paint(l.tone, d.Fit(l.text, width))}
	}
	rows := display.Wrap(l.text, width)
	for i, row := range rows {
		rows[i] = d.Paint(l.tone, d.Fit(row, width))
	}
	slices.Reverse(rows)
	return rows
}

func linesOf(at time.Time, s string, tone display.Tone) (lines []line) {
	texts := display.Lines(s)
	for _, t := range texts[max(0, len(texts)-mostLines):] {
		lines = append(lines, line{at: at, text: strings.Clone(text.Head(t, maxLine)), tone: tone})
	}
	return lines
}

// outputs contains what steps have been heard to say, and the log of the step that is shown.
type outputs struct {
	heard map[stepKey][]line
	// order has the keys, the oldest first.
	order []stepKey
	// wanted is the last log asked for.
	wanted logVersion
	log    logTail
}

func (o *outputs) add(key stepKey, lines ...line) {
	if o.heard == nil {
		o.heard = map[stepKey][]line{}
	}
	o.order = append(slices.DeleteFunc(o.order, func(k stepKey) bool { return k == key }), key)
	if len(o.order) > mostSteps {
		delete(o.heard, o.order[0])
		o.order = o.order[1:]
	}
	lines = append(o.heard[key], lines...)
	slices.SortStableFunc(lines, func(a, b line) int { return a.at.Compare(b.at) }) // Events come by another way.
	o.heard[key] = lastLines(lines)
}

func lastLines(lines []line) []line { return lines[max(0, len(lines)-mostLines):] }

// begin marks the start of an agent's job.
func (o *outputs) begin(e factory.Event) {
	o.add(stepKey{e.Pipeline, e.Step}, line{e.Time, text.Line(e.Message), display.Accent, true})
}

func (o *outputs) hear(out factory.Output) {
	if lines := outputLines(out); len(lines) > 0 {
		o.add(stepKey{out.Pipeline, out.Step}, lines...)
	}
}

func outputLines(out factory.Output) []line {
	brief := func(s string, tone display.Tone) []line {
		return []line{{out.Time, s + text.Line(text.Head(out.Text, maxLine)), tone, true}}
	}
	switch out.Kind {
	case agents.Text:
		return linesOf(out.Time, out.Text, display.Plain)
	case agents.Thinking:
		return linesOf(out.Time, out.Text, display.Faint)
	case agents.Error:
		return linesOf(out.Time, out.Text, display.Bad)
	case agents.ToolCall:
		return brief(text.Line(out.Tool)+" ", display.Active)
	case agents.ToolResult:
		if out.Failed {
			return brief("  ", display.Warning)
		}
		return brief("  ", display.Faint)
	default:
		return nil
	}
}

// logVersion changes when a step's log is worth reading again.
type logVersion struct {
	stepKey
	state    beads.BeadState
	attempts int
	// age grows each time that the step's running time has doubled, since output
	// that came while the board was joining may have been neither read nor heard.
	age int
}

// logTail is the end of a step's log, as it was at a moment.
type logTail struct {
	logVersion
	at    time.Time
	lines []line
}

// readLog returns nil if the log has been asked for already.
func (o *outputs) readLog(ctx context.Context, f *factory.Factory, pipeline string, step factory.Bead) tea.Cmd {
	version := logVersion{stepKey{pipeline, step.Step}, step.State, step.Attempts, 0}
	if step.State == beads.Running {
		version.age = bits.Len(uint(max(0, time.Since(step.Started)/time.Second)))
	}
	if version == o.wanted || step.Attempts == 0 {
		return nil
	}
	o.wanted = version
	return func() tea.Msg {
		var lines []line
		attempt := 1
		err := f.Activity(ctx, factory.LogFilter{Pipeline: pipeline, Step: step.Step}, func(out factory.Output) {
			if out.Attempt != attempt {
				attempt = out.Attempt
				lines = append(lines, line{text: fmt.Sprint("attempt ", attempt), tone: display.Accent, brief: true})
			}
			lines = lastLines(append(lines, outputLines(out)...))
		})
		if err != nil {
			return logTail{logVersion: version, lines: linesOf(time.Time{}, err.Error(), display.Bad)}
		}
		return logTail{version, time.Now(), lines}
	}
}

func (o *outputs) takeLog(log logTail) {
	if log.logVersion == o.wanted {
		o.log = log
	}
}

// lines returns a step's log and what has been heard since.
func (o *outputs) lines(key stepKey) []line {
	heard := o.heard[key]
	if o.log.stepKey != key {
		return heard
	}
	since, _ := slices.BinarySearchFunc(heard, o.log.at, func(l line, at time.Time) int { return l.at.Compare(at) })
	return slices.Concat(o.log.lines, heard[since:])
}
