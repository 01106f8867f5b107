package factory

import (
	"context"
	"fmt"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// Pause lets no new step of a pipeline start until it is resumed. Steps that
// have started run on, retries included.
func (f *Factory) Pause(ctx context.Context, pipeline string) (Pipeline, error) {
	id, err := f.toChange(ctx, pipeline)
	if err == nil {
		err = f.ask(ctx, protocol.Request{By: operator(), Pause: &protocol.Pause{Pipeline: id}}, nil)
	}
	if err != nil {
		return Pipeline{}, err
	}
	return f.one(ctx, id)
}

// Cancel aborts a pipeline, and returns once its processes are gone. Its work is kept.
func (f *Factory) Cancel(ctx context.Context, pipeline string) (Pipeline, error) {
	id, err := f.toChange(ctx, pipeline)
	if err == nil {
		err = f.ask(ctx, protocol.Request{By: operator(), Cancel: &protocol.Cancel{Pipeline: id}}, nil)
	}
	if err == nil {
		err = f.awaitStop(ctx, id)
	}
	if err != nil {
		return Pipeline{}, err
	}
	f.tellEnds(ctx)
	return f.one(ctx, id)
}

// toChange returns the id of a pipeline that this process may change.
func (f *Factory) toChange(ctx context.Context, pipeline string) (string, error) {
	if err := f.mayChange(); err != nil {
		return "", err
	}
	p, err := f.one(ctx, pipeline)
	return p.ID, err
}

// stopTimeout is far more than a worker needs to end a job.
const stopTimeout = 30 * time.Second

// awaitStop waits for an aborted pipeline's jobs to end, and ends its orphans.
func (f *Factory) awaitStop(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, stopTimeout,
		fmt.Errorf("the pipeline %s is aborted, but the command that drives it has not ended its steps; is it stopped?", id))
	defer cancel()
	for {
		p, err := f.snapshot(ctx, id)
		if err != nil {
			return err
		}
		if p.Outcome == "" || !p.CanMove() {
			return f.runner.EndOrphans(map[string][]int{id: p.Orphans})
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

// pause is the wait between two looks at something that sends no word.
func pause(ctx context.Context) error {
	select {
	case <-time.After(100 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
