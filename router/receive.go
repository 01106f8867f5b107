package router

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// receive turns one message into an input of the core.
func (r *Router) receive(msg *nats.Msg) {
	data, whole := r.joiner.Add(msg.Header, msg.Data)
	if !whole {
		return
	}
	if msg.Subject == r.subjects.Requests() {
		r.receiveRequest(data, msg.Reply)
		return
	}
	in, err := r.workersInput(msg.Subject, data)
	switch {
	case errors.Is(err, protocol.ErrVersion):
		r.noteStranger(protocol.FirstVersionWorker(data), err)
	case err != nil:
		r.opts.Logger.Warn().Err(err).Str("subject", msg.Subject).Msg("dropped an unreadable message")
	default:
		r.core.step(now(), in)
	}
}

func (r *Router) receiveRequest(data []byte, replyTo string) {
	req, err := protocol.Open[protocol.Request](data, protocol.Command, protocol.Router)
	if err != nil {
		r.reply(replyTo, nil, err)
		return
	}
	// No reply may rest on a worker that has died. On a cluster only silence tells that.
	if r.heard == nil {
		r.rollCall()
	}
	r.core.step(now(), request{req, replyTo})
}

// workersInput reads a worker's message. A worker whose hellos are refused has
// no slots here, so it gets no job.
func (r *Router) workersInput(subject string, data []byte) (input, error) {
	switch subject {
	case r.subjects.Hellos():
		h, err := protocol.Open[hello](data, protocol.Worker, protocol.Router)
		if err == nil && r.heard != nil {
			r.heard[h.Worker] = time.Now()
		}
		return h, err
	case r.subjects.Progress():
		return protocol.Open[progress](data, protocol.Worker, protocol.Router)
	default:
		done, err := protocol.Open[completion](data, protocol.Worker, protocol.Router)
		if errors.Is(err, protocol.ErrVersion) && done.Worker != "" {
			// A result with an unknown key cannot count as a success, and its job must not hang.
			done.Result.Failure, done.Result.Unmet = new(escalation.Analyze(escalation.Setup, err.Error(), nil)), false
			return done, nil
		}
		return done, err
	}
}

// noteStranger gives the advice about a worker of another release once, although
// the worker repeats itself. Its id is known only if it speaks version 1.
func (r *Router) noteStranger(worker string, advice error) {
	key := worker + advice.Error()
	if r.strangers[key] {
		return
	}
	r.strangers[key] = true
	r.opts.Logger.Warn().Err(advice).Msg("a worker gets no job")
	if worker != "" && r.opts.Leads != nil { // On one machine the worker's own command is refused, and says why.
		r.sent(r.subjects.Dismiss(r.opts.Conn, worker, advice))
	}
}

// heardLately reports whether a cluster's worker still counts as alive. A worker
// that this Router has yet to hear from gets as much time as any other.
func (r *Router) heardLately(worker string) bool {
	if r.heard[worker].IsZero() {
		r.heard[worker] = time.Now()
	}
	if worker == protocol.Pool || time.Since(r.heard[worker]) < maxSilence {
		return true
	}
	delete(r.heard, worker)
	return false
}

// rollCall tells the core of the workers that are gone.
func (r *Router) rollCall() {
	for _, id := range slices.Sorted(maps.Keys(r.core.workers)) {
		if !r.opts.Alive(id) {
			r.opts.Logger.Debug().Str("worker", id).Msg("worker is gone")
			r.core.step(now(), workerLost(id))
		}
	}
}
