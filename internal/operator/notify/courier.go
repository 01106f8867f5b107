package notify

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/workflows"
)

const (
	// A failed message is tried again after firstRetry, doubling up to maxRetry.
	firstRetry = 250 * time.Millisecond
	maxRetry   = 15 * time.Minute
	// One process tries a message maxTries times. When it leaves, a receiver gets lastTries more in all.
	maxTries  = 24
	lastTries = 5
	// sendTimeout bounds one try, recordTimeout its record, and lease both with room to spare.
	sendTimeout   = 10 * time.Second
	recordTimeout = 2 * time.Second
	lease         = time.Minute
)

// courier serves one receiver.
type courier struct {
	Options
	receiver workflows.Notify
	key      string
	send     Send
	// retries are by topic. They are not stored, so a new process tries at once.
	retries map[string]retryState
	// unrecorded has been delivered, and the ledger does not say so yet.
	unrecorded *notice
}

type retryState struct {
	tries int
	next  time.Time
}

// progress is what a step came to.
type progress int

const (
	idle progress = iota
	delivered
	failed
	// contended is another notifier's turn.
	contended
)

func (c *courier) serve(ctx context.Context, closing <-chan struct{}) {
	due := func(n notice) bool {
		s, now := c.retries[n.topic()], c.Clock.Now()
		return s.tries < maxTries && !now.Before(s.next) && !now.Before(n.readyAt)
	}
	for ctx.Err() == nil {
		if c.step(ctx, due) == delivered {
			continue
		}
		select {
		case <-closing:
			return
		case <-ctx.Done():
		case <-c.Clock.After(c.Poll):
		}
	}
}

func (c *courier) drain(ctx context.Context) {
	for failures := 0; failures < lastTries && ctx.Err() == nil; {
		wait := c.Poll
		switch c.step(ctx, func(notice) bool { return true }) {
		case idle:
			return
		case delivered:
			continue
		case failed:
			wait, failures = backoff(failures), failures+1
			if failures == lastTries {
				continue
			}
		case contended:
		}
		select {
		case <-ctx.Done():
		case <-c.Clock.After(wait):
		}
	}
	c.Logger.Warn().Msg("notify: leaving before all is known to be delivered; the next run, resume or serve tries again")
}

func backoff(earlierFailures int) time.Duration {
	return min(firstRetry<<min(earlierFailures, 20), maxRetry)
}

// step sends one notice: of the owed notices that are wanted, the notice that has failed least.
func (c *courier) step(ctx context.Context, wanted func(notice) bool) progress {
	n, p, err := c.claim(ctx, wanted)
	switch {
	case errors.Is(err, ErrChanged):
		return contended
	case err != nil:
		c.report(ctx, err)
		return failed
	case n == nil:
		return p
	}
	try, cancel := context.WithTimeoutCause(ctx, sendTimeout, errors.New("no answer within "+sendTimeout.String()))
	defer cancel()
	if err := c.send(try, c.Origin.message(*n, c.Clock.Now())); err == nil {
		p, c.unrecorded = delivered, n
	} else {
		tries := c.retries[n.topic()].tries
		p, c.retries[n.topic()] = failed, retryState{tries + 1, c.Clock.Now().Add(backoff(tries))}
		if tries == 0 {
			c.Logger.Warn().Err(err).Msg("notify: a delivery failed, and will be tried again")
		}
	}
	record, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	c.report(record, c.release(record))
	return p
}

// claim picks a notice and takes the right to send it. Without a notice it says why.
func (c *courier) claim(ctx context.Context, wanted func(notice) bool) (*notice, progress, error) {
	if c.unrecorded != nil {
		if err := c.release(ctx); err != nil {
			return nil, failed, err
		}
	}
	l, revision, err := c.load(ctx)
	if err != nil {
		return nil, failed, err
	}
	board, err := c.Board(ctx, l.after()) // It is read second, so that it is never older than the ledger.
	if err != nil {
		return nil, failed, err
	}
	now := c.Clock.Now()
	owed, topics := l.owed(c.receiver, board, now), map[string]bool{}
	for _, n := range owed {
		topics[n.topic()] = true
	}
	maps.DeleteFunc(c.retries, func(topic string, _ retryState) bool { return !topics[topic] })
	owed = slices.DeleteFunc(owed, func(n notice) bool { return !wanted(n) })
	switch {
	case len(owed) == 0:
		return nil, idle, nil
	case l.Sender != "" && l.Sender != c.ID && now.Before(l.Until) && c.Alive(l.Sender):
		return nil, contended, nil
	}
	n := slices.MinFunc(owed, func(a, b notice) int { return c.retries[a.topic()].tries - c.retries[b.topic()].tries })
	l.forget(board)
	l.Sender, l.Until = c.ID, now.Add(lease)
	return &n, idle, c.save(ctx, l, revision)
}

// release gives up the right to send, and records what was delivered.
func (c *courier) release(ctx context.Context) error {
	for {
		l, revision, err := c.load(ctx)
		if err != nil {
			return err
		}
		if l.Sender == c.ID {
			l.Sender, l.Until = "", time.Time{}
		}
		if c.unrecorded != nil {
			l.record(*c.unrecorded, c.Clock.Now())
		}
		if err = c.save(ctx, l, revision); err == nil {
			c.unrecorded = nil
		}
		if !errors.Is(err, ErrChanged) {
			return err
		}
	}
}

// load returns the receiver's ledger, which it starts if there is none.
func (c *courier) load(ctx context.Context) (l ledger, revision uint64, err error) {
	for {
		data, revision, err := c.Store.Load(ctx, c.key)
		if err != nil {
			return l, 0, err
		}
		if revision > 0 {
			err = json.Unmarshal(data, &l)
			return l, revision, err
		}
		board, err := c.Board(ctx, math.MaxUint64)
		if err == nil {
			err = c.save(ctx, newLedger(c.receiver, board.Seq), 0)
		}
		if err != nil && !errors.Is(err, ErrChanged) {
			return l, 0, err
		}
	}
}

func (c *courier) save(ctx context.Context, l ledger, revision uint64) error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return c.Store.Save(ctx, c.key, data, revision)
}

// report logs trouble with the factory itself, which its commands tell the user of anyway.
func (c *courier) report(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		c.Logger.Debug().Err(err).Msg("notify: the ledger or the state is out of reach")
	}
}
