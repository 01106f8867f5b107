package factory

import (
	"context"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/operator/inspect"
	"github.com/ralphfactory/ralph-factory/meter"
)

// Output is something that a running step has said: an agent's event, or text
// that a script printed. Secrets are masked, but it is not safe for a terminal.
//
// Output is not stored, and some is dropped when it comes faster than it is
// taken. [Factory.Logs] has all of it, up to 64 MiB a job.
type Output struct {
	Time           time.Time
	Pipeline, Step string
	// Kind says which of the next four are set, as in [agents.Event].
	Kind       agents.EventKind
	Text, Tool string
	Failed     bool
	Usage      meter.Usage
	// Partial marks whole lines of a block that goes on until the step's next [Event].
	Partial bool
	// Omitted counts the bytes that are known to be left out, in or around Text.
	Omitted int
	// Attempt counts all of the step's executions, from 1. Only [Factory.Activity] sets it.
	Attempt int
}

// Outputs calls visit with what any pipeline's steps say from now on, until ctx
// ends. It keeps the store in use for that long.
func (f *Factory) Outputs(ctx context.Context, visit func(Output)) error {
	return f.site.Client.Outputs(ctx, eachOutput(visit))
}

// Activity calls visit with what attempts said, oldest first, as read back from
// their logs. A line that a process printed is Partial, and each Time is when its job began.
func (f *Factory) Activity(ctx context.Context, filter LogFilter, visit func(Output)) error {
	return inspect.Activity(ctx, f.site, inspect.LogFilter(filter), func(s inspect.Said) {
		visit(Output{
			Time: s.Started, Pipeline: s.Pipeline, Step: s.Step, Attempt: s.Attempt,
			Kind: s.Kind, Text: s.Text, Tool: s.Tool, Failed: s.Failed, Partial: s.Printed,
		})
	})
}

// eachOutput returns a function that calls visit with each entry of a batch.
func eachOutput(visit func(Output)) func(protocol.Batch) {
	return func(batch protocol.Batch) {
		for _, e := range batch.Entries {
			visit(Output{
				Time: e.Time, Pipeline: batch.Job.Pipeline, Step: batch.Job.Step, Kind: agents.EventKind(e.Kind),
				Text: e.Text, Tool: e.Tool, Failed: e.Failed, Usage: e.Usage, Partial: e.Partial, Omitted: e.Omitted,
			})
		}
	}
}
