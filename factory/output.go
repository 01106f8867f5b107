package factory

import (
	"context"
	"encoding/json"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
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
}

// outputBacklog is how many batches wait for a reader before more are dropped.
const outputBacklog = 512

// Outputs calls visit with what any pipeline's steps say from now on, until ctx
// ends. It keeps the store in use for that long.
func (f *Factory) Outputs(ctx context.Context, visit func(Output)) error {
	for !f.exists() {
		if err := pause(ctx); err != nil {
			return err
		}
	}
	batches := make(chan *nats.Msg, outputBacklog)
	return f.persist(ctx, f.listening(batches, func(ctx context.Context, _ *nats.Conn) error {
		for {
			select {
			case msg := <-batches:
				_, outputs := decodeOutputs(msg)
				for _, o := range outputs {
					visit(o)
				}
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}))
}

// listening has work done with every pipeline's output going to batches.
func (f *Factory) listening(batches chan *nats.Msg, work func(context.Context, *nats.Conn) error) func(context.Context, *nats.Conn) error {
	return func(ctx context.Context, conn *nats.Conn) error {
		sub, err := conn.ChanSubscribe(f.subjects.Output("*"), batches)
		if err != nil {
			return err
		}
		defer sub.Unsubscribe() //nolint:errcheck // It fails only if the connection is gone.
		return work(ctx, conn)
	}
}

// decodeOutputs returns nothing for a message that it cannot read.
func decodeOutputs(msg *nats.Msg) (job protocol.JobID, outputs []Output) {
	var batch protocol.Batch
	if json.Unmarshal(msg.Data, &batch) != nil {
		return job, nil
	}
	for _, s := range batch.Entries {
		outputs = append(outputs, Output{
			Time: s.Time, Pipeline: batch.Job.Pipeline, Step: batch.Job.Step, Kind: agents.EventKind(s.Kind),
			Text: s.Text, Tool: s.Tool, Failed: s.Failed, Usage: s.Usage, Partial: s.Partial, Omitted: s.Omitted,
		})
	}
	return batch.Job, outputs
}
