package site

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
)

// eventsPerPage bounds how much is read while the store may be locked.
const eventsPerPage = 100_000

// History reads the journal's events from the first on, a page at a time. The
// store is not held between pages, so its reader may be slow.
type History struct {
	client *Client
	cursor journal.Cursor
	// seq is the number of the last event read.
	seq uint64
}

// History returns a reader at the journal's beginning.
func (c *Client) History() *History { return &History{client: c} }

// Next returns the next events that match, and reports whether it stopped short
// of the journal's end. After an error it returns those that were read before.
func (h *History) Next(ctx context.Context, match func(beads.Event) bool) (page []beads.Event, more bool, err error) {
	c := h.client
	if !c.Exists() {
		return nil, false, nil
	}
	err = c.Link.Do(ctx, func(ctx context.Context, conn *nats.Conn) error {
		return h.cursor.Read(ctx, conn, c.Subjects, func(commit []beads.Event) error {
			for _, e := range commit {
				h.seq = e.Seq
				if match(e) {
					page = append(page, e)
				}
			}
			if len(page) >= eventsPerPage {
				return journal.Stop
			}
			return nil
		})
	})
	return page, len(page) >= eventsPerPage, err
}

// Await returns once there may be more to read.
func (h *History) Await(ctx context.Context) error {
	for !h.client.server.grown(ctx, h.cursor, h.seq) {
		if err := Pause(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Tail calls start with the number of the last event so far, and then visit
// with each later event, until ctx ends.
func (c *Client) Tail(ctx context.Context, start func(seq uint64), visit func(beads.Event)) error {
	var (
		cursor journal.Cursor
		last   uint64
	)
	if c.Exists() {
		err := c.Persist(ctx, func(ctx context.Context, conn *nats.Conn) (err error) {
			// In this order, so that the cursor is not ahead of the number.
			cursor, err = journal.End(ctx, conn, c.Subjects)
			if err == nil {
				last, err = c.LastSeq(ctx)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	start(last)
	if err := c.awaitJournal(ctx); err != nil {
		return err
	}
	return c.Persist(ctx, func(ctx context.Context, conn *nats.Conn) error {
		return cursor.Follow(ctx, conn, c.Subjects, func(commit []beads.Event) error {
			for _, e := range commit {
				if e.Seq > last {
					visit(e)
				}
			}
			return nil
		})
	})
}

func (c *Client) awaitJournal(ctx context.Context) error {
	for !c.Exists() {
		if err := Pause(ctx); err != nil {
			return err
		}
	}
	return nil
}
