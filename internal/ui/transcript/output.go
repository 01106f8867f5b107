package transcript

import (
	"fmt"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

// leastRoom is the narrowest column that is worth wrapping text into.
const leastRoom = 50

// Output prints what a step has said. A run step's is shown only for debugging.
func (t *Transcript) Output(o factory.Output) {
	defer t.begin()()
	p := t.pipeline(o.Pipeline)
	s := p.open[o.Step]
	if s == nil || p.ended || !s.byAgent && !t.Debug || t.Quiet && o.Kind != agents.Error {
		return
	}
	b := &block{contentWriter: t.contentWriter(o.Time, p, s, info)}
	switch o.Kind {
	case agents.Text:
		t.content(b, s, o)
	case agents.Thinking:
		b.tag = "thinking"
		b.whole(o)
	case agents.Error:
		b.level, b.tag = failure, "error"
		b.whole(o)
	case agents.ToolCall:
		b.tag, o.Text = "tool", o.Tool+" "+o.Text
		b.excerpt(o)
	case agents.ToolResult:
		b.tag = "tool-result"
		if o.Failed {
			b.level = warn
		}
		b.excerpt(o)
	case agents.Usage:
		if t.Debug {
			t.say(t.head(o.Time, p, s.unit).as(info, "worker"), o.Step+": "+usage(o.Usage, true))
		}
	}
}

func (t *Transcript) content(b *block, s *step, o factory.Output) {
	if o.Partial {
		if s.stream == nil {
			s.stream = b
		}
		s.stream.contentWriter = b.contentWriter
		s.stream.add(o)
	} else if lines := display.Lines(o.Text); len(lines) == 1 && o.Omitted == 0 && display.Cells(lines[0]) <= b.measure("content") {
		b.speak("content", lines[0])
	} else {
		b.whole(o)
	}
}

func (s *step) endStream(at time.Time) {
	if s.stream != nil {
		s.stream.at = at
		s.stream.end()
		s.stream = nil
	}
}

// contentWriter prints the CONT lines of one step.
type contentWriter struct {
	*Transcript
	head
	// speaker names the step where it could be another's line.
	speaker string
	// logs is the command that shows the whole text.
	logs string
}

func (t *Transcript) contentWriter(at time.Time, p *pipeline, s *step, level level) contentWriter {
	v := contentWriter{Transcript: t, head: t.head(at, p, s.unit), logs: fmt.Sprintf("%s logs %s %s", t.Command, p.id, text.ShellWord(s.id))}
	v.level, v.category = level, cont
	if s.unit == "" && (p.speaking > 1 || !s.byAgent) {
		v.speaker = text.Line(s.id) + ": "
	}
	return v
}

func (v contentWriter) speak(tag, line string) { v.line(v.as(v.level, tag), v.speaker+line) }

// measure returns how many cells of text a line takes. Where the head leaves
// too little of the row, the line gets two more rows, and the terminal folds it.
func (v contentWriter) measure(tag string) int {
	room := v.room(v.as(v.level, tag)) - display.Cells(v.speaker)
	if room < leastRoom {
		return max(leastRoom, room+2*v.Display.Width())
	}
	return room
}
