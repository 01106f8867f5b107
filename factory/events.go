package factory

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/meter"
)

// Event is one entry of the journal. Fields that do not apply are zero.
type Event struct {
	// Seq numbers the whole journal's events from 1.
	Seq  uint64
	Time time.Time
	// Type may be one that a later release has added.
	Type           beads.EventType
	Pipeline, Step string
	Attempt        int
	Agent          string
	FailureType    escalation.Type
	// Usage is that of the attempt, or the part of one, that it ends.
	Usage meter.Usage
	// Ask is the id of the Ask that it opens, belongs to or answers.
	Ask string
	// Message says it in words, for people. It may hold a step's own text.
	Message string
	// Bead is where the step stood just then. Only [Factory.Follow] sets it.
	Bead *Bead
}

// EventFilter picks events.
type EventFilter struct {
	// Pipeline, if set, leaves out the others' events.
	Pipeline string
	// Follow waits for new events: until the pipeline ends if one is named,
	// and otherwise until the context does.
	Follow bool
}

// eventsPerVisit bounds how much is read while the store may be locked.
const eventsPerVisit = 100_000

// Events calls visit with the journal's events, in order, until it returns an
// error. The store is not held during those calls, so visit may be slow.
func (f *Factory) Events(ctx context.Context, filter EventFilter, visit func(Event) error) error {
	defer f.stayConnected(ctx)()
	r := eventReader{factory: f}
	if filter.Pipeline != "" {
		p, err := f.one(ctx, filter.Pipeline)
		if err != nil {
			return err
		}
		r.pipeline = p.ID
	}
	for {
		page, full, err := r.next(ctx)
		for _, e := range page {
			if err := visit(e); err != nil {
				return err
			}
		}
		if err != nil || !full && (!filter.Follow || r.ended) {
			return err
		}
		for !full && !r.grown(ctx) {
			if err := pause(ctx); err != nil {
				return err
			}
		}
	}
}

type eventReader struct {
	factory *Factory
	// pipeline is an id, or "" for all.
	pipeline string
	cursor   journal.Cursor
	seen     uint64
	// ended is set once that pipeline's end has been read.
	ended bool
}

// grown reports whether there may be more to read. On one machine it leaves the store alone to find out.
func (r *eventReader) grown(ctx context.Context) bool {
	if !r.factory.OnCluster() {
		return journal.Mark(r.factory.store.Mark()).Read() > r.seen
	}
	end, err := r.factory.journalEnd(ctx)
	return err != nil || r.cursor.Behind(end)
}

// next reads on, and reports whether it stopped short of the journal's end.
func (r *eventReader) next(ctx context.Context) (page []Event, full bool, err error) {
	f := r.factory
	if !f.exists() {
		return nil, false, nil
	}
	err = f.link.Do(ctx, func(ctx context.Context, conn *nats.Conn) error {
		return r.cursor.Read(ctx, conn, f.subjects, func(commit []beads.Event) error {
			for _, e := range commit {
				if r.seen = e.Seq; r.pipeline == "" || r.pipeline == e.Pipeline {
					page = append(page, f.describe(e))
					r.ended = r.ended || r.pipeline != "" && (e.Type == beads.PipelineCompleted || e.Type == beads.PipelineAborted)
				}
			}
			if full = len(page) >= eventsPerVisit; full {
				return journal.Stop
			}
			return nil
		})
	})
	return page, full, err
}

func (f *Factory) describe(e beads.Event) Event {
	event := Event{
		Seq: e.Seq, Time: e.Time, Type: e.Type, Pipeline: e.Pipeline, Step: e.Step,
		Attempt: e.Attempt, Agent: e.Agent, Ask: e.Ask, Message: f.message(e),
	}
	if e.Result != nil {
		event.Usage = e.Result.Usage
	}
	if e.Type == beads.AttemptFailed || e.Type == beads.AttemptRefused {
		event.FailureType = e.Result.Failure.Type
	}
	return event
}
