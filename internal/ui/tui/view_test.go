package tui

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

const hostile = "幅の\x1b[2J\r\n\u009b\u202e text that goes on and on, well past the edge of any narrow terminal"

func snapshotOf(pipelines, steps int) (s snapshot) {
	states := []beads.BeadState{beads.Done, beads.Running, beads.Paused, beads.Waiting, beads.Pending}
	for i := range pipelines {
		p := factory.Pipeline{ID: fmt.Sprint("p", i), Name: hostile, Branch: hostile, State: beads.PipelineIsRunning, Started: time.Now()}
		for j := range steps {
			p.Beads = append(p.Beads, factory.Bead{Step: fmt.Sprint(j, hostile), Agent: hostile, State: states[j%len(states)]})
		}
		if i%2 == 0 {
			p.OpenAsks = 1
			s.asks = append(s.asks, factory.Ask{
				ID: p.ID + "-1", Pipeline: p.ID, Name: p.Name, Step: p.Beads[0].Step, Text: strings.Repeat(hostile, 20),
				Fingerprint: fmt.Sprint(i % 8), Alike: 2, Actions: []beads.Action{beads.Retry, beads.Reassign, beads.Abort},
			})
		}
		s.pipelines = append(s.pipelines, p)
	}
	return s
}

var tones = regexp.MustCompile(`\x1b\[[0-9;]*m`)

func checkFit(t *rapid.T, rows []string, width, height int) {
	if len(rows) > height {
		t.Fatalf("%d rows in %d", len(rows), height)
	}
	for _, row := range rows {
		if display.Cells(row) > width || strings.ContainsFunc(tones.ReplaceAllString(row, ""), func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Fatalf("in %d columns: %q", width, row)
		}
	}
}

func displayOf(width int) *display.Context {
	return display.New(io.Discard, width, func(name string) string { return map[string]string{"FORCE_COLOR": "1"}[name] })
}

func TestBoardFitsWhateverIsPressed(t *testing.T) {
	inputs := []tea.Msg{tea.PasteMsg{Content: "幅の\x1b[2J\r\n text"}}
	for _, code := range []rune{tea.KeyUp, tea.KeyDown, tea.KeyTab, tea.KeyLeft, tea.KeyEnter, tea.KeyEscape, tea.KeyHome, tea.KeyEnd, tea.KeyPgUp, 'a', '2', 'c', 'p'} {
		inputs = append(inputs, tea.KeyPressMsg{Code: code})
	}
	rapid.Check(t, func(t *rapid.T) {
		width, height := rapid.IntRange(20, 160).Draw(t, "width"), rapid.IntRange(1, 60).Draw(t, "height")
		sizes := rapid.SampledFrom([]int{0, 1, 3, 200})
		b := newBoard(t.Context(), nil, WatchOptions{Display: displayOf(width)}, make(refreshSignal, 1))
		b.Update(snapshotOf(sizes.Draw(t, "pipelines"), rapid.IntRange(1, 12).Draw(t, "steps")))
		for _, kind := range []agents.EventKind{agents.Text, agents.ToolCall, agents.ToolResult} {
			b.Update(factory.Output{Pipeline: "p0", Step: "1" + hostile, Kind: kind, Tool: hostile, Text: strings.Repeat(hostile, 30)})
		}
		for _, msg := range rapid.SliceOfN(rapid.SampledFrom(inputs), 1, 8).Draw(t, "input") {
			b.Update(msg)
			checkFit(t, b.rows(width, height), width, height)
		}
		b.Update(snapshotOf(sizes.Draw(t, "pipelines later"), 1))
		checkFit(t, b.rows(width, height), width, height)
	})
}

func TestFooterFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		i := &Inline{scene: newScene(displayOf(rapid.IntRange(20, 160).Draw(t, "width")))}
		i.see(snapshotOf(rapid.SampledFrom([]int{1, 2, 200}).Draw(t, "pipelines"), 3))
		if rapid.Bool().Draw(t, "asking") {
			i.prompt = newPrompt(i.Context, i.asks[:1])
			i.prompt.problem, i.prompt.tried = errors.New(hostile), []factory.Failure{{Agent: hostile, Error: hostile}}
		}
		width, height := i.Screen()
		checkFit(t, i.view(), width-1, height-2)
	})
}

func TestKeysForAnAskThatHasGoneAnswerNoOther(t *testing.T) {
	b, s := newBoard(t.Context(), nil, WatchOptions{Display: displayOf(80)}, make(refreshSignal, 1)), snapshotOf(4, 1)
	b.Update(s)
	b.Update(tea.KeyPressMsg{Code: 'a'})
	b.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
	s.asks = s.asks[1:]
	b.Update(s)
	for _, code := range "a note\r\r" {
		b.Update(tea.KeyPressMsg{Code: code})
		if b.prompt != nil {
			t.Fatalf("%q has reached the next Ask", code)
		}
	}
}

func TestAnAnswerInProgressTakesInNoNewcomer(t *testing.T) {
	asks := []factory.Ask{{ID: "a-1", Alike: 1, Actions: []beads.Action{beads.Abort}}, {ID: "b-1"}}
	p := newPrompt(displayOf(80), asks)
	p.update(tea.KeyPressMsg{Code: tea.KeyEnter})
	if p.refresh(asks); !p.alike {
		t.Fatal("the answer is not for both Asks")
	}
	asks[0].Alike++
	p.refresh(asks)
	if shown := strings.Join(p.view(80, 20, ""), "\n"); p.alike || !strings.Contains(shown, "For 1 of 3 Asks") {
		t.Errorf("it shows:\n%s", shown)
	}
}
