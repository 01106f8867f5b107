package worker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime/debug"
	"strconv"

	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/evidence"
	"github.com/ralphfactory/ralph-factory/meter"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Runner does jobs on this machine. It is safe for concurrent use.
type Runner struct {
	Store store.Dir
	// Env is the environment that steps start from.
	Env []string
	// Adapter returns the adapter for an agent's definition.
	Adapter func(workflows.Agent) (agents.Agent, error)
	// Remote is set on a cluster.
	Remote *Remote
	// BuiltIn is as in [prompt.Sources].
	BuiltIn fs.FS
	// Executable is the factory command, which serves agents their completion
	// tools. If it is "", they have only the result file.
	Executable string
	// Hurry, when closed, has stopped processes killed without grace.
	Hurry  <-chan struct{}
	Logger zerolog.Logger
}

// halt is why a job's context ended, and the failure that this amounts to.
type halt struct {
	failure escalation.Type
	why     string
}

func (h halt) Error() string { return h.why }

var (
	errStopped   = halt{escalation.Interrupted, "the factory was stopped during the attempt"}
	errCancelled = halt{escalation.Interrupted, "the attempt was cancelled"}
)

// haltOf returns why ctx ended.
func haltOf(ctx context.Context) halt {
	if h, ok := errors.AsType[halt](context.Cause(ctx)); ok {
		return h
	}
	return errStopped
}

func interrupted(h halt) beads.Result {
	return beads.Result{Failure: new(escalation.Analyze(h.failure, h.why, nil))}
}

// Watch ties a running job to the Router's budgets.
type Watch struct {
	// Used takes all that the job has used so far.
	Used func(meter.Usage)
	// Said takes its output, and reports whether that was passed on.
	Said func(protocol.Batch) bool
	// Spending ends when the job's agent must stop. Its evidence may still be checked.
	Spending context.Context
}

// Run does a job, until it ends or ctx does.
func (r *Runner) Run(ctx context.Context, job *protocol.Job, watch Watch) (done protocol.Completion) {
	done.Job = job.ID
	// A fault in one adapter must not take the other pipelines down, nor the Router that this process may host.
	defer func() {
		if fault := recover(); fault != nil {
			r.Logger.Error().Interface("panic", fault).Bytes("stack", debug.Stack()).Msg("a job panicked")
			done.Result = beads.Result{Failure: setupFailure(fmt.Errorf("a fault in the factory itself: %v", fault)), Lost: true}
		}
	}()
	a := r.newAttempt(job, strconv.Itoa(job.ID.Number))
	a.watch = watch
	if err := r.EndOrphans(map[string][]int{job.ID.Pipeline: job.Orphans}); err != nil {
		done.Result = beads.Result{Failure: setupFailure(err), Lost: true}
		return done
	}
	result, ship := &done.Result, a.shipping(ctx)
	result.Failure = a.within(ctx, func(ctx context.Context) (failure *escalation.Failure) {
		if job.Mode == beads.When {
			done.Skip, failure = a.when(ctx)
			return failure
		}
		return a.do(ctx, result)
	})
	result.Findings, result.Start, result.Dirty = a.findings, a.start, a.dirty(ctx, result.Failure != nil)
	if result.Failure == nil {
		result.Produced = evidence.Artifacts(a.root, a.declared())
	}
	ship(result)
	return done
}

// do fills in all of result but its failure.
func (a *attempt) do(ctx context.Context, result *beads.Result) (failure *escalation.Failure) {
	job := a.job
	result.Output = text.Head(job.Output, maxOutput)
	switch {
	case job.Step.ID == workflows.LandingID:
		return a.land(ctx, result)
	case job.Mode == beads.Commit, job.Mode == beads.Resolve:
		defer a.moveTo(a.destination())
		return a.finish(ctx, result)
	case job.Mode == beads.Shelve:
		return a.shelve(ctx, result)
	case job.Mode == beads.Plan:
		a.since() // Its units' files must be newer than this.
		return a.plan(result)
	case job.Mode == beads.Check:
		failure = a.evidence(ctx, a.since())
	default:
		failure = a.work(ctx, result)
	}
	// A review that rejects is finished work too, and is not left for another step to commit.
	if place := job.Place; a.findings != "" && place != nil && !place.Own && job.Agent != nil {
		_ = a.commit(ctx, "reject the work") // If a hook refuses it, the next commit takes it along.
	}
	return failure
}

// destination returns the root of the workspace that the job's work ends up in.
func (a *attempt) destination() string {
	if a.job.Place.Own {
		return a.into.Root()
	}
	return a.root
}

// Check checks a step's evidence, however old its files are.
func (r *Runner) Check(ctx context.Context, job *protocol.Job) (verdict protocol.Verdict) {
	a := r.newAttempt(job, rand.Text())
	if err := a.scratch.make(); err != nil {
		return protocol.Verdict{Problem: err.Error()}
	}
	a.log.path = filepath.Join(a.scratch.dir, "log")
	if failure := a.within(ctx, func(ctx context.Context) (failure *escalation.Failure) {
		if job.Step.ID == workflows.LandingID {
			verdict.Commit, failure = a.landed(ctx)
			return failure
		}
		if failure := a.evidence(ctx, anyTime); failure != nil {
			return failure
		}
		return a.unguarded(ctx)
	}); failure != nil {
		verdict.Problem = failure.Error
	}
	return verdict
}

// EndOrphans ends what is left of jobs whose worker died, given by pipeline.
func (r *Runner) EndOrphans(lost map[string][]int) error {
	var owners []proc.Owner
	for pipeline, jobs := range lost {
		for _, job := range jobs {
			owners = append(owners, r.owner(pipeline, strconv.Itoa(job)))
		}
	}
	if err := proc.End(r.Hurry, owners...); err != nil {
		return fmt.Errorf("end the processes of an interrupted attempt: %w", err)
	}
	for _, owner := range owners {
		r.clear(r.scratchOf(owner), true)
	}
	return nil
}

// owner includes the store's path, so that a copy of a project leaves the
// original's processes alone.
func (r *Runner) owner(pipeline, job string) proc.Owner {
	return proc.NewOwner(string(r.Store) + "\x00" + pipeline + "\x00" + job)
}
