// Package worker makes the attempts that the Router hands out, checks their
// evidence and reports how they ended. It never decides what happens next.
package worker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/worker/awake"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/meter"
)

// Options configure a Worker.
type Options struct {
	ID       string
	Slots    int
	Offer    protocol.Offer
	Subjects protocol.Subjects
	Runner   *Runner
	// Awake is needed while a job runs. It may be nil.
	Awake  *awake.Keeper
	Logger zerolog.Logger
}

// Worker holds jobs from their start until their completion is confirmed. They
// run on while it is between connections.
type Worker struct {
	opts Options
	// life is the parent of every job's context. It ends when the worker stops.
	life    context.Context
	end     context.CancelCauseFunc
	running *crew
	// inFlight counts the bytes of output that the server has yet to take.
	inFlight atomic.Int64

	mu   sync.Mutex
	conn *nats.Conn // the latest, which may be closed; nil before the first
	jobs map[protocol.JobID]*activeJob
	// epoch is the latest Router's epoch.
	epoch uint64
	// draining is set once it takes no more jobs.
	draining bool
	// emptied is signalled when the last job has been confirmed.
	emptied chan struct{}
}

type activeJob struct {
	// stop ends the job, and stopSpending only what costs money.
	stop, stopSpending context.CancelCauseFunc
	// done is set once the job has ended.
	done *protocol.Completion
}

// New returns a worker that is not yet connected.
func New(opts Options) *Worker {
	w := &Worker{opts: opts, running: newCrew(), jobs: map[protocol.JobID]*activeJob{}, emptied: make(chan struct{}, 1)}
	w.life, w.end = context.WithCancelCause(context.Background())
	return w
}

// Serve takes orders over one connection until ctx ends. It is called again
// for each new connection, never twice at once.
func (w *Worker) Serve(ctx context.Context, conn *nats.Conn) error {
	orders, err := subscribe(conn, w.opts.Subjects.Work(w.opts.ID))
	if err != nil {
		return err
	}
	defer orders.Unsubscribe() //nolint:errcheck // It fails only if the connection is gone.
	checks, err := w.serveChecks(ctx, conn)
	if err != nil {
		return err
	}
	defer checks.Unsubscribe() //nolint:errcheck // As above.

	w.mu.Lock()
	w.conn = conn
	w.mu.Unlock()

	defer w.watchVersion(ctx, conn)()

	var joiner protocol.Joiner
	for ctx.Err() == nil {
		w.hello()
		if err := w.takeOrders(ctx, orders, &joiner); !errors.Is(err, context.DeadlineExceeded) {
			return err
		}
	}
	return ctx.Err()
}

func subscribe(conn *nats.Conn, subject string) (*nats.Subscription, error) {
	sub, err := conn.SubscribeSync(subject)
	if err != nil {
		return nil, err
	}
	return sub, sub.SetPendingLimits(-1, -1)
}

// takeOrders obeys orders until it is time for the next hello.
func (w *Worker) takeOrders(ctx context.Context, orders *nats.Subscription, joiner *protocol.Joiner) error {
	ctx, cancel := context.WithTimeout(ctx, w.opts.Runner.site().helloEvery())
	defer cancel()
	for {
		msg, err := orders.NextMsgWithContext(ctx)
		if err != nil {
			return err
		}
		data, whole := joiner.Add(msg.Header, msg.Data)
		if !whole {
			continue
		}
		order, err := protocol.Open[protocol.Order](data, protocol.Router, protocol.Worker)
		if err != nil {
			w.decline(order, err)
			continue
		}
		w.obey(order)
	}
}

