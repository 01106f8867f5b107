package transcript

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/operator/describe"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

const (
	// maxMessage bounds the cells of a step's own text in a META line. The logs have all of it.
	maxMessage = 400
	// mostNamed is how many of its files a step's close names.
	mostNamed = 3
)

// plainly contains the events that are shown as their message alone.
var plainly = map[beads.EventType]struct {
	level level
	tag   string
}{
	beads.PipelinePaused:     {warn, "waiting"},
	beads.PipelineResumed:    {info, "worker"},
	beads.PipelineReopened:   {info, "worker"},
	beads.PipelineSettled:    {info, "worker"},
	beads.AttemptInterrupted: {warn, "worker"},
	beads.PipelineAborted:    {failure, "failure"},
	beads.AttemptContinued:   {info, "worker"},
	beads.AttemptIterated:    {info, "worker"},
	beads.AttemptRefused:     {failure, "failure"},
	beads.AttemptFailed:      {failure, "failure"},
	beads.FixRecalled:        {info, "worker"},
	beads.StepSplit:          {info, "worker"},
	beads.StepWaiting:        {info, "waiting"},
	beads.AgentHeld:          {warn, "waiting"},
	beads.AgentReleased:      {info, "worker"},
	beads.BudgetGranted:      {info, "worker"},
	beads.AskAnswered:        {info, "ask"},
	beads.LadderRetry:        {info, "waiting"},
	beads.LadderHandoff:      {info, "artifact"},
}

// Event prints an event from [factory.Factory.Follow]. Mere bookkeeping is shown only for debugging.
func (t *Transcript) Event(e factory.Event) {
	defer t.begin()()
	p := t.pipeline(e.Pipeline)
	e.Bead = cmp.Or(e.Bead, &factory.Bead{Step: e.Step})
	h := t.head(e.Time, p, e.Bead.Unit)
	if !p.started && e.Type != beads.PipelineStarted {
		t.say(t.head(e.Time, p, "").as(info, "run-start"), fmt.Sprintf("pipeline %s: %s, resumed", p.id, p.label))
	}
	p.started, p.ended = true, p.ended && e.Type != beads.PipelineReopened
	if s := p.open[e.Step]; s != nil {
		s.endStream(e.Time)
		p.setSpeaking(s, e.Type == beads.AttemptContinued)
	}

	for warning := range strings.Lines(e.Warnings) {
		t.say(h.as(warn, "worker"), e.Step+": warning: "+strings.TrimSpace(warning))
	}
	message := t.brief(e.Message)
	if e.Step != "" {
		message = e.Step + ": " + message
	}
	hint := fmt.Sprintf(" -> %s answer %s ACTION", t.Command, e.Ask)
	switch e.Type {
	case beads.PipelineStarted:
		t.say(h.as(info, "run-start"), fmt.Sprintf("pipeline %s: %s", e.Pipeline, message))
	case beads.PipelineCompleted:
		if message != "completed" {
			t.say(h.as(warn, "failure"), message)
		} else if t.Debug {
			t.say(h.as(info, "worker"), fmt.Sprintf("%s (%s)", message, e.Type))
		}
	case beads.PipelineReloaded:
		t.say(h.as(info, "worker"), "reloaded "+message)
	case beads.WhenPassed:
		if strings.HasPrefix(e.Message, describe.RedStart) {
			t.say(h.as(warn, "failure"), t.brief(e.Message))
		} else if t.Debug {
			t.say(h.as(info, "worker"), fmt.Sprintf("%s (%s)", message, e.Type))
		}
	case beads.AttemptStarted:
		p.setSpeaking(t.open(h, p, e, e.Message), true)
	case beads.ApprovalAsked:
		t.open(h, p, e, "approval")
		t.say(h.as(warn, "ask"), message+hint)
	case beads.LadderAsk:
		t.say(h.as(warn, "ask"), message+hint)
	case beads.StepDone:
		t.done(h, p, e)
	case beads.StepReworked:
		t.close(h.as(warn, "phase-close"), p, e, t.brief(e.Message), "rejected")
	case beads.StepSkipped:
		t.close(h.as(info, "phase-close"), p, e, t.brief(e.Message), "skipped")
	case beads.StepFailed:
		t.close(h.as(warn, "phase-close"), p, e, t.brief(e.Message), "failed")
	case beads.AttemptCancelled:
		t.close(h.as(warn, "phase-close"), p, e, e.Message, "cancelled")
	default:
		if style, shown := plainly[e.Type]; shown {
			t.say(h.as(style.level, style.tag), message)
		} else if t.Debug {
			t.say(h.as(info, "worker"), fmt.Sprintf("%s (%s)", message, e.Type))
		}
		if p.open[e.Step] == nil && e.Type == beads.AttemptContinued { // It began before this command did.
			p.setSpeaking(p.track(e), true)
		}
	}
}

