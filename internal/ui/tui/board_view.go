package tui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

const (
	leastColumns, leastRows = 24, 8
	mostQueued              = 5
)

func (b *board) View() tea.View {
	if b.review != nil {
		return b.review.View()
	}
	return screenOf(b.rows(b.width-2, b.height))
}

// rows returns at most height rows, none wider than width.
func (b *board) rows(width, height int) []string {
	if width < leastColumns || height < leastRows {
		return []string{b.Fit("Too small; q quits.", width)}
	}
	states, total := b.tally()
	top := []string{spread(b.Context, b.Paint(display.Accent, "RALPH Factory")+"  "+states, b.Paint(display.Strong, total), width)}
	bottom := []string{b.Fit(b.news(), width), b.Fit(b.keys(), width)}
	switch {
	case b.prompt != nil:
		bottom = append([]string{""}, b.prompt.view(width, height-2, "")...)
	case b.dialog != nil:
		bottom = append([]string{""}, b.dialog.view(width)...)
	case len(b.groups) > 0 && height >= 2*leastRows:
		bottom = append(b.queue(width, min(len(b.groups), mostQueued, height/8)), bottom...)
	}
	room := height - len(top) - len(bottom)
	return slices.Concat(top, fill(b.body(width, room), room), bottom)
}

func fill(rows []string, height int) []string {
	return append(rows, make([]string, max(0, height-len(rows)))...)[:max(0, height)]
}

func (b *board) news() string {
	switch {
	case b.err != nil:
		return b.Paint(display.Bad, text.Line(b.err.Error()))
	case b.notice != "" && b.now.Sub(b.noticed) < noticeFor:
		return b.Paint(b.noticeTone, text.Line(b.notice))
	default:
		return ""
	}
}

func (b *board) keys() string {
	keys := []string{b.Arrows, "move", "tab", "pane", "q", "quit"}
	switch {
	case len(b.pipelines) == 0:
		keys = keys[4:]
	case b.stepID != "" && b.Mode() != display.Compact:
		keys = slices.Insert(keys, 4, "esc", "follow the work")
	}
	p, _, ok := b.selected()
	if ok && (ended(p) || p.OpenAsks > 0 && p.Branch != "") {
		keys = append(keys, reviewKey, "review")
	}
	for _, row := range b.actions {
		if row.On == action.Ask && len(b.groups) > 0 {
			keys = slices.Insert(keys, 0, row.Key, row.Name)
		} else if row.On == action.Pipeline && ok && offered(row, p) {
			keys = append(keys, row.Key, row.Name) // Last, since a narrow screen must still show how to quit.
		}
	}
	return hints(b.Context, keys...)
}

func (b *board) body(width, height int) []string {
	p, step, ok := b.selected()
	switch {
	case !b.loaded:
		return nil
	case !ok:
		hint := lipgloss.JoinVertical(lipgloss.Center, "No pipelines yet.", b.Paint(display.Faint, b.Fit("Start one with: "+text.Line(b.command)+" run WORKFLOW", width)))
		return strings.Split(lipgloss.Place(width, height, lipgloss.Center, lipgloss.Center, hint), "\n")
	case b.focus == outputPane:
		return b.output(p, step, width, height)
	case height < leastRows+2 && b.focus == stepsPane:
		return b.steps(p, width, height)
	case height < leastRows+2:
		return b.list(width, height)
	}
	list := b.list(width, min(len(b.pipelines)+2, max(3, height/3)))
	height -= len(list)
	if b.Mode() != display.Wide {
		steps := b.steps(p, width, min(len(p.Beads)+2, height/2))
		return slices.Concat(list, steps, b.output(p, step, width, height-len(steps)))
	}
	left := width * 9 / 20
	column := func(rows []string) string { return strings.Join(rows, "\n") }
	both := lipgloss.JoinHorizontal(lipgloss.Top, column(b.steps(p, left, height)), "   ", column(b.output(p, step, width-left-3, height)))
	return append(list, strings.Split(both, "\n")...)
}

