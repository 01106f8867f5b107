package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
)

// actingBoard is a board of two pipelines whose actions only record their requests.
type actingBoard struct {
	*board
	done    []string
	refusal error
}

func newActingBoard(t *testing.T, more ...action.Action) *actingBoard {
	b := &actingBoard{board: newBoard(t.Context(), nil, WatchOptions{Display: displayOf(100)}, make(refreshSignal, 1))}
	b.actions = append(b.actions, more...)
	for i, row := range b.actions {
		b.actions[i].Do = func(_ context.Context, _ *factory.Factory, r action.Request) (action.Result, error) {
			b.done = append(b.done, fmt.Sprint(row.Name, r.Subjects, r.Texts, r.Switches))
			return action.Result{Lines: []action.Line{{Text: "Did it."}}}, b.refusal
		}
	}
	b.Update(snapshotOf(2, 2))
	return b
}

// typeKeys presses each key, and brings the board the result of any action that starts.
func (b *actingBoard) typeKeys(keys string) {
	for _, key := range keys {
		press := tea.KeyPressMsg{Code: key}
		if key >= ' ' {
			press.Text = string(key)
		}
		if cmd := b.input(press); cmd != nil {
			b.Update(cmd())
		}
	}
}

func (b *actingBoard) screen() string { return ansi.Strip(strings.Join(b.rows(100, 30), "\n")) }

func TestKeysOfActions(t *testing.T) {
	poke := action.Action{Name: "poke", On: action.Pipeline, Key: "!", Params: []action.Param{
		{Name: "step", Kind: action.Step}, {Name: "note"}, {Name: "hard", Kind: action.Switch}, {Name: "all", Kind: action.Switch, CommandOnly: true},
	}}
	for _, c := range []struct{ keys, done, shown string }{
		{"", "", "p pause"},
		{"jp", "pause[p1] map[] map[]", "Did it."},
		{"c", "", "y cancel it"},
		{"c\rcp", "", "y cancel it"},
		{"cny", "", "c cancel"},
		{"c\x1by", "", "c cancel"},
		{"jcy", "cancel[p1] map[] map[]", "Did it."},
		{"!q c", "", "note: q c"},
		{"!q c\r", "", "hard?"},
		{"!q c\ry", "poke[p0] map[note:q c step:] map[hard:true]", "Did it."},
		{"\tg!\r\r", "poke[p0] map[note: step:0" + hostile + "] map[hard:false]", "Did it."},
	} {
		b := newActingBoard(t, poke)
		b.typeKeys(c.keys)
		if done := strings.Join(b.done, "; "); done != c.done || !strings.Contains(b.screen(), c.shown) {
			t.Errorf("%q did %q, want %q and %q in:\n%s", c.keys, done, c.done, c.shown, b.screen())
		}
	}
}

func TestAConfirmationStaysWithItsPipeline(t *testing.T) {
	b, s := newActingBoard(t), snapshotOf(2, 2)
	b.typeKeys("c")
	slices.Reverse(s.pipelines)
	b.Update(s)
	b.typeKeys("y")
	if !slices.Equal(b.done, []string{"cancel[p0] map[] map[]"}) {
		t.Errorf("did %q", b.done)
	}
}

func TestARefusedActionSaysWhy(t *testing.T) {
	b, s := newActingBoard(t), snapshotOf(1, 1)
	b.refusal = errors.New("it is too late")
	b.typeKeys("p")
	if !strings.Contains(b.screen(), "it is too late") {
		t.Error(b.screen())
	}
	s.pipelines[0].Name, s.pipelines[0].State, s.pipelines[0].Ended = "old", beads.PipelineIsCompleted, time.Now()
	b.Update(s)
	b.typeKeys("cy")
	if len(b.done) != 1 || !strings.Contains(b.screen(), "Cannot cancel old (p0): it is completed.") || strings.Contains(b.screen(), "c cancel") {
		t.Errorf("did %q, and shows:\n%s", b.done, b.screen())
	}
}

func TestNoActionTakesAKeyOfTheBoard(t *testing.T) {
	for _, row := range action.All() {
		b := newActingBoard(t)
		b.press(row.Key)
		if b.prompt == nil && b.dialog == nil && !strings.HasPrefix(b.notice, "Asked to "+row.Name) && !strings.HasPrefix(b.notice, "Cannot "+row.Name) {
			t.Errorf("%q does not start %s", row.Key, row.Name)
		}
	}
}