func (t *Transcript) brief(message string) string {
	return t.Display.Fit(text.Line(text.Head(message, 8*maxMessage)), maxMessage)
}

func (p *pipeline) setSpeaking(s *step, running bool) {
	switch speaking := running && s.byAgent; {
	case speaking && !s.speaking:
		s.speaking, p.speaking = true, p.speaking+1
	case !speaking && s.speaking:
		s.speaking, p.speaking = false, p.speaking-1
	}
}

// track returns the event's step, which is open from now on.
func (p *pipeline) track(e factory.Event) *step {
	if p.open[e.Step] == nil {
		p.open[e.Step] = &step{id: e.Step, unit: e.Bead.Unit, opened: e.Time}
	}
	s := p.open[e.Step]
	switch kindOf(e) {
	case workflows.AgentStep:
		s.byAgent = true
	case workflows.LandStep: // The landing has an agent only for conflicts.
		s.byAgent = e.Agent != ""
	case workflows.RunStep, workflows.ApproveStep:
		s.byAgent = false
	}
	return s
}

// kindOf returns the kind of an event's step. An event does not tell an
// approval from a script, and the transcript shows the two alike.
func kindOf(e factory.Event) workflows.StepKind {
	return workflows.Step{ID: e.Step, Agent: e.Bead.Agent}.Kind()
}

func (t *Transcript) glyph(s *step) string {
	if s.byAgent {
		return t.Display.Agent
	}
	return ""
}

func (t *Transcript) open(h head, p *pipeline, e factory.Event, what string) *step {
	s := p.track(e)
	t.banner(h.as(milestone, "phase"), fmt.Sprintf("%s phase=%s %v %s", t.glyph(s), e.Step, e.Bead.Cycles, what))
	return s
}

func (t *Transcript) done(h head, p *pipeline, e factory.Event) {
	h = h.as(success, "phase-close")
	output, said := strings.CutPrefix(e.Message, "done: ")
	switch files := e.Bead.Produced; {
	case len(files) > 0:
		what := text.List(files[:min(len(files), mostNamed)])
		if len(files) > mostNamed {
			what += fmt.Sprintf(" and %d more", len(files)-mostNamed)
		}
		t.close(h, p, e, what, "produced")
	case said && kindOf(e) == workflows.LandStep:
		t.close(h, p, e, output, "completed")
	case said && kindOf(e) == workflows.AgentStep:
		t.close(h, p, e, t.headline(output, maxEndHeadline), "completed")
	case said: // A script's result is its last line.
		t.close(h, p, e, t.Display.Fit(text.Line(output[strings.LastIndexByte(output, '\n')+1:]), maxEndHeadline), "completed")
	default:
		t.close(h, p, e, "done", "completed")
	}
}

func (t *Transcript) close(h head, p *pipeline, e factory.Event, what, exit string) {
	s := p.open[e.Step]
	if s == nil {
		s = t.open(h, p, e, "")
	}
	delete(p.open, e.Step)
	for _, file := range e.Bead.Produced {
		t.say(h.as(info, "artifact"), e.Step+": "+file)
	}
	var verdict string
	if e.Type == beads.StepDone && e.Bead.Verdict != "" {
		verdict = " verdict=" + e.Bead.Verdict
	}
	t.say(h, fmt.Sprintf("%s phase=%s %v %s exit=%s (%s, %s)%s", t.glyph(s), e.Step, e.Bead.Cycles, what, exit,
		elapsed(cmp.Or(e.Bead.Started, s.opened), e.Time), strings.Join(counters(e.Bead.Counts), ", "), verdict))
}

func elapsed(from, to time.Time) string {
	return fmt.Sprintf("elapsed=%.1fs", max(0, to.Sub(from).Seconds()))
}

func counters(c beads.Counts) []string {
	return []string{
		fmt.Sprint("content_blocks=", c.ContentBlocks), fmt.Sprint("thinking_blocks=", c.ThinkingBlocks),
		fmt.Sprint("tool_calls=", c.ToolCalls), fmt.Sprint("errors=", c.Errors),
	}
}
