package inspect

import (
	"context"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/adapter"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
)

// Said is an agent's event, or a line that a process printed, as a log has kept it.
type Said struct {
	agents.Event
	Pipeline, Step string
	Attempt        int
	// Started is when its job did. A log has no times of its own.
	Started time.Time
	Printed bool
}

// Activity reads attempts' logs back into the form that is the same for every agent, oldest first.
func Activity(ctx context.Context, s *site.Site, filter LogFilter, visit func(Said)) error {
	replays := map[int]*adapter.Replay{}
	err := readLogs(ctx, s, filter, func(piece logPiece) error {
		if replays[piece.Number] == nil {
			replays[piece.Number] = newReplay(piece, s.Env, visit)
		}
		_, err := io.Copy(replays[piece.Number], piece.content)
		if !piece.Ended.IsZero() {
			replays[piece.Number].End()
		}
		return err
	})
	for _, job := range slices.Sorted(maps.Keys(replays)) {
		replays[job].End()
	}
	return err
}

func newReplay(piece logPiece, env []string, visit func(Said)) *adapter.Replay {
	workflow := piece.pipeline.Workflow
	masker := secret.New(env, workflow.Secrets) // A secret that was streamed in pieces is whole only here.
	say := func(e agents.Event, printed bool) {
		visit(Said{e, piece.pipeline.ID, piece.step, piece.Attempt, piece.Started, printed})
	}
	emit := func(e agents.Event) {
		if e.Kind != agents.Usage {
			e.Text = masker.String(e.Text)
			say(e, false)
		}
	}
	return adapter.NewReplay(workflow.Agents[piece.Agent].Use, emit, func(line string) {
		say(agents.Event{Kind: agents.Text, Text: text.Settled(line)}, true)
	})
}
