package tui

import (
	"context"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/term"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

// keyPause is how long the keys must rest after an Ask was taken away, lest
// what was meant for it answer the next.
const keyPause = time.Second

// Inline keeps a footer of progress under a transcript, and puts Asks there.
// The keyboard is left alone except while one is put.
type Inline struct {
	footer footer
	// in is nil if there is no keyboard.
	in       *os.File
	quiet    bool
	again    refreshSignal
	messages chan tea.Msg

	mu sync.Mutex
	scene
	prompt *prompt
	// closed and later contain the ids of the Asks that were answered here, and put off.
	closed, later   map[string]bool
	ignoreKeysUntil time.Time
	// releaseKeys is nil unless they are being read.
	releaseKeys func()
	// onLeaving is called when leaving changes.
	leaving   bool
	onLeaving func()
}

// NewInline returns nil unless the display is a terminal, and this its
// foreground job. Quiet leaves out the progress.
func NewInline(d *display.Context, in io.Reader, quiet bool) *Inline {
	if d.Terminal() == nil || inBackground(d.Terminal()) {
		return nil
	}
	i := &Inline{
		footer: footer{terminal: d.Terminal()}, quiet: quiet, again: make(refreshSignal, 1), messages: make(chan tea.Msg),
		scene: newScene(d), closed: map[string]bool{}, later: map[string]bool{}, onLeaving: func() {},
	}
	if f, ok := in.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		i.in = f
	}
	return i
}

// Above returns a writer of whole lines to a stream that shows on the terminal.
func (i *Inline) Above(stream io.Writer) io.Writer { return above{&i.footer, stream} }

// Suspend calls pause with the terminal as it was found.
func (i *Inline) Suspend(pause func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.withdraw()
	pause()
}

func (i *Inline) withdraw() {
	i.listen(false)
	i.footer.set(nil)
}

// Follow is [factory.Factory.Follow] for these pipelines, with the footer
// shown. It stays for every Ask that the operator has not put off.
func (i *Inline) Follow(ctx context.Context, f *factory.Factory, ids []string, opts factory.FollowOptions) ([]factory.Pipeline, error) {
	shown, hide := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer hide()
	running.Go(func() { keepLooking(shown, f, ids, i.again, func(s snapshot) { i.post(shown, s) }) })
	running.Go(func() { i.run(ctx, shown, f) })

	opts = i.trackUsage(opts)
	if opts.Wait || i.in == nil {
		return f.Follow(ctx, opts)
	}
	for missed := false; ; {
		turn, change := context.WithCancel(ctx)
		i.mu.Lock()
		opts.Wait, i.onLeaving = missed || !i.leaving, change
		i.mu.Unlock()
		pipelines, err := f.Follow(turn, opts)
		changed := turn.Err() != nil && ctx.Err() == nil
		change()
		switch {
		case err != nil && changed:
			missed = false
		case err != nil || missed:
			return pipelines, err
		default: // An Ask may have come just as the pipelines were let go.
			missed = i.hasUnasked(look(ctx, f, ids))
			if !missed {
				return pipelines, nil
			}
		}
	}
}

// trackUsage returns opts with callbacks that also keep the footer and its running costs up to date.
func (i *Inline) trackUsage(opts factory.FollowOptions) factory.FollowOptions {
	onEvent, onOutput := opts.OnEvent, opts.OnOutput
	opts.OnEvent = func(e factory.Event) {
		onEvent(e)
		i.again.give()
		i.mu.Lock()
		defer i.mu.Unlock()
		delete(i.spending, stepKey{e.Pipeline, e.Step})
	}
	opts.OnOutput = func(o factory.Output) {
		onOutput(o)
		if o.Kind == agents.Usage {
			i.mu.Lock()
			defer i.mu.Unlock()
			i.spending[stepKey{o.Pipeline, o.Step}] = o.Usage
		}
	}
	return opts
}

func (i *Inline) hasUnasked(s snapshot) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return len(i.queue(s.asks)) > 0
}

