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
	// strangers holds the advice that has been logged about workers of other releases.
	strangers map[string]bool

	// On a cluster, epoch goes with each order, and heard holds when each worker last said hello.
	epoch uint64
	heard map[string]time.Time
}

// New replays the journal and starts to listen. What arrives is held until
// [Router.Run], which must be called next.
func New(ctx context.Context, opts routing.Options) (*Router, error) {
	r := &Router{opts: opts, subjects: protocol.Subjects(opts.Factory), inbox: make(chan *nats.Msg, inboxSize), strangers: map[string]bool{}}
	var (
		state fold.State
		err   error
	)
	r.journal, err = opts.Cache.Open(ctx, opts.Conn, r.subjects, journal.Mark(opts.MarkFile), &state)
	if err != nil {
		return nil, err
	}
	if opts.Leads != nil {
		fence, cancel := context.WithTimeout(ctx, clusterCommitTimeout)
		defer cancel()
		r.epoch, err = r.journal.Fence(fence)
		if err != nil {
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
		r.core.step(now(), tick{})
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

// commit journals the batch's events, and then carries out its effects.
func (r *Router) commit(ctx context.Context) error {
	out, timeout := r.core.flush(), commitTimeout
	if r.opts.Leads != nil {
		// The journal is fenced in any case. This keeps stale replies from going out.
		timeout = clusterCommitTimeout
		if !r.opts.Leads() {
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
		r.sent(protocol.Tell(r.opts.Conn, r.subjects.Work(o.worker), o.Order))
	}
	for _, e := range out.events {
		if e.Type == beads.LadderHandoff {
			p := r.core.state.Pipeline(e.Pipeline)
			r.handoff(p, p.Ask(e.Ask))
		}
	}
	for _, reply := range out.replies {
		r.reply(reply.to, reply.value, reply.err)
	}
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
	r.sent(protocol.Respond(r.opts.Conn, to, reply))
}

// sent logs a failure to send. Nothing is retried: whoever waits for the message asks again.
func (r *Router) sent(err error) {
	if err != nil {
		r.opts.Logger.Debug().Err(err).Msg("could not send")
	}
}
