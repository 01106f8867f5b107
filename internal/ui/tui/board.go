package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

// pane is a part of the board that keys can move in.
type pane int

const (
	pipelinesPane pane = iota
	stepsPane
	outputPane
	asksPane
	panes
)

const (
	pageRows  = 10
	noticeFor = 15 * time.Second
)

// board is the model of the full-screen view.
type board struct {
	scene
	ctx     context.Context
	factory *factory.Factory
	command string
	again   refreshSignal
	actions []action.Action

	width, height int
	loaded        bool
	groups        [][]factory.Ask
	outputs       outputs

	focus pane
	// pipelineID and stepID are the operator's picks. Without a pick, the board shows where the work is.
	pipelineID, stepID string
	askIndex           int
	// scrolled counts the rows of output below the last that is shown.
	scrolled int
	// At most one of prompt and dialog is open, and it takes the keys.
	prompt *prompt
	dialog *dialog
	// review, if set, has the whole screen and the keys.
	review  *walk
	session Session
	// ignoreKeysUntil is as long as keys are taken to be meant for a prompt that has gone.
	ignoreKeysUntil time.Time
	notice          string
	noticeTone      display.Tone
	noticed         time.Time
	fatal           error
}

func newBoard(ctx context.Context, f *factory.Factory, opts WatchOptions, again refreshSignal) *board {
	return &board{scene: newScene(opts.Display), ctx: ctx, factory: f, command: opts.Command, again: again, actions: action.All()}
}

type frame struct{}

func (b *board) Init() tea.Cmd { return b.nextFrame() }

func (b *board) nextFrame() tea.Cmd {
	delay := time.Second
	if !b.loaded || slices.ContainsFunc(b.pipelines, atWork) {
		delay = frameEvery
	}
	return tea.Tick(delay, func(time.Time) tea.Msg { return frame{} })
}

func (b *board) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	b.now = time.Now()
	if b.review != nil {
		if cmd, taken := b.passToReview(msg); taken {
			return b, cmd
		}
	}
	switch msg := msg.(type) {
	case frame:
		cmd = b.nextFrame()
	case tea.WindowSizeMsg:
		b.width, b.height = b.Screen()
	case snapshot:
		b.take(msg)
	case factory.Event:
		delete(b.spending, stepKey{msg.Pipeline, msg.Step})
		b.outputs.begin(msg)
	case factory.Output:
		if msg.Kind == agents.Usage {
			b.spending[stepKey{msg.Pipeline, msg.Step}] = msg.Usage
		}
		b.outputs.hear(msg)
	case logTail:
		b.outputs.takeLog(msg)
	case recalled:
		msg.to.tried = msg.tried
	case sent:
		b.settle(msg)
	case reviewed:
		b.openReview(msg)
	case acted:
		b.again.give()
		b.session.record(msg)
		b.notice, b.noticeTone = msg.notice()
		b.noticed = b.now
	case broken:
		b.fatal = msg.err
		return b, tea.Quit
	case tea.KeyPressMsg, tea.PasteMsg:
		cmd = b.input(msg)
	}
	if p, step, ok := b.selected(); ok {
		cmd = tea.Batch(cmd, b.outputs.readLog(b.ctx, b.factory, p.ID, step))
	}
	return b, cmd
}

func (b *board) take(s snapshot) {
	// Unfinished pipelines come first, and then the latest to end.
	s.pipelines = slices.SortedStableFunc(slices.Values(s.pipelines), func(p, q factory.Pipeline) int {
		return cmp.Or(q.Ended, b.now).Compare(cmp.Or(p.Ended, b.now))
	})
	b.see(s)
	b.loaded, b.groups = true, factory.GroupAsks(b.asks)
	b.askIndex = max(0, min(b.askIndex, len(b.groups)-1))
	if len(b.groups) == 0 && b.focus == asksPane {
		b.focus = pipelinesPane
	}
	if p := b.prompt; p != nil && p.stage != sending && !p.refresh(b.asks) {
		if p.touched {
			b.ignoreKeysUntil = b.now.Add(keyPause)
		}
		b.prompt = nil
		b.tell(fmt.Sprintf("The Ask %s was closed elsewhere.", p.ask.ID))
	}
}

func (b *board) tell(notice string) { b.notice, b.noticeTone, b.noticed = notice, display.Good, b.now }

func (b *board) settle(s sent) {
	b.again.give()
	if !s.settle() {
		return
	}
	b.prompt = nil
	switch {
	case s.err != nil:
		b.tell(s.err.Error())
	case s.receipt.Saved && s.to.alike:
		b.tell(fmt.Sprintf("Saved. To carry on: %s resume", b.command))
	case s.receipt.Saved:
		b.tell(fmt.Sprintf("Saved. To carry on: %s resume %s", b.command, s.receipt.Pipeline))
	default:
		b.tell(fmt.Sprintf("Answered %s: %s.", s.receipt.Step, s.to.action()))
	}
}

func (b *board) pipelineIndex() int {
	return max(0, slices.IndexFunc(b.pipelines, func(p factory.Pipeline) bool { return p.ID == b.pipelineID }))
}

func (b *board) stepIndex(p factory.Pipeline) int {
	for _, wanted := range []func(factory.Bead) bool{
		func(s factory.Bead) bool { return s.Step == b.stepID && p.ID == b.pipelineID },
		func(s factory.Bead) bool { return s.State == beads.Running },
		func(s factory.Bead) bool { return s.State == beads.Paused || s.State == beads.Waiting },
	} {
		if i := slices.IndexFunc(p.Beads, wanted); i >= 0 {
			return i
		}
	}
	for i, s := range slices.Backward(p.Beads) {
		if s.Attempts > 0 {
			return i
		}
	}
	return 0
}

func (b *board) selected() (p factory.Pipeline, step factory.Bead, ok bool) {
	if len(b.pipelines) == 0 {
		return p, step, false
	}
	p = b.pipelines[b.pipelineIndex()]
	return p, p.Beads[b.stepIndex(p)], true
}
