package worker

import (
	"sync"
	"time"
)

// crew is a [sync.WaitGroup] whose goroutines stay a moment for more work. A
// job needs a deep stack, and growing a new one is a large part of what a short
// script costs the factory.
type crew struct {
	busy sync.WaitGroup
	// next is read by the goroutines that are idle.
	next chan func()
}

// idleTime is how long a goroutine waits for more work. It spans a commit of the journal.
const idleTime = 50 * time.Millisecond

func newCrew() *crew { return &crew{next: make(chan func())} }

// Go calls work on another goroutine, and never waits for one to be free.
func (c *crew) Go(work func()) {
	c.busy.Add(1)
	select {
	case c.next <- work:
	default:
		go c.serve(work)
	}
}

func (c *crew) serve(work func()) {
	for {
		work()
		c.busy.Done()
		select {
		case work = <-c.next:
		case <-time.After(idleTime):
			return
		}
	}
}

// Wait returns when all work has ended.
func (c *crew) Wait() { c.busy.Wait() }
