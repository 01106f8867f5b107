// Package router decides what happens next. It takes completions, answers and
// requests from NATS one at a time, commits its decisions to the journal, and
// only then acts on them. It never does a step's work.
//
// Programs that run pipelines use package factory, which starts a Router where
// one is needed.
package router

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/engine/routing"
)

const (
	// inboxSize is far above the messages that can be in flight: one for each
	// slot and each waiting command.
	inboxSize = 1 << 16
	// maxBatch bounds the inputs whose events share a commit.
	maxBatch = 1024
	// rollCallEvery is how often workers are checked when no request prompts it.
	rollCallEvery = 2 * time.Second
	// commitTimeout outlasts a disk that stalls.
	commitTimeout = 2 * time.Minute
	// On a cluster a write that takes longer has gone to a leader that is no
	// more, and a worker is lost once it has missed several hellos.
	clusterCommitTimeout = 4 * time.Second
	maxSilence           = 7 * time.Second
)

// Router is the shell around the core: it owns the clock, the journal and the connection.
type Router struct {
	opts     routing.Options
	subjects protocol.Subjects
	core     *core
	journal  *journal.Writer
	inbox    chan *nats.Msg
	subs     []*nats.Subscription
	joiner   protocol.Joiner
	// pending are the requests of the batch under way, answered after its commit.
	pending []pending

	// On a cluster, epoch goes with each order, and heard holds when each worker last said hello.
	epoch uint64
	heard map[string]time.Time
}

type pending struct {
	replyTo string
	value   func() (any, error)
}

// New replays the journal and starts to listen. What arrives is held until
// [Router.Run], which must be called next.
func New(ctx context.Context, opts routing.Options) (*Router, error) {
	r := &Router{opts: opts, subjects: protocol.Subjects(opts.Factory), inbox: make(chan *nats.Msg, inboxSize)}
	var (
		state fold.State
		err   error
	)
	cache := journal.Cache{File: opts.CacheFile, Logger: opts.Logger}
	if r.journal, err = cache.Open(ctx, opts.Conn, r.subjects, journal.Mark(opts.MarkFile), &state); err != nil {
		return nil, err
	}
	if opts.Leads != nil {
		fence, cancel := context.WithTimeout(ctx, clusterCommitTimeout)
		defer cancel()
		if r.epoch, err = r.journal.Fence(fence); err != nil {
			return nil, err
		}
		r.heard, r.opts.Alive = map[string]time.Time{}, r.heardLately
	}
	r.core = newCore(&state, now(), opts.Leads != nil)
	for _, p := range state.Pipelines {
		for _, ask := range p.OpenAsks() {
			r.handoff(p, ask)
		}
	}
	// One channel for all keeps each sender's messages in order.
	for _, subject := range []string{r.subjects.Hellos(), r.subjects.Progress(), r.subjects.Completed("*"), r.subjects.Requests()} {
		sub, err := opts.Conn.ChanSubscribe(subject, r.inbox)
		if err != nil {
			return nil, errors.Join(err, r.close())
		}
		r.subs = append(r.subs, sub)
	}
	if err := opts.Conn.Flush(); err != nil {
		return nil, errors.Join(err, r.close())
	}
	opts.Logger.Debug().Uint64("events", state.Seq).Int("pipelines", len(state.Pipelines)).Msg("router started")
	return r, nil
}

// Run routes until ctx ends, when it returns nil, or until a commit fails.
// A commit that is under way is finished first.
func (r *Router) Run(ctx context.Context) (err error) {
	defer func() { err = errors.Join(err, r.close()) }()
	rollCalls := time.NewTicker(rollCallEvery)
	defer rollCalls.Stop()
	alarm := time.NewTimer(0)
	defer alarm.Stop()

	for due := false; ; {
		select {
		case <-ctx.Done():
			return nil
		case msg := <-r.inbox:
			r.receive(msg)
		case <-alarm.C:
		case <-rollCalls.C:
			due = true
		}
		// Group commit: whatever came during the last sync shares the next.
		for range min(len(r.inbox), maxBatch) {
			r.receive(<-r.inbox)
		}
		if due && len(r.inbox) < maxBatch { // Otherwise a hello may be among what waits.
			r.rollCall()
			due = false
		}
		r.core.now = now()
		r.core.wake()
		if err := r.commit(context.WithoutCancel(ctx)); err != nil {
			return err
		}
		if at, ok := r.core.nextAlarm(); ok {
			alarm.Reset(time.Until(at))
		}
	}
}

