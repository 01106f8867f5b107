package tui

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

// Walk shows reviews one at a time, until the operator quits or has decided on the last. There must be at least one.
func Walk(ctx context.Context, f *factory.Factory, reviews []factory.Review, opts WatchOptions) (Session, error) {
	w := newWalk(ctx, f, reviews, opts)
	_, err := fullScreen(ctx, w, opts).Run()
	return w.session, err
}

// walk is the model of the view of reviews. The board shows it too, for one pipeline.
type walk struct {
	*display.Context
	ctx     context.Context
	factory *factory.Factory
	command string
	actions []action.Action

	reviews []factory.Review
	// decided says, by pipeline, what the operator has done with it here.
	decided map[string]string
	// diffs holds the patches that have been read, by pipeline.
	diffs map[string]string

	width, height int
	// at indexes the review on show, and top is its first row on the screen.
	at, top  int
	showDiff bool
	dialog   *dialog
	// acting is set while an action is being carried out. No key but Ctrl-C counts meanwhile.
	acting     bool
	notice     string
	noticeTone display.Tone
	session    Session
	// over is set once the operator has left.
	over bool
}

func newWalk(ctx context.Context, f *factory.Factory, reviews []factory.Review, opts WatchOptions) *walk {
	w := &walk{Context: opts.Display, ctx: ctx, factory: f, command: opts.Command, reviews: reviews, decided: map[string]string{}, diffs: map[string]string{}}
	w.actions = slices.DeleteFunc(action.All(), func(row action.Action) bool { return !row.OnWork })
	w.width, w.height = w.Screen()
	return w
}

// patch is a pipeline's own diff, or why it cannot be had.
type patch struct{ pipeline, text string }

func (*walk) Init() tea.Cmd { return nil }

func (w *walk) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	cmd := w.update(msg)
	if w.over {
		return w, tea.Quit
	}
	return w, cmd
}

func (w *walk) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		w.width, w.height = w.Screen()
	case patch:
		w.diffs[msg.pipeline] = msg.text
	case acted:
		return w.settle(msg)
	case tea.KeyPressMsg, tea.PasteMsg:
		return w.input(msg)
	}
	return nil
}

func (w *walk) input(msg tea.Msg) tea.Cmd {
	switch key := keyOf(msg); {
	case key == "ctrl+c":
		w.over = true
	case w.acting:
	case w.dialog != nil:
		if abandoned := w.dialog.update(msg); abandoned {
			w.dialog = nil
			return nil
		}
		return w.sendIfComplete()
	default:
		return w.press(key)
	}
	return nil
}

func (w *walk) press(key string) tea.Cmd {
	switch key {
	case "q", "esc":
		w.over = true
	case "right", "n", "tab", "enter":
		return w.turnTo(min(w.at+1, len(w.reviews)-1))
	case "left", "p", "shift+tab":
		return w.turnTo(max(w.at-1, 0))
	case "d":
		w.showDiff = !w.showDiff
		return w.turnTo(w.at)
	case "space":
		w.top += pageRows
	default:
		w.top = max(0, w.top+moves[key]) // The view cuts it down to what there is.
		return w.act(key)
	}
	return nil
}

// turnTo shows a review from its top, and reads its diff if that is on show.
func (w *walk) turnTo(at int) tea.Cmd {
	w.at, w.top = at, 0
	id := w.reviews[at].ID
	if _, read := w.diffs[id]; read || !w.showDiff {
		return nil
	}
	return func() tea.Msg {
		diff, err := w.factory.Diff(w.ctx, id, factory.DiffOptions{Own: true})
		if err != nil {
			diff = err.Error()
		}
		return patch{id, cmp.Or(diff, "It has changed nothing.")}
	}
}

// offers reports whether an action can be started on the review that is on show.
func (w *walk) offers(row action.Action) bool {
	p := w.reviews[w.at].Pipeline
	return w.decided[p.ID] == "" && offered(row, p)
}

func (w *walk) act(key string) tea.Cmd {
	i := slices.IndexFunc(w.actions, func(row action.Action) bool { return row.Key == key && w.offers(row) })
	if i < 0 {
		return nil
	}
	w.dialog, w.notice = newDialog(w.Context, w.actions[i], w.reviews[w.at].Pipeline, "", w.command), ""
	return w.sendIfComplete()
}

func (w *walk) sendIfComplete() tea.Cmd {
	d := w.dialog
	if !d.complete() {
		return nil
	}
	w.dialog, w.acting = nil, true
	w.notice, w.noticeTone = fmt.Sprintf("Asked to %s %s%s", d.row.Name, d.title, w.Ellipsis), display.Good
	return d.send(w.ctx, w.factory)
}

// settle takes an action's result, and goes on to the next review that is undecided, if there is one.
func (w *walk) settle(a acted) tea.Cmd {
	w.acting = false
	w.notice, w.noticeTone = a.notice()
	w.session.record(a)
	if a.err != nil {
		return nil
	}
	w.decided[w.reviews[w.at].ID] = a.name
	for _, p := range slices.Concat(a.result.Driven, a.result.Ended) {
		w.decided[p.ID] = a.name
	}
	for i := range w.reviews {
		if next := (w.at + i) % len(w.reviews); w.decided[w.reviews[next].ID] == "" {
			w.showDiff = false
			return w.turnTo(next)
		}
	}
	w.over = true
	return nil
}