// queue groups the Asks that are yet to be put.
func (i *Inline) queue(asks []factory.Ask) [][]factory.Ask {
	if i.in == nil {
		return nil
	}
	return factory.GroupAsks(slices.DeleteFunc(slices.Clone(asks), func(a factory.Ask) bool { return i.later[a.ID] || i.closed[a.ID] }))
}

func (i *Inline) post(ctx context.Context, msg tea.Msg) {
	select {
	case i.messages <- msg:
	case <-ctx.Done():
	}
}

// run draws until shown ends. An answer that is on its way then still goes through.
func (i *Inline) run(ctx, shown context.Context, f *factory.Factory) {
	var commands sync.WaitGroup
	defer commands.Wait()
	frames := time.NewTicker(frameEvery)
	defer frames.Stop()
	defer i.Suspend(func() {})
	for {
		var msg tea.Msg
		select {
		case msg = <-i.messages:
		case <-frames.C:
		case <-shown.Done():
			return
		}
		i.mu.Lock()
		i.now = time.Now()
		for _, cmd := range []tea.Cmd{i.update(ctx, f, msg), i.advance(ctx, f)} {
			if cmd != nil {
				commands.Go(func() { i.post(shown, cmd()) })
			}
		}
		if inBackground(i.Terminal()) {
			i.withdraw()
		} else {
			i.listen(i.prompt != nil)
			i.footer.set(i.view())
		}
		i.mu.Unlock()
	}
}

func (i *Inline) update(ctx context.Context, f *factory.Factory, msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case snapshot:
		i.see(msg)
		if i.prompt != nil && !i.prompt.refresh(i.asks) {
			if i.prompt.touched && i.prompt.stage != sending {
				i.ignoreKeysUntil = i.now.Add(keyPause)
			}
			i.prompt = nil
		}
	case recalled:
		msg.to.tried = msg.tried
	case sent:
		if !msg.settle() {
			return nil
		}
		i.closed[msg.to.ask.ID] = true // Its prompt goes with the next look, and so do the Asks with the same cause.
		i.again.give()
	case tea.KeyPressMsg, tea.PasteMsg:
		if i.now.Before(i.ignoreKeysUntil) {
			i.ignoreKeysUntil = i.now.Add(keyPause)
		} else if i.prompt != nil {
			return i.press(ctx, f, msg)
		}
	}
	return nil
}

func (i *Inline) press(ctx context.Context, f *factory.Factory, key tea.Msg) tea.Cmd {
	switch p := i.prompt; p.update(key) {
	case answered:
		return p.send(ctx, f)
	case putOff:
		for _, ask := range i.asks {
			if ask.ID == p.ask.ID || p.alike && ask.Fingerprint == p.ask.Fingerprint {
				i.later[ask.ID] = true
			}
		}
		i.prompt = nil
	case undecided:
	}
	return nil
}

// advance puts the next Ask if none is put, and works out whether there is anything to stay for.
func (i *Inline) advance(ctx context.Context, f *factory.Factory) (cmd tea.Cmd) {
	queue := i.queue(i.asks)
	if i.prompt == nil && len(queue) > 0 {
		i.prompt = newPrompt(i.Context, queue[0])
		cmd = i.prompt.recall(ctx, f)
	} else if len(queue) > 0 {
		i.prompt.regroup(queue[0])
	}
	leaving := i.prompt == nil && slices.ContainsFunc(i.pipelines, func(p factory.Pipeline) bool { return !ended(p) && p.State != beads.PipelineIsRunning })
	if leaving != i.leaving {
		i.leaving = leaving
		i.onLeaving()
	}
	return cmd
}

func (i *Inline) listen(on bool) {
	if !on && i.releaseKeys != nil {
		i.releaseKeys()
		i.releaseKeys = nil
	} else if on && i.releaseKeys == nil {
		var err error
		i.releaseKeys, err = readKeys(i.in, i.Terminal(), i.messages)
		if err != nil {
			i.in, i.prompt = nil, nil
		}
	}
}
