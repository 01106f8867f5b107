package worker

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// decline follows an order that cannot be read whole. A job with a key of a later
// release is failed, since it would otherwise run without what the key asks for.
func (w *Worker) decline(order protocol.Order, err error) {
	w.opts.Logger.Warn().Err(err).Msg("refused an order")
	if order.Start == nil || !errors.Is(err, protocol.ErrVersion) {
		return
	}
	failure := escalation.Analyze(escalation.Setup, err.Error(), nil)
	// The job's orphans have not been ended, and must not be forgotten.
	result := beads.Result{Failure: &failure, Lost: len(order.Start.Orphans) > 0}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.report(protocol.Completion{Worker: w.opts.ID, Job: order.Start.ID, Result: result})
}

// watchVersion has a cluster's worker say so when the Router is of another
// release. On one machine the worker's own command is refused, and says so.
func (w *Worker) watchVersion(ctx context.Context, conn *nats.Conn) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	if w.opts.Offer.Home != "" {
		go w.opts.Subjects.WatchVersion(ctx, conn, func(err error) {
			w.opts.Logger.Warn().Err(err).Msg("this worker gets no job")
		})
	}
	return stop
}