func (w *Worker) obey(order protocol.Order) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.epoch = max(w.epoch, order.Epoch)
	switch {
	case order.Epoch < w.epoch:
	case order.Start != nil && w.jobs[order.Start.ID] == nil:
		w.start(order.Start)
	case order.Stop != nil && w.jobs[*order.Stop] != nil:
		w.jobs[*order.Stop].stop(launch.ErrCancelled)
	case order.Stop != nil:
		// Its Start never came, and the Router waits to hear that it is over.
		w.report(protocol.Completion{Worker: w.opts.ID, Job: *order.Stop, Result: beads.Result{Failure: launch.ErrCancelled.Failure()}})
	case order.OverBudget != nil && w.jobs[order.OverBudget.Job] != nil:
		active, spent := w.jobs[order.OverBudget.Job], launch.Halt{Type: escalation.Budget, Why: order.OverBudget.Why}
		active.stopSpending(spent)
		if order.OverBudget.Checks {
			active.stop(spent)
		}
	case order.Confirm != nil:
		delete(w.jobs, *order.Confirm)
		if len(w.jobs) == 0 {
			w.signalEmptied()
		}
	}
}

func (w *Worker) signalEmptied() {
	select {
	case w.emptied <- struct{}{}:
	default:
	}
}

// start is called with mu held.
func (w *Worker) start(job *protocol.Job) {
	ctx, stop := context.WithCancelCause(w.life)
	spending, stopSpending := context.WithCancelCause(ctx)
	active := &activeJob{stop: stop, stopSpending: stopSpending}
	w.jobs[job.ID] = active
	if ctx.Err() != nil {
		active.done = &protocol.Completion{Worker: w.opts.ID, Job: job.ID, Result: beads.Result{Failure: launch.ErrStopped.Failure()}}
		active.done.Result.Lost = len(job.Orphans) > 0 // They have not been ended, and must not be forgotten.
		w.report(*active.done)
		return
	}
	w.running.Go(func() {
		defer stop(nil)
		defer w.opts.Awake.Need()()
		done := w.opts.Runner.Run(ctx, job, launch.Watch{Spending: spending, Said: w.publish, Used: func(usage meter.Usage) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.send(w.opts.Subjects.Progress(), protocol.Progress{Worker: w.opts.ID, Job: job.ID, Usage: usage})
		}})
		done.Worker = w.opts.ID
		w.mu.Lock()
		defer w.mu.Unlock()
		active.done = &done
		w.report(done)
	})
}

// hello tells the Router where the worker stands, and repeats every completion
// that has not been confirmed.
func (w *Worker) hello() {
	w.mu.Lock()
	defer w.mu.Unlock()
	hello := protocol.Hello{Worker: w.opts.ID, Jobs: slices.Collect(maps.Keys(w.jobs)), Offer: w.opts.Offer}
	if w.life.Err() == nil && !w.draining {
		hello.Slots = w.opts.Slots
	}
	w.send(w.opts.Subjects.Hellos(), hello)
	for _, active := range w.jobs {
		if active.done != nil {
			w.report(*active.done)
		}
	}
}

func (w *Worker) report(done protocol.Completion) {
	w.send(w.opts.Subjects.Completed(done.Job.Pipeline), done)
}

// send is called with mu held. What it cannot send goes with the next hello.
func (w *Worker) send(subject string, message any) {
	if w.conn == nil {
		return
	}
	if err := protocol.Tell(w.conn, subject, message); err != nil {
		w.opts.Logger.Debug().Err(err).Str("subject", subject).Msg("could not send")
	}
}

// Drain withdraws the worker's slots, and lets its jobs run on.
func (w *Worker) Drain() {
	w.mu.Lock()
	w.draining = true
	w.mu.Unlock()
	w.hello()
}

// Stop withdraws the worker's slots and interrupts its jobs. It returns when
// their processes are gone.
func (w *Worker) Stop() {
	w.mu.Lock()
	// Both under the lock, so that no interruption is reported before the
	// Router knows not to respawn it here.
	w.send(w.opts.Subjects.Hellos(), protocol.Hello{Worker: w.opts.ID, Jobs: slices.Collect(maps.Keys(w.jobs))})
	w.end(launch.ErrStopped)
	w.mu.Unlock()
	w.running.Wait()
}

// Settle waits until the Router has confirmed every completion, or ctx ends.
func (w *Worker) Settle(ctx context.Context) error {
	for {
		w.mu.Lock()
		left := len(w.jobs)
		w.mu.Unlock()
		if left == 0 {
			w.signalEmptied() // Another may be waiting too.
			return nil
		}
		select {
		case <-w.emptied:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
