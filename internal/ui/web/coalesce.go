package web

import (
	"context"
	"sync"
	"time"
)

// After a read, the next of its kind waits restFactor times as long as that took, within these bounds.
const (
	restFactor = 9
	leastRest  = 100 * time.Millisecond
	mostRest   = 2 * time.Second
)

// coalescer lets callers share reads, and spaces the reads out. Unlike a cache it
// is never stale: a caller gets the result of a read that began after its call.
type coalescer struct {
	life context.Context

	mu sync.Mutex
	// next has an entry for each key that is being read or resting. It is the
	// read that callers wait for, or nil if none has come yet.
	next map[string]*sharedRead
}

type sharedRead struct {
	read func(context.Context) ([]byte, error)
	done chan struct{}
	body []byte
	err  error
}

// newCoalescer returns a coalescer whose reads end when life does.
func newCoalescer(life context.Context) *coalescer {
	return &coalescer{life: life, next: map[string]*sharedRead{}}
}

// do returns the result of read, or of another caller's for the same key. It must not be changed.
func (c *coalescer) do(ctx context.Context, key string, read func(context.Context) ([]byte, error)) ([]byte, error) {
	c.mu.Lock()
	shared, busy := c.next[key]
	if shared == nil {
		shared = &sharedRead{read: read, done: make(chan struct{})}
		c.next[key] = shared
	}
	c.mu.Unlock()
	if !busy {
		go c.serve(key)
	}
	select {
	case <-shared.done:
		return shared.body, shared.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// serve makes a key's reads for as long as they are wanted.
func (c *coalescer) serve(key string) {
	for shared := c.take(key); shared != nil; shared = c.take(key) {
		began := time.Now()
		shared.body, shared.err = shared.read(c.life)
		close(shared.done)
		select {
		case <-time.After(min(max(restFactor*time.Since(began), leastRest), mostRest)):
		case <-c.life.Done():
		}
	}
}

func (c *coalescer) take(key string) *sharedRead {
	c.mu.Lock()
	defer c.mu.Unlock()
	shared := c.next[key]
	c.next[key] = nil
	if shared == nil {
		delete(c.next, key)
	}
	return shared
}
