package worker

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
)

// serveChecks checks evidence on the operator's behalf, so that it is done in
// the environment that the pipeline runs in. A check ends with its connection,
// since the operator's command then asks again.
func (w *Worker) serveChecks(ctx context.Context, conn *nats.Conn) (*nats.Subscription, error) {
	var joiner protocol.Joiner
	return conn.Subscribe(w.opts.Subjects.Checks(w.opts.ID), func(msg *nats.Msg) {
		data, whole := joiner.Add(msg.Header, msg.Data)
		if !whole {
			return
		}
		reply := func(v protocol.Verdict) {
			_ = protocol.Respond(conn, msg.Reply, v) // If the connection is gone, so is the question.
		}
		job, err := protocol.Open[protocol.Job](data, protocol.Command, protocol.Worker)
		if err != nil {
			reply(protocol.Verdict{Problem: err.Error()})
			return
		}
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.life.Err() != nil {
			reply(protocol.Verdict{Problem: launch.ErrStopped.Error()})
			return
		}
		w.running.Go(func() {
			check, cancel := context.WithCancel(w.life)
			defer cancel()
			defer context.AfterFunc(ctx, cancel)()
			reply(w.opts.Runner.Check(check, &job))
		})
	})
}
