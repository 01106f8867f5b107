package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

const (
	// keepAlive is shorter than the time after which proxies commonly drop a quiet connection.
	keepAlive = 25 * time.Second
	// gather is the least time between two flushes to one client.
	gather = 50 * time.Millisecond
	// writePatience is how long a client may refuse to read.
	writePatience = time.Minute
)

// events sends the journal as server-sent events: from now on, or after the event that the client names.
func (s *server) events(w http.ResponseWriter, r *http.Request) error {
	last, err := s.feed.end(r.Context())
	if err != nil {
		return err
	}
	out := eventStream{w: w, control: http.NewResponseController(w), sent: last}
	if id := cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after")); id != "" {
		out.sent, err = strconv.ParseUint(id, 10, 64)
		if err != nil {
			return refuse(http.StatusBadRequest, "the event to resume after must be given by its seq, not %q", id)
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // for nginx
	// With an id from the start, a client that is cut off before any event can still resume.
	fmt.Fprintf(w, "retry: 1000\nid: %d\n\n", out.sent)
	_ = s.stream(r.Context(), &out) // Whatever ended it, the client's remedy is to resume.
	return nil
}

func (s *server) stream(ctx context.Context, out *eventStream) error {
	for {
		events, grown, complete := s.feed.after(out.sent)
		if !complete {
			if err := s.catchUp(ctx, out); err != nil {
				return err
			}
			continue
		}
		for _, e := range events {
			if err := out.send(e); err != nil {
				return err
			}
		}
		if err := out.control.Flush(); err != nil {
			return err
		}
		select {
		case <-grown:
			time.Sleep(gather)
		case <-time.After(keepAlive):
			if err := out.write(": still here\n\n"); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// catchUp sends, from the journal itself, what the feed no longer contains.
func (s *server) catchUp(ctx context.Context, out *eventStream) error {
	before := out.sent
	err := s.factory.Events(ctx, factory.EventFilter{}, out.send)
	if err == nil && out.sent == before {
		return errors.New("the journal has lost events")
	}
	return err
}

type eventStream struct {
	w       http.ResponseWriter
	control *http.ResponseController
	// sent is the Seq of the last event that the client has.
	sent uint64
}

// send passes over an event that the client has.
func (s *eventStream) send(e factory.Event) error {
	if e.Seq <= s.sent {
		return nil
	}
	s.sent = e.Seq
	return errors.Join(s.write(fmt.Sprintf("id: %d\ndata: ", e.Seq)), jsonview.Event(s.w, e), s.write("\n"))
}

func (s *eventStream) write(text string) error {
	if err := s.control.SetWriteDeadline(time.Now().Add(writePatience)); err != nil {
		return err
	}
	_, err := fmt.Fprint(s.w, text)
	return err
}
