package factory

import (
	"context"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/operator/describe"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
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
	// Warnings has a line for each warning of the job that it ends.
	Warnings string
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

// Events calls visit with the journal's events, in order, until it returns an
// error. The store is not held during those calls, so visit may be slow.
func (f *Factory) Events(ctx context.Context, filter EventFilter, visit func(Event) error) error {
	defer f.site.Client.StayConnected(ctx)()
	id := filter.Pipeline
	if id != "" {
		p, err := f.one(ctx, id)
		if err != nil {
			return err
		}
		id = p.ID
	}
	history, ended := f.site.Client.History(), false
	for {
		page, more, err := history.Next(ctx, func(e beads.Event) bool { return id == "" || e.Pipeline == id })
		for _, e := range page {
			if err := visit(viewEvent(e, f.site.Store)); err != nil {
				return err
			}
			ended = ended && e.Type != beads.PipelineReopened || id != "" && (e.Type == beads.PipelineCompleted || e.Type == beads.PipelineAborted)
		}
		switch {
		case err != nil:
			return err
		case more:
		case !filter.Follow || ended:
			return nil
		default:
			if err := history.Await(ctx); err != nil {
				return err
			}
		}
	}
}

// TailOptions configure [Factory.Tail]. Both functions must be set.
type TailOptions struct {
	// OnStart is called first, with the Seq of the last event so far, or 0.
	OnStart func(seq uint64)
	// OnEvent gets each later event once, in order. Being slow holds up no step.
	OnEvent func(Event)
}

// Tail follows the journal from its present end until ctx ends, and returns
// why it stopped. Unlike [Factory.Events] it reads no history and never polls
// a journal, but it stays connected, so this process may come to host the Router.
func (f *Factory) Tail(ctx context.Context, opts TailOptions) error {
	return f.site.Client.Tail(ctx, opts.OnStart, func(e beads.Event) { opts.OnEvent(viewEvent(e, f.site.Store)) })
}

func viewEvent(e beads.Event, dir store.Dir) Event {
	event := Event{
		Seq: e.Seq, Time: e.Time, Type: e.Type, Pipeline: e.Pipeline, Step: e.Step,
		Attempt: e.Attempt, Agent: e.Agent, Ask: e.Ask, Message: describe.Event(e, dir),
	}
	if e.Result != nil {
		event.Usage, event.Warnings = e.Result.Usage, strings.Join(e.Result.Warnings, "\n")
	}
	if e.Type == beads.AttemptFailed || e.Type == beads.AttemptRefused {
		event.FailureType = e.Result.Failure.Type
	}
	return event
}
