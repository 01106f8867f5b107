// Package transcript prints what run and resume show, one parseable line each:
//
//	<ISO time> <LEVEL> <CAT> [<tag>][<unit>] <content>
//
// The unit names the pipeline when there are several, and a fan-out's unit.
package transcript

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

// Options configure a Transcript.
type Options struct {
	Display *display.Context
	// Command is how to call the factory, for hints.
	Command string
	// Quiet shows only errors, and Debug everything.
	Quiet, Debug bool
	// Summarise, if set, has a model sum up a block that is condensed.
	Summarise func(block string) (string, error)
}

// Transcript writes the lines for a set of pipelines. It is safe for concurrent
// use. A failed write is dropped: the work must not depend on anyone reading.
type Transcript struct {
	Options

	mu  sync.Mutex
	out io.Writer
	// pending contains the lines of one call, which are written together.
	pending   []byte
	pipelines map[string]*pipeline
}

// pipeline is what the transcript remembers of a pipeline.
type pipeline struct {
	id, label      string
	started, ended bool
	// open contains the steps that have had a banner and no close.
	open map[string]*step
	// speaking counts the open steps whose agents are running.
	speaking int
}

type step struct {
	id, unit string
	opened   time.Time
	// byAgent is set if an agent does its work, and speaking while that runs.
	byAgent, speaking bool
	// stream is the block that a script is printing, or nil.
	stream *block
}

// New returns a transcript.
func New(out io.Writer, pipelines []factory.Pipeline, opts Options) *Transcript {
	t := &Transcript{Options: opts, out: out, pipelines: map[string]*pipeline{}}
	named := map[[2]string]int{}
	for _, p := range pipelines {
		named[[2]string{p.Name, p.Task}]++
	}
	for _, p := range pipelines {
		label := p.Name
		if p.Task != "" {
			label += ":" + p.Task
		}
		if named[[2]string{p.Name, p.Task}] > 1 {
			label += ":" + p.ID
		}
		t.pipeline(p.ID).label = label
	}
	return t
}

func (t *Transcript) pipeline(id string) *pipeline {
	if t.pipelines[id] == nil {
		t.pipelines[id] = &pipeline{id: id, label: id, open: map[string]*step{}}
	}
	return t.pipelines[id]
}

// begin locks the transcript, and returns the function that writes and unlocks.
func (t *Transcript) begin() (end func()) {
	t.mu.Lock()
	return func() {
		defer t.mu.Unlock()
		t.flush()
	}
}

func (t *Transcript) flush() {
	if len(t.pending) > 0 {
		_, _ = t.out.Write(t.pending)
		t.pending = t.pending[:0]
	}
}

type level struct {
	name string
	tone display.Tone
}

var (
	info      = level{"INFO", display.Faint}
	success   = level{"SUCCESS", display.Good}
	warn      = level{"WARN", display.Warning}
	failure   = level{"ERROR", display.Bad}
	milestone = level{"MILESTONE", display.Accent}
)

// The categories: the workflow's lines, and what agents produce.
const (
	meta = "META"
	cont = "CONT"
)

// head is all of a line but its content.
type head struct {
	at            time.Time
	level         level
	category, tag string
	// unit is "", or in brackets.
	unit string
}

var unbracket = strings.NewReplacer("[", "(", "]", ")")

// head starts a META line about a pipeline, or about a unit of it.
func (t *Transcript) head(at time.Time, p *pipeline, unit string) head {
	h := head{at: at, category: meta}
	if unit != "" {
		h.unit = "[" + unbracket.Replace(text.Line(p.label+"/"+unit)) + "]"
	} else if len(t.pipelines) > 1 {
		h.unit = "[" + unbracket.Replace(text.Line(p.label)) + "]"
	}
	return h
}

func (h head) as(level level, tag string) head {
	h.level, h.tag = level, tag
	return h
}

func (t *Transcript) stamp(h head) string {
	if t.Display.Mode() == display.Compact {
		return h.at.Local().Format(time.RFC3339)
	}
	return h.at.Local().Format("2006-01-02T15:04:05.000Z07:00")
}

// room returns how many columns the content has beside its head.
func (t *Transcript) room(h head) int {
	return t.Display.Width() - display.Cells(fmt.Sprintf("%s %s %s [%s]%s ", t.stamp(h), h.level.name, h.category, h.tag, h.unit))
}

// say prints anyone's text as one line.
func (t *Transcript) say(h head, content string) { t.line(h, text.Line(content)) }

// line prints content that is known to be one printable line.
func (t *Transcript) line(h head, content string) {
	if t.Quiet && h.level != failure {
		return
	}
	tone, paint := h.level.tone, t.Display.Paint
	if h.level == info && h.tag != "thinking" && h.tag != "tool-result" && h.tag != "content-end" {
		tone = display.Plain
	}
	t.pending = fmt.Appendf(t.pending, "%s %s %s%s %s\n", paint(display.Faint, t.stamp(h)), paint(h.level.tone, h.level.name),
		paint(display.Faint, h.category+" ["+h.tag+"]"), paint(display.Active, h.unit), paint(tone, content))
}

// banner is say, with a rule to the edge of a wide display.
func (t *Transcript) banner(h head, content string) {
	content = text.Line(content)
	if rest := t.room(h) - display.Cells(content) - 2; rest > 2 && t.Display.Mode() == display.Wide {
		content += " " + strings.Repeat(t.Display.Rule, rest)
	}
	t.line(h, content)
}
