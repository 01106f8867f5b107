// Package transcript prints what run and resume show, one parseable line each:
//
//	<ISO time> <LEVEL> META [<tag>][<pipeline>] <content>
//
// The pipeline is named only when there are several.
package transcript

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	timeLayout = "2006-01-02T15:04:05.000Z07:00"
	// maxContent bounds a step's own text on a line. The logs have all of it.
	maxContent = 400
)

// style is a line's level and tag.
type style struct{ level, tag string }

var (
	asking = style{"WARN", "ask"}

	// styles has the events that are shown.
	styles = map[beads.EventType]style{
		beads.PipelineStarted:  {"INFO", "run-start"},
		beads.PipelineReloaded: {"INFO", "worker"},
		beads.PipelinePaused:   {"WARN", "waiting"},
		beads.PipelineResumed:  {"INFO", "worker"},
		beads.PipelineAborted:  {"ERROR", "failure"},
		beads.AttemptStarted:   {"MILESTONE", "phase"},
		beads.AttemptContinued: {"INFO", "phase"},
		beads.AttemptIterated:  {"INFO", "worker"},
		beads.AttemptRefused:   {"ERROR", "failure"},
		beads.StepReworked:     {"WARN", "failure"},
		beads.FixRecalled:      {"INFO", "worker"},
		beads.StepSplit:        {"INFO", "worker"},
		beads.StepWaiting:      {"INFO", "waiting"},
		beads.AgentHeld:        {"WARN", "waiting"},
		beads.AgentReleased:    {"INFO", "worker"},
		beads.BudgetGranted:    {"INFO", "worker"},
		beads.AttemptFailed:    {"ERROR", "failure"},
		beads.AttemptCancelled: {"WARN", "phase-close"},
		beads.StepDone:         {"SUCCESS", "phase-close"},
		beads.StepSkipped:      {"INFO", "phase-close"},
		beads.StepFailed:       {"WARN", "phase-close"},
		beads.ApprovalAsked:    asking,
		beads.AskAnswered:      {"INFO", "ask"},
		beads.LadderRetry:      {"INFO", "waiting"},
		beads.LadderAsk:        asking,
		beads.LadderHandoff:    {"INFO", "artifact"},
	}
)

// Transcript writes the lines for a set of pipelines. A failed write is
// dropped: the work must not depend on anyone reading.
type Transcript struct {
	out io.Writer
	// labels name the pipelines, by id.
	labels  map[string]string
	command string
}

// New returns a transcript. Command is how to call the factory, for its hints.
func New(out io.Writer, pipelines []factory.Pipeline, command string) *Transcript {
	t := &Transcript{out: out, labels: map[string]string{}, command: command}
	if len(pipelines) == 1 {
		return t
	}
	named := map[string]int{}
	for _, p := range pipelines {
		named[p.Name]++
	}
	for _, p := range pipelines {
		label := strings.NewReplacer("[", "(", "]", ")").Replace(text.Line(p.Name))
		if named[p.Name] > 1 {
			label += " " + p.ID
		}
		t.labels[p.ID] = "[" + label + "]"
	}
	return t
}

func (t *Transcript) line(at time.Time, s style, pipeline, content string) {
	fmt.Fprintf(t.out, "%s %s META [%s]%s %s\n", at.Local().Format(timeLayout), s.level, s.tag, t.labels[pipeline], text.Line(content))
}

// Event prints an event, unless it is mere bookkeeping.
func (t *Transcript) Event(e factory.Event) {
	s, shown := styles[e.Type]
	if !shown {
		return
	}
	content := text.Head(e.Message, maxContent)
	switch e.Type {
	case beads.PipelineStarted:
		content = fmt.Sprintf("pipeline %s: %s", e.Pipeline, content)
	case beads.PipelineReloaded:
		content = "reloaded " + content
	case beads.ApprovalAsked, beads.LadderAsk:
		content += fmt.Sprintf(" -> %s answer %s ACTION", t.command, e.Ask)
	default:
	}
	if e.Step != "" {
		content = e.Step + ": " + content
	}
	t.line(e.Time, s, e.Pipeline, content)
}

// Waiting prints open Asks, and how to answer them.
func (t *Transcript) Waiting(now time.Time, asks []factory.Ask) {
	for _, ask := range asks {
		t.line(now, asking, ask.Pipeline, fmt.Sprintf("%s waits for you: %s -> %s answer %s ACTION (%s)",
			ask.Step, text.Head(ask.Text, maxContent), t.command, ask.ID, text.List(ask.Actions)))
	}
}

// End prints where each pipeline stands, and what to type next.
func (t *Transcript) End(now time.Time, pipelines []factory.Pipeline, asks []factory.Ask) {
	t.Waiting(now, asks)
	for _, p := range pipelines {
		elapsed := fmt.Sprintf("elapsed=%.1fs", p.Ended.Sub(p.Started).Seconds())
		var restarts string
		if n := p.Counts.MCPRestarts; n > 0 {
			restarts = fmt.Sprint(" mcp_restarts: ", n)
		}
		switch p.State {
		case beads.PipelineIsCompleted:
			t.line(now, style{"SUCCESS", "run-end"}, p.ID, "phase=complete "+elapsed+" exit=completed"+restarts)
		case beads.PipelineIsAborted:
			t.line(now, style{"ERROR", "run-end"}, p.ID, "phase=failed "+elapsed+" exit=failed"+restarts)
		default:
			t.line(now, style{"WARN", "run-end"}, p.ID, fmt.Sprintf("phase=%s elapsed=%.1fs exit=exited%s -> then %s resume %s",
				standsAt(p), now.Sub(p.Started).Seconds(), restarts, t.command, p.ID))
		}
	}
}

// standsAt returns the step that holds a pipeline up.
func standsAt(p factory.Pipeline) string {
	for _, state := range []beads.BeadState{beads.Paused, beads.Waiting, beads.Running, beads.Pending} {
		for _, b := range p.Beads {
			if b.State == state {
				return b.Step
			}
		}
	}
	return "complete"
}