// heading returns the two rows that open a pane.
func (b *board) heading(of pane, title, aside string, width int) []string {
	tone := display.Strong
	if b.focus == of && b.prompt == nil && b.dialog == nil {
		tone = display.Accent
	}
	row := b.Paint(tone, title) + " "
	if aside != "" {
		row += b.Paint(display.Faint, text.Line(aside)) + " "
	}
	return []string{"", b.Fit(row+b.Paint(display.Faint, strings.Repeat(b.Rule, max(0, width-display.Cells(row)))), width)}
}

// window returns the part of n items that is shown around a pick, and says which if that is not all.
func window(pick, n, height int) (from, to int, position string) {
	height = max(0, height)
	from = max(0, min(pick-height/2, n-height))
	if n > height {
		position = fmt.Sprintf("%d of %d", pick+1, n)
	}
	return from, min(n, from+height), position
}

// point marks the pick among a pane's rows.
func (b *board) point(of pane, rows []string, pick int) []string {
	for i, row := range rows {
		switch {
		case i != pick || of == asksPane && b.focus != of:
			rows[i] = "  " + row
		case b.focus == of:
			rows[i] = b.Paint(display.Accent, b.Pointer) + " " + row
		default:
			rows[i] = b.Paint(display.Faint, b.Bar) + " " + row
		}
	}
	return rows
}

func (b *board) list(width, height int) []string {
	pick := b.pipelineIndex()
	from, to, position := window(pick, len(b.pipelines), height-2)
	return append(b.heading(pipelinesPane, "Pipelines", position, width), b.point(pipelinesPane, b.pipelineRows(b.pipelines[from:to], width-2), pick-from)...)
}

func (b *board) steps(p factory.Pipeline, width, height int) []string {
	pick := b.stepIndex(p)
	from, to, position := window(pick, len(p.Beads), height-2)
	return append(b.heading(stepsPane, "Steps", fmt.Sprintf("%s (%s) %s", p.Label(), p.ID, position), width),
		b.point(stepsPane, b.stepRows(p, p.Beads[from:to], width-2), pick-from)...)
}

func (b *board) output(p factory.Pipeline, step factory.Bead, width, height int) []string {
	height = max(0, height-2)
	var rows []string // from the last upwards
	for _, line := range slices.Backward(b.outputs.lines(stepKey{p.ID, step.Step})) {
		if len(rows) >= height+b.scrolled {
			break
		}
		rows = append(rows, line.rows(b.Context, width)...)
	}
	b.scrolled = max(0, min(b.scrolled, len(rows)-height))
	rows = rows[b.scrolled:min(len(rows), b.scrolled+height)]
	slices.Reverse(rows)
	aside := step.Step + " " + step.Cycles.String()
	if b.scrolled > 0 {
		aside += fmt.Sprintf(" (%d more below)", b.scrolled)
	}
	if len(rows) == 0 {
		rows = []string{b.Paint(display.Faint, "Nothing printed.")}
	}
	return append(b.heading(outputPane, "Output", aside, width), rows...)
}

func (b *board) queue(width, height int) []string {
	from, to, position := window(b.askIndex, len(b.groups), height)
	var rows []string
	for _, group := range b.groups[from:to] {
		ask, who := group[0], group[0].Label()
		if len(group) > 1 {
			who += fmt.Sprintf(" and %d more", len(group)-1)
		}
		left := fmt.Sprintf("%s %s  %s", b.Paint(display.Pressing, "?"), b.Paint(display.Strong, who+" "+b.Next+" "+text.Line(ask.Step)), text.Line(ask.Text))
		rows = append(rows, spread(b.Context, left, b.Paint(display.Faint, " "+span(b.now.Sub(ask.Opened))), width-2))
	}
	return append(b.heading(asksPane, "Asks", position, width), b.point(asksPane, rows, b.askIndex-from)...)
}
