// Package notify tells webhooks and commands of Asks and of pipelines' ends.
//
// It keeps no queue. What a receiver is owed is the difference between the
// factory's state and a stored ledger of what that receiver has been told, so
// nothing is lost with a process, and an answered Ask is owed to nobody.
// Delivery is at least once: a crash between a send and its record repeats it.
package notify

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/workflows"
)

// Clock tells the time, and waits.
type Clock struct {
	Now   func() time.Time
	After func(time.Duration) <-chan time.Time
}

// Options configure a Notifier.
type Options struct {
	Receivers []workflows.Notify
	// Board returns [BoardOf] the factory's state as it is now.
	Board func(ctx context.Context, after uint64) (Board, error)
	Store Store
	// Open makes the function that delivers to a receiver. See [Outlet.Open].
	Open  func(workflows.Notify) (Send, error)
	Clock Clock
	// Poll is the time between two looks at the board.
	Poll time.Duration
	// ID names this notifier among the factory's notifiers. Alive reports whether another notifier still exists.
	ID     string
	Alive  func(id string) bool
	Origin Origin
	Logger zerolog.Logger
}

// Notifier serves a factory's receivers. Any number may do so at once, in any processes.
type Notifier struct{ couriers []*courier }

// New leaves out, with a warning, each receiver that cannot be reached from this process.
func New(opts Options) *Notifier {
	n, seen := &Notifier{}, map[string]bool{}
	for i, r := range opts.Receivers {
		// The address has its references unfilled, so every process comes to the same key.
		identity, _ := json.Marshal([]any{r.Webhook, r.Command, r.Format, r.On}) // It is only strings.
		sum := sha256.Sum256(identity)
		c := &courier{Options: opts, receiver: r, key: fmt.Sprintf("%x", sum[:16]), retries: map[string]retryState{}}
		c.Logger = opts.Logger.With().Int("receiver", i+1).Logger()
		var err error
		c.send, err = opts.Open(r)
		if err != nil {
			c.Logger.Warn().Err(err).Msg("notify: this command cannot send")
		} else if !seen[c.key] {
			seen[c.key], n.couriers = true, append(n.couriers, c)
		}
	}
	return n
}

// each works for every receiver at once, so that a slow receiver delays no other.
func (n *Notifier) each(work func(*courier)) {
	var working sync.WaitGroup
	for _, c := range n.couriers {
		working.Go(func() { work(c) })
	}
	working.Wait()
}

// Enrol starts the ledgers of new receivers. Only ends that come after it are told to them.
func (n *Notifier) Enrol(ctx context.Context) {
	n.each(func(c *courier) {
		_, _, err := c.load(ctx)
		c.report(ctx, err)
	})
}

// Run delivers until closing is closed. It then sends what is owed without
// waiting for more, gives a failing receiver a few tries, and returns. The
// caller bounds that with ctx.
func (n *Notifier) Run(ctx context.Context, closing <-chan struct{}) {
	n.each(func(c *courier) {
		c.serve(ctx, closing)
		c.drain(ctx)
	})
}

// TellEnds tries once to deliver the ends that are owed, unless another notifier is at work.
func (n *Notifier) TellEnds(ctx context.Context) {
	n.each(func(c *courier) {
		for ctx.Err() == nil {
			if c.step(ctx, func(n notice) bool { return n.cause == nil }) != delivered {
				return
			}
		}
	})
}
