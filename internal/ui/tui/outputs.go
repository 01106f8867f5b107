package tui

import (
	"cmp"
	"context"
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

// What the board remembers: so many steps, so many lines of each, so many bytes of a line and of a log.
const (
	mostSteps, mostLines = 128, 400
	maxLine, maxLog      = 2000, 64 << 10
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
	heard map[stepKey]*stepOutput
	// order has the keys, the oldest first.
	order []stepKey
	// wanted is the last log asked for.
	wanted logVersion
	log    logTail
}

type stepOutput struct {
	lines []line
	// spoke is set once any of them is the step's own, and eventful once one tells more than text would.
	spoke, eventful bool
}

func (o *outputs) add(key stepKey, lines ...line) *stepOutput {
	if o.heard == nil {
		o.heard = map[stepKey]*stepOutput{}
	}
	h := o.heard[key]
	if h == nil {
		h = &stepOutput{}
		o.heard[key] = h
	}
	o.order = append(slices.DeleteFunc(o.order, func(k stepKey) bool { return k == key }), key)
	if len(o.order) > mostSteps {
		delete(o.heard, o.order[0])
		o.order = o.order[1:]
	}
	h.lines = append(h.lines, lines...)
	slices.SortStableFunc(h.lines, func(a, b line) int { return a.at.Compare(b.at) }) // Events come by another way.
	h.lines = slices.Delete(h.lines, 0, max(0, len(h.lines)-mostLines))
	return h
}

// begin marks the start of an agent's job.
func (o *outputs) begin(e factory.Event) {
	o.add(stepKey{e.Pipeline, e.Step}, line{e.Time, text.Line(e.Message), display.Accent, true})
}

func (o *outputs) hear(out factory.Output) {
	brief := func(s string, tone display.Tone) []line {
		return []line{{out.Time, s + text.Line(text.Head(out.Text, maxLine)), tone, true}}
	}
	var lines []line
	switch out.Kind {
	case agents.Text:
		lines = linesOf(out.Time, out.Text, display.Plain)
	case agents.Thinking:
		lines = linesOf(out.Time, out.Text, display.Faint)
	case agents.Error:
		lines = linesOf(out.Time, out.Text, display.Bad)
	case agents.ToolCall:
		lines = brief(text.Line(out.Tool)+" ", display.Active)
	case agents.ToolResult:
		lines = brief("  ", display.Faint)
		if out.Failed {
			lines[0].tone = display.Warning
		}
	default:
		return
	}
	h := o.add(stepKey{out.Pipeline, out.Step}, lines...)
	h.spoke, h.eventful = true, h.eventful || out.Kind != agents.Text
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
		tail := &text.Tail{Limit: maxLog}
		if err := f.Logs(ctx, tail, factory.LogFilter{Pipeline: pipeline, Step: step.Step}); err != nil {
			return logTail{logVersion: version, lines: linesOf(time.Time{}, err.Error(), display.Bad)}
		}
		return logTail{version, time.Now(), linesOf(time.Time{}, tail.String(), display.Plain)}
	}
}

func (o *outputs) takeLog(log logTail) {
	if log.logVersion == o.wanted {
		o.log = log
	}
}

// lines returns a step's log and what has been heard since. An agent's events
// take the place of its log, which is then its raw stream.
func (o *outputs) lines(key stepKey) []line {
	h := cmp.Or(o.heard[key], &stepOutput{})
	raw := func(l line) bool { return strings.HasPrefix(l.text, `{"`) }
	if o.log.stepKey != key || h.eventful || h.spoke && slices.ContainsFunc(o.log.lines, raw) {
		return h.lines
	}
	since, _ := slices.BinarySearchFunc(h.lines, o.log.at, func(l line, at time.Time) int { return l.at.Compare(at) })
	return slices.Concat(o.log.lines, h.lines[since:])
}