// now is the wall clock alone, as it will be read back from the journal.
func now() time.Time { return time.Now().UTC() }

func (r *Router) close() error {
	for _, sub := range r.subs {
		_ = sub.Unsubscribe() // It fails only if the connection is gone.
	}
	return r.journal.Close()
}

// receive gives one message to the core.
func (r *Router) receive(msg *nats.Msg) {
	data, whole := r.joiner.Add(msg.Header, msg.Data)
	if !whole {
		return
	}
	r.core.now = now()
	var err error
	switch msg.Subject {
	case r.subjects.Hellos():
		err = handle(data, r.hello)
	case r.subjects.Progress():
		err = handle(data, r.core.progress)
	case r.subjects.Requests():
		if err = handle(data, func(req protocol.Request) { r.request(req, msg.Reply) }); err != nil {
			r.reply(msg.Reply, nil, err)
		}
	default:
		err = handle(data, r.core.complete)
	}
	if err != nil {
		r.opts.Logger.Warn().Err(err).Str("subject", msg.Subject).Msg("dropped an unreadable message")
	}
}

func handle[T any](data []byte, take func(T)) error {
	var message T
	if err := json.Unmarshal(data, &message); err != nil {
		return err
	}
	take(message)
	return nil
}

func (r *Router) request(req protocol.Request, replyTo string) {
	// No reply may rest on a worker that has died.
	if r.heard == nil {
		r.rollCall()
	}
	if req.View != nil {
		r.pending = append(r.pending, pending{replyTo, func() (any, error) { return r.view(*req.View) }})
		return
	}
	if req.Sync != nil {
		r.pending = append(r.pending, pending{replyTo, func() (any, error) { return r.core.synced(), nil }})
		return
	}
	value, err := r.core.request(req)
	r.pending = append(r.pending, pending{replyTo, func() (any, error) { return value, err }})
}

func (r *Router) hello(h protocol.Hello) {
	if r.heard != nil {
		r.heard[h.Worker] = time.Now()
	}
	r.core.hello(h)
}

// heardLately gives a worker that this Router has yet to hear from the same time as any other.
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

func (r *Router) rollCall() {
	r.core.now = now()
	for _, id := range slices.Sorted(maps.Keys(r.core.workers)) {
		if !r.opts.Alive(id) {
			r.opts.Logger.Debug().Str("worker", id).Msg("worker is gone")
			r.core.lose(id)
		}
	}
}

// commit journals the batch's events, and then carries out its effects.
func (r *Router) commit(ctx context.Context) error {
	out, timeout := r.core.flush(), commitTimeout
	if r.opts.Leads != nil {
		// The journal is fenced in any case. This keeps stale replies from going out.
		if timeout = clusterCommitTimeout; !r.opts.Leads() {
			return errors.New("this Router no longer leads")
		}
	}
	if len(out.events) > 0 {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		if err := r.journal.Commit(ctx, out.events); err != nil {
			return err
		}
	}
	for _, o := range out.orders {
		o.Epoch = r.epoch
		r.send(r.subjects.Work(o.worker), o.Order)
	}
	for _, e := range out.events {
		if e.Type == beads.LadderHandoff {
			p := r.core.state.Pipeline(e.Pipeline)
			r.handoff(p, p.Ask(e.Ask))
		}
	}
	for _, req := range r.pending {
		value, err := req.value()
		r.reply(req.replyTo, value, err)
	}
	r.pending = nil
	return nil
}

func (r *Router) handoff(p *fold.Pipeline, ask *fold.Ask) {
	if ask.Kind == beads.ApprovalAsk || r.opts.Handoff == nil {
		return
	}
	if err := r.opts.Handoff(r.core.state, p, ask); err != nil {
		r.opts.Logger.Warn().Err(err).Str("ask", ask.ID).Msg("could not write the handoff page")
	}
}

func (r *Router) reply(to string, value any, err error) {
	var reply protocol.Reply
	if err == nil {
		reply.Value, err = json.Marshal(value)
	}
	if err != nil && !errors.As(err, &reply.Refusal) {
		reply.Refusal = &protocol.Refusal{Message: err.Error()}
	}
	r.send(to, reply)
}

// send does not retry: whoever waits for the message asks again.
func (r *Router) send(subject string, message any) {
	if err := protocol.Send(r.opts.Conn, subject, message); err != nil {
		r.opts.Logger.Debug().Err(err).Str("subject", subject).Msg("could not send")
	}
}
