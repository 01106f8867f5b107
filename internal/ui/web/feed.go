package web

import (
	"context"
	"slices"
	"sync"

	"github.com/ralphfactory/ralph-factory/factory"
)

// feedSize is how many events a client may at least lag by before it is served from the journal.
const feedSize = 2048

// feed contains the latest events, so that all clients share one reader of the journal.
type feed struct {
	started chan struct{}

	mu sync.Mutex
	// last is the Seq of the journal's last event, and recent ends with that event.
	last   uint64
	recent []factory.Event
	// grown is closed, and replaced, when an event is added.
	grown chan struct{}
}

func newFeed() *feed { return &feed{started: make(chan struct{}), grown: make(chan struct{})} }

func (f *feed) start(last uint64) {
	f.last = last
	close(f.started)
}

func (f *feed) add(e factory.Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.recent) == 2*feedSize {
		f.recent = slices.Clone(f.recent[feedSize:])
	}
	f.last, f.recent = e.Seq, append(f.recent, e)
	close(f.grown)
	f.grown = make(chan struct{})
}

// end returns the Seq of the last event, once the feed has started.
func (f *feed) end(ctx context.Context) (uint64, error) {
	select {
	case <-f.started:
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.last, nil
}

// after returns the events that follow seq, and a channel that is closed once
// there are more. It reports false if it no longer contains them all.
func (f *feed) after(seq uint64) (events []factory.Event, grown <-chan struct{}, complete bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	size, missed := uint64(len(f.recent)), f.last-min(seq, f.last)
	if missed > size {
		return nil, nil, false
	}
	return f.recent[size-missed:], f.grown, true
}
