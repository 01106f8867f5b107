package site

import (
	"context"
	"encoding/json"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// Inbox collects the live output of every pipeline, as messages that each hold
// a [protocol.Batch]. When it is full, more are dropped.
type Inbox chan *nats.Msg

// NewInbox returns an inbox that nothing fills yet.
func NewInbox() Inbox { return make(Inbox, 512) }

// Filling returns work that is done with the inbox subscribed to a factory's output.
func (in Inbox) Filling(subjects protocol.Subjects, work func(context.Context, *nats.Conn) error) func(context.Context, *nats.Conn) error {
	return func(ctx context.Context, conn *nats.Conn) error {
		sub, err := conn.ChanSubscribe(subjects.Output("*"), in)
		if err != nil {
			return err
		}
		defer sub.Unsubscribe() //nolint:errcheck // It fails only if the connection is gone.
		return work(ctx, conn)
	}
}

// Batch decodes one of an inbox's messages. One that cannot be read gives a batch with no entries.
func Batch(msg *nats.Msg) protocol.Batch {
	var batch protocol.Batch
	if json.Unmarshal(msg.Data, &batch) != nil {
		return protocol.Batch{}
	}
	return batch
}

// Outputs calls visit with every pipeline's output from now on, until ctx ends.
func (c *Client) Outputs(ctx context.Context, visit func(protocol.Batch)) error {
	if err := c.awaitJournal(ctx); err != nil {
		return err
	}
	inbox := NewInbox()
	return c.Persist(ctx, inbox.Filling(c.Subjects, func(ctx context.Context, _ *nats.Conn) error {
		for {
			select {
			case msg := <-inbox:
				visit(Batch(msg))
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}))
}
