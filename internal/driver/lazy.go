package driver

import (
	"context"
	"sync"

	"github.com/ralphfactory/ralph-factory/internal/site"
)

// Lazy starts a process's one driver when there is first something to drive. It is safe for concurrent use.
type Lazy struct {
	Site  *site.Site
	Slots int

	mu     sync.Mutex
	driver *Driver
	closed bool
}

// Start returns the driver. Enlisted is as in [Options], and counts only in the call that starts it.
func (l *Lazy) Start(ctx context.Context, enlisted bool) (*Driver, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, ErrClosed
	}
	if l.driver != nil {
		return l.driver, nil
	}
	d, err := Start(ctx, l.Site, Options{Slots: l.Slots, Enlisted: enlisted})
	l.driver = d
	return d, err
}

// Current returns the driver, or nil if none has been started.
func (l *Lazy) Current() (*Driver, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, ErrClosed
	}
	return l.driver, nil
}

// Close stops the driver, if there is one, as [Driver.Stop] does. None is started afterwards.
func (l *Lazy) Close(hurry context.Context) error {
	l.mu.Lock()
	d := l.driver
	l.driver, l.closed = nil, true
	l.mu.Unlock()
	if d == nil {
		return nil
	}
	return d.Stop(hurry)
}

// TellEnds follows a change that may have ended a pipeline. A driver's notifier tells of that by itself.
func (l *Lazy) TellEnds(ctx context.Context) {
	if d, _ := l.Current(); d == nil {
		tellEnds(ctx, l.Site)
	}
}
