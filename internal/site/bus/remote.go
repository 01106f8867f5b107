package bus

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

const (
	// failoverTime covers the election of a new leader, NATS's or the Routers'.
	failoverTime = 20 * time.Second
	retryPause   = 200 * time.Millisecond
)

// unreachable is an error that matches [ErrUnreachable], in its own words.
type unreachable struct{ error }

func (e unreachable) Unwrap() []error { return []error{e.error, ErrUnreachable} }

func (l *Link) dial() (*session, error) {
	s, err := l.open(l.opts.Dial, func() {})
	if err != nil && !errors.Is(err, nats.ErrAuthorization) {
		return nil, unreachable{err}
	}
	return s, err
}

// outage is a run of failures on a cluster. There a connection outlives the
// leaders behind it, so work is tried again for a while whatever stopped it.
type outage struct {
	final func(error) bool
	since time.Time
}

// ride returns nil if work that began at that moment and failed with err is to be tried again.
func (o *outage) ride(ctx context.Context, began time.Time, err error) error {
	if _, refused := errors.AsType[*protocol.Refusal](err); refused || o.final(err) {
		return err
	}
	if o.since.IsZero() || time.Since(began) > failoverTime/2 { // It had been working.
		o.since = time.Now()
	}
	switch {
	case time.Since(o.since) < failoverTime:
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
		}
		return nil
	case errors.Is(err, nats.ErrNoResponders):
		return unreachable{errors.New("no Router answers on the cluster; start one with factory serve")}
	default:
		return unreachable{fmt.Errorf("the cluster does not answer: %w", err)}
	}
}
