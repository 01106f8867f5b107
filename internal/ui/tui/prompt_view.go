package tui

import (
	"fmt"
	"slices"
	"strings"

	"charm.land/bubbles/v2/textinput"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/operator/handoff"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

const (
	mostQuoted = 12
	mostTried  = 3
)

var meanings = map[beads.Action]string{
	beads.Retry:    "a new round with fresh attempts",
	beads.Reassign: "the same, with another agent",
	beads.MarkDone: "you fixed it by hand; check the evidence",
	beads.Skip:     "go on without the step",
	beads.Abort:    "end the pipeline, and keep its work",
	beads.Approve:  "let the pipeline go on",
	beads.Reject:   "send the work back, or else abort",
}

// view returns at most height rows. Where they are few, the story gives way to the form.
func (p *prompt) view(width, height int, aside string) []string {
	inner := width - 2
	title := p.Paint(display.Pressing, fmt.Sprintf("? %s %s %s", p.ask.Label(), p.Next, text.Line(p.ask.Step)))
	rows := []string{spread(p.Context, title, p.Paint(display.Faint, strings.TrimSpace(aside+"  "+p.ask.ID)), inner)}
	form := p.form(inner, height > len(p.ask.Actions)+6)
	rows = slices.Concat(rows, p.story(inner, height-1-len(form)), form)
	for i, row := range rows {
		rows[i] = p.Paint(display.Warning, p.Bar) + " " + p.Fit(row, inner)
	}
	return rows[max(0, len(rows)-height):]
}

// story says why the operator is asked, in at most height rows.
func (p *prompt) story(width, height int) []string {
	why := "The step needs your approval."
	if p.ask.Kind != beads.ApprovalAsk {
		why = handoff.Why(p.ask.FailureType, p.ask.Reason, p.ask.Attempts)
	}
	var quoted, tried []string
	for _, line := range display.Lines(p.ask.Text) {
		for _, piece := range display.Wrap(line, width-2) {
			quoted = append(quoted, "  "+p.Paint(display.Strong, piece))
		}
	}
	for _, f := range p.tried[max(0, len(p.tried)-mostTried):] {
		who := fmt.Sprint("attempt ", f.Attempt)
		if f.Agent != "" {
			who += " by " + f.Agent
		}
		tried = append(tried, p.Paint(display.Faint, text.Line(fmt.Sprintf("Tried: %s, %s %s %s: %s", who, f.Type, p.Next, f.Response, f.Error))))
	}
	reason := display.Wrap(why, width)
	if room := min(mostQuoted, max(2, height-len(reason)-len(tried)-1)); len(quoted) > room {
		more := fmt.Sprintf("  %s %s more", p.Ellipsis, text.Count(len(quoted)-room+1, "line"))
		quoted = append(quoted[:room-1], p.Paint(display.Faint, more))
	}
	rows := slices.Concat(reason, quoted, tried, []string{""})
	return rows[:min(len(rows), max(0, height))]
}

func (p *prompt) form(width int, roomy bool) (rows []string) {
	if p.problem != nil {
		for _, piece := range display.Wrap(p.Fit(text.Line(p.problem.Error()), 2*width), width) {
			rows = append(rows, p.Paint(display.Bad, piece))
		}
	}
	for i, action := range p.ask.Actions {
		label, meaning := fmt.Sprintf("%d %-9s", i+1, action), p.Paint(display.Faint, meanings[action])
		if i == p.choice {
			rows = append(rows, p.Paint(display.Accent, p.Pointer+" "+label)+meaning)
		} else if p.stage == choosing && roomy {
			rows = append(rows, "  "+label+meaning)
		}
	}
	if p.stage != choosing && p.action() == beads.Reassign {
		rows = append(rows, p.field("Agent: ", &p.agent, p.stage == naming, width))
	}
	if p.stage >= noting {
		rows = append(rows, p.field("Note (optional): ", &p.note, p.stage == noting, width))
	}
	if n := p.ask.Alike + 1; p.alike && n > 1 {
		rows = append(rows, fmt.Sprintf("For all %d Asks with this cause  %s", n, hints(p.Context, "tab", "only this")))
	} else if n > 1 {
		rows = append(rows, fmt.Sprintf("For 1 of %d Asks with this cause  %s", n, hints(p.Context, "tab", "all")))
	}
	return append(rows, map[stage]string{
		choosing: hints(p.Context, p.Arrows, "choose", "enter", "next", "esc", "later"),
		naming:   hints(p.Context, "enter", "next", "esc", "back"),
		noting:   hints(p.Context, "enter", "answer", "esc", "back"),
		sending:  p.Paint(display.Faint, "Answering"+p.Ellipsis),
	}[p.stage])
}

func (p *prompt) field(label string, input *textinput.Model, active bool, width int) string {
	if !active {
		return label + text.Line(input.Value())
	}
	input.SetWidth(max(1, width-len(label)-2))
	return label + input.View()
}
