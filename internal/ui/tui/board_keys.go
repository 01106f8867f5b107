package tui

import (
	"fmt"
	"math"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

// moves are the keys that move within a pane, and by how many rows.
var moves = map[string]int{
	"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -pageRows, "pgdown": pageRows,
	"home": math.MinInt32, "g": math.MinInt32, "end": math.MaxInt32, "G": math.MaxInt32,
}

func (b *board) input(msg tea.Msg) tea.Cmd {
	key := keyOf(msg)
	switch {
	case key == "ctrl+c":
		return tea.Quit
	case b.now.Before(b.ignoreKeysUntil):
		b.ignoreKeysUntil = b.now.Add(keyPause)
	case b.dialog != nil:
		if abandoned := b.dialog.update(msg); abandoned {
			b.dialog = nil
			return nil
		}
		return b.sendIfComplete()
	case b.prompt == nil:
		return b.press(key)
	default:
		switch b.prompt.update(msg) {
		case answered:
			return b.prompt.send(b.ctx, b.factory)
		case putOff:
			b.prompt = nil
		case undecided:
		}
	}
	return nil
}

func (b *board) press(key string) tea.Cmd {
	count := panes
	if len(b.groups) == 0 {
		count--
	}
	switch {
	case key == "q":
		return tea.Quit
	case len(b.pipelines) == 0:
	case key == "enter" && b.focus == asksPane:
		return b.answer()
	case key == "tab", key == "right", key == "enter" && b.focus < outputPane:
		b.focus = (b.focus + 1) % count
	case key == "shift+tab", key == "left":
		b.focus = (b.focus + count - 1) % count
	case key == "esc":
		b.focus, b.stepID, b.scrolled, b.notice = pipelinesPane, "", 0, ""
	case key == reviewKey:
		return b.readReview()
	case moves[key] != 0:
		b.move(moves[key])
	default:
		return b.act(key)
	}
	return nil
}

// act starts the action that has this key, if there is one. An Ask has a prompt of its own.
func (b *board) act(key string) tea.Cmd {
	i := slices.IndexFunc(b.actions, func(row action.Action) bool { return row.Key == key })
	p, _, _ := b.selected()
	switch {
	case i < 0:
		return nil
	case b.actions[i].On == action.Ask:
		return b.answer()
	case !offered(b.actions[i], p):
		b.tell(fmt.Sprintf("Cannot %s %s: it is %s.", b.actions[i].Name, action.Title(p), standing(p)))
		b.noticeTone = display.Bad
		return nil
	}
	step := ""
	if p.ID == b.pipelineID {
		step = b.stepID
	}
	b.dialog, b.notice = newDialog(b.Context, b.actions[i], p, step, b.command), ""
	return b.sendIfComplete()
}

func offered(row action.Action, p factory.Pipeline) bool { return row.Offered == nil || row.Offered(p) }

// sendIfComplete closes the dialog and carries out its action, once it has nothing left to ask.
func (b *board) sendIfComplete() tea.Cmd {
	d := b.dialog
	if !d.complete() {
		return nil
	}
	b.dialog = nil
	b.tell(fmt.Sprintf("Asked to %s %s%s", d.row.Name, d.title, b.Ellipsis))
	return d.send(b.ctx, b.factory)
}

func (b *board) move(rows int) {
	within := func(i, n int) int { return max(0, min(i+rows, n-1)) }
	p, _, _ := b.selected()
	switch b.focus {
	case pipelinesPane:
		b.pipelineID, b.stepID, b.scrolled = b.pipelines[within(b.pipelineIndex(), len(b.pipelines))].ID, "", 0
	case stepsPane:
		b.pipelineID, b.stepID, b.scrolled = p.ID, p.Beads[within(b.stepIndex(p), len(p.Beads))].Step, 0
	case outputPane: // The view cuts it down to what there is.
		b.pipelineID, b.stepID, b.scrolled = p.ID, p.Beads[b.stepIndex(p)].Step, max(0, b.scrolled-rows)
	default:
		b.askIndex = within(b.askIndex, len(b.groups))
		ask := b.groups[b.askIndex][0]
		b.pipelineID, b.stepID, b.scrolled = ask.Pipeline, ask.Step, 0
	}
}

// answer puts the Ask that is picked in the queue, or else the selected pipeline's Ask, or else the oldest Ask.
func (b *board) answer() tea.Cmd {
	if len(b.groups) == 0 {
		b.tell("No Ask is open.")
		return nil
	}
	group := b.groups[b.askIndex]
	if p, _, _ := b.selected(); b.focus != asksPane {
		for _, g := range slices.Backward(b.groups) {
			if i := slices.IndexFunc(g, func(a factory.Ask) bool { return a.Pipeline == p.ID }); i >= 0 {
				group = slices.Concat(g[i:], g[:i])
			}
		}
	}
	b.prompt, b.notice = newPrompt(b.Context, group), ""
	return b.prompt.recall(b.ctx, b.factory)
}
