package tui

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

// WatchOptions configure [Watch] and [Walk].
type WatchOptions struct {
	// Display must be a terminal, and In its keyboard.
	Display *display.Context
	In      io.Reader
	// Pipelines are ids. With none, all are shown.
	Pipelines []string
	// Command is how to call the factory, for hints.
	Command string
}

// Watch shows the board until the operator quits or ctx ends.
func Watch(ctx context.Context, f *factory.Factory, opts WatchOptions) (Session, error) {
	ctx, cancel := context.WithCancel(ctx)
	var feeds sync.WaitGroup
	defer feeds.Wait()
	defer cancel()

	again := make(refreshSignal, 1)
	b := newBoard(ctx, f, opts, again)
	program := fullScreen(ctx, b, opts)

	// The journal is read, and output heard, only when there is some. So an idle
	// board leaves the store to others.
	feeds.Go(func() {
		opened := time.Now()
		err := f.Events(ctx, factory.EventFilter{Follow: true}, func(e factory.Event) error {
			again.give()
			if e.Time.After(opened) && (e.Type == beads.AttemptStarted || e.Type == beads.AttemptContinued) && e.Agent != "" {
				program.Send(e)
			}
			return nil
		})
		program.Send(broken{err})
	})
	feeds.Go(func() {
		var stopHearing context.CancelFunc
		keepLooking(ctx, f, opts.Pipelines, again, func(s snapshot) {
			program.Send(s)
			switch busy := slices.ContainsFunc(s.pipelines, atWork); {
			case busy && stopHearing == nil:
				var hearing context.Context
				hearing, stopHearing = context.WithCancel(ctx)
				feeds.Go(func() { _ = f.Outputs(hearing, func(o factory.Output) { program.Send(o) }) }) // keepLooking meets the same errors.
			case !busy && stopHearing != nil:
				stopHearing()
				stopHearing = nil
			}
		})
	})

	_, err := program.Run()
	return Session{Driven: b.session.Driven, goals: b.session.goals}, cmp.Or(err, b.fatal) // The board has shown what was said.
}

// broken ends the board.
type broken struct{ err error }

func atWork(p factory.Pipeline) bool {
	return p.State == beads.PipelineIsRunning || slices.ContainsFunc(p.Beads, func(b factory.Bead) bool { return b.State == beads.Running })
}
