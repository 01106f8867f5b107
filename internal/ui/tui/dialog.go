package tui

import (
	"context"
	"slices"
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

// dialog gathers what an action on a pipeline needs: each parameter in turn,
// and then a yes if the action asks for confirmation. It stays with the
// pipeline that it was opened for, wherever the board's selection goes.
type dialog struct {
	*display.Context
	row     action.Action
	title   string
	request action.Request
	// unasked are the parameters still to be given. The first is on show.
	unasked   []action.Param
	input     textinput.Model
	confirmed bool
}

// newDialog opens an action on p. Step is the step that the operator has picked, or "".
func newDialog(d *display.Context, row action.Action, p factory.Pipeline, step, command string) *dialog {
	opened := &dialog{Context: d, row: row, title: action.Title(p), request: action.NewRequest(command, p.ID), input: newField(), confirmed: row.Confirm == ""}
	for _, param := range row.Params {
		if param.Kind == action.Step {
			opened.request.Texts[param.Name] = step
		} else if !param.CommandOnly {
			opened.unasked = append(opened.unasked, param)
		}
	}
	return opened
}

// complete reports whether the action can be carried out.
func (d *dialog) complete() bool { return len(d.unasked) == 0 && d.confirmed }

// update takes a key or a paste, and reports whether the operator has backed out.
// Only y confirms, so that an enter too many does nothing.
func (d *dialog) update(msg tea.Msg) (abandoned bool) {
	key := keyOf(msg)
	if key == "esc" {
		return true
	}
	if len(d.unasked) == 0 {
		d.confirmed = key == "y"
		return key == "n"
	}
	switch param := d.unasked[0]; {
	case param.Kind == action.Switch && (key == "y" || key == "n" || isEnter(key)):
		d.request.Switches[param.Name] = key == "y"
		d.unasked = d.unasked[1:]
	case param.Kind == action.Switch:
	case isEnter(key):
		d.request.Texts[param.Name] = strings.TrimSpace(d.input.Value())
		d.unasked, d.input = d.unasked[1:], newField()
	default:
		d.input, _ = d.input.Update(msg)
	}
	return false
}

// acted tells the board what became of an action.
type acted struct {
	name   string
	result action.Result
	err    error
}

func (d *dialog) send(ctx context.Context, f *factory.Factory) tea.Cmd {
	return func() tea.Msg {
		result, err := d.row.Do(ctx, f, d.request)
		return acted{d.row.Name, result, err}
	}
}

// notice returns the result or the error as one line, and the tone to show it in.
func (a acted) notice() (string, display.Tone) {
	if a.err != nil {
		return a.err.Error(), display.Bad
	}
	var sentences []string
	for _, line := range a.result.Lines {
		sentences = append(sentences, line.Text)
	}
	if slices.ContainsFunc(a.result.Lines, func(l action.Line) bool { return l.Problem }) {
		return strings.Join(sentences, " "), display.Bad
	}
	return strings.Join(sentences, " "), display.Good
}

// view returns three rows: the action, the question, and the keys that answer it.
func (d *dialog) view(width int) []string {
	inner := width - 2
	question, keys := d.row.Confirm, hints(d.Context, "y", d.row.Name+" it", "n", "leave it")
	if len(d.unasked) > 0 {
		param := d.unasked[0]
		usage := d.Paint(display.Faint, strings.ReplaceAll(param.Usage, "`", ""))
		if param.Kind == action.Switch {
			question, keys = param.Name+"? "+usage, hints(d.Context, "y", "yes", "n", "no", "esc", "back")
		} else {
			d.input.SetWidth(max(1, inner-len(param.Name)-4))
			question, keys = param.Name+": "+d.input.View(), dotted(d.Context, hints(d.Context, "enter", "next", "esc", "back"), usage)
		}
	}
	rows := []string{d.Paint(display.Pressing, "? "+d.row.Name+" "+d.title), question, keys}
	for i, row := range rows {
		rows[i] = d.Paint(display.Warning, d.Bar) + " " + d.Fit(row, inner)
	}
	return rows
}
