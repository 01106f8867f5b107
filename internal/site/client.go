package site

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/site/bus"
)

// Client sends requests to the Router, wherever that runs, and reads the state
// from a replica of its own. It is safe for concurrent use.
type Client struct {
	Subjects protocol.Subjects
	Link     *bus.Link
	Cache    *journal.Cache

	server  server
	replica *replica.Replica
	logger  zerolog.Logger
}

// server is what a client must know of the NATS server at the other end of its link.
type server interface {
	// exists reports whether there is a journal to read.
	exists() bool
	// call is one try at a request.
	call(ctx context.Context, conn *nats.Conn, request protocol.Request, value any) error
	// unmet returns the function for [View.Stalled], given the Router's reply to
	// [protocol.Sync], or nil if no Router is running.
	unmet(synced *protocol.Synced) func(*fold.Pipeline, *fold.Bead) string
	// routerless reports whether the error of a call means that reading may go on without a Router.
	routerless(err error) bool
	// stayConnected is as [Client.StayConnected].
	stayConnected(ctx context.Context) (release func())
	// grown reports whether the journal may hold more than a reader has read: up to cursor, the event numbered seq.
	grown(ctx context.Context, cursor journal.Cursor, seq uint64) bool
}

// Exists reports whether there is a journal to read. Reading never makes one.
func (c *Client) Exists() bool { return c.server.exists() }

// StayConnected keeps one connection to a cluster for several calls. On one
// machine it does nothing, since there a connection may hold the store's lock.
func (c *Client) StayConnected(ctx context.Context) (release func()) {
	return c.server.stayConnected(ctx)
}

// Ask sends a request to the Router until it is answered, and decodes the reply into value unless that is nil.
func (c *Client) Ask(ctx context.Context, request protocol.Request, value any) error {
	return c.Link.Do(ctx, func(ctx context.Context, conn *nats.Conn) error {
		return c.Call(ctx, conn, request, value)
	})
}

// Call is one try at [Client.Ask], over a connection that the caller has.
func (c *Client) Call(ctx context.Context, conn *nats.Conn, request protocol.Request, value any) error {
	return c.server.call(ctx, conn, request, value)
}

// Persist is [bus.Link.Do] for work that outwaits a host that has been stopped, or a cluster that is down.
func (c *Client) Persist(ctx context.Context, work func(context.Context, *nats.Conn) error) error {
	const warnEvery = 30 * time.Second
	var warned time.Time
	for {
		err := c.Link.Do(ctx, work)
		if !errors.Is(err, bus.ErrUnreachable) {
			return err
		}
		if time.Since(warned) > warnEvery {
			c.logger.Warn().Err(err).Msg("still waiting")
			warned = time.Now()
		}
		if err := Pause(ctx); err != nil {
			return err
		}
	}
}

// View is the factory's state, for as long as one call of [Read] lasts.
type View struct {
	*fold.State
	unmet func(*fold.Pipeline, *fold.Bead) string
}

// Stalled says why a step of p that could start has no worker, or returns "".
func (v View) Stalled(p *fold.Pipeline) string {
	if v.unmet == nil {
		return ""
	}
	for _, b := range p.Ready(time.Now()) {
		if why := v.unmet(p, b); why != "" {
			return b.Step.ID + ": " + why
		}
	}
	return ""
}

// Read returns what read makes of the state, which holds all that the Router
// had committed when Read was called. The result must keep nothing that the
// fold may change, and read must not call Read.
func Read[T any](ctx context.Context, c *Client, read func(View) (T, error)) (result T, err error) {
	var view View
	if c.Exists() {
		err = c.Link.Do(ctx, func(ctx context.Context, conn *nats.Conn) (err error) {
			view.unmet, err = c.catchUp(ctx, conn)
			return err
		})
	}
	if err != nil {
		return result, err
	}
	// The link has been let go of, so a long view does not hold the store.
	err = c.replica.View(func(state *fold.State) (err error) {
		view.State = state
		result, err = read(view)
		return err
	})
	return result, err
}

func (c *Client) catchUp(ctx context.Context, conn *nats.Conn) (unmet func(*fold.Pipeline, *fold.Bead) string, _ error) {
	var synced protocol.Synced
	switch err := c.Call(ctx, conn, protocol.Request{Sync: &protocol.Sync{}}, &synced); {
	case err == nil:
		return c.server.unmet(&synced), c.replica.CatchUp(ctx, conn, synced.Seq)
	case c.server.routerless(err):
		return c.server.unmet(nil), c.replica.ReadAll(ctx, conn)
	default:
		return nil, err
	}
}

// Pipeline returns a copy of the pipeline that a user means by a name, which the caller may change.
func (c *Client) Pipeline(ctx context.Context, name string) (*fold.Pipeline, error) {
	return Read(ctx, c, func(v View) (*fold.Pipeline, error) {
		p, err := replica.Find(v.State, name)
		if err != nil {
			return nil, err
		}
		return replica.Copy(p)
	})
}

// IDs returns the ids of the pipelines that a user means by some names, oldest first.
func (c *Client) IDs(ctx context.Context, names ...string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	return Read(ctx, c, func(v View) (ids []string, _ error) {
		selected, err := replica.Select(v.State, names)
		for _, p := range selected {
			ids = append(ids, p.ID)
		}
		return ids, err
	})
}

// LastSeq returns the number of the last event that has been committed, or 0.
func (c *Client) LastSeq(ctx context.Context) (uint64, error) {
	return Read(ctx, c, func(v View) (uint64, error) { return v.Seq, nil })
}

// End returns a cursor behind all that is in the journal now.
func (c *Client) End(ctx context.Context) (end journal.Cursor, err error) {
	err = c.Link.Do(ctx, func(ctx context.Context, conn *nats.Conn) error {
		end, err = journal.End(ctx, conn, c.Subjects)
		return err
	})
	return end, err
}
