package worker

import (
	"context"
	"fmt"
	"io/fs"
	"runtime/debug"

	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Runner does jobs on this machine. It is safe for concurrent use.
type Runner struct {
	Store store.Dir
	// Env is the environment that steps start from.
	Env []string
	// Adapter returns the adapter for an agent's definition.
	Adapter func(workflows.Agent) (agents.Agent, error)
	// Remote is set on a cluster. Only [Runner.site] looks at it.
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

// host returns this machine, as it starts processes.
func (r *Runner) host() *launch.Host {
	return &launch.Host{
		Store: r.Store, Env: r.Env, Factory: r.site().factory(), Adapter: r.Adapter,
		BuiltIn: r.BuiltIn, Executable: r.Executable, Hurry: r.Hurry, Logger: r.Logger,
	}
}

// Run does a job, until it ends or ctx does.
func (r *Runner) Run(ctx context.Context, job *protocol.Job, watch launch.Watch) (done protocol.Completion) {
	// A fault in one adapter must not take the other pipelines down, nor the Router that this process may host.
	defer func() {
		if fault := recover(); fault != nil {
			r.Logger.Error().Interface("panic", fault).Bytes("stack", debug.Stack()).Msg("a job panicked")
			done.Result = beads.Result{Failure: launch.SetupFailure(fmt.Errorf("a fault in the factory itself: %v", fault)), Lost: true}
		}
		done.Job = job.ID
	}()
	if err := r.EndOrphans(map[string][]int{job.ID.Pipeline: job.Orphans}); err != nil {
		return completion(beads.Result{Failure: launch.SetupFailure(err), Lost: true})
	}
	h, err := handlerOf(job)
	if err != nil {
		return completion(beads.Result{Failure: launch.SetupFailure(err)})
	}
	site := r.site()
	sh, err := r.host().Open(job, site.project(job))
	if err != nil {
		return completion(beads.Result{Failure: launch.SetupFailure(err)})
	}
	finishShipping := site.ship(ctx, job)
	w, done := h.run(ctx, sh, site, watch)
	done.Result.Start, done.Result.Dirty = w.Start, w.Dirty(sh.OwnGit(ctx), done.Result.Failure != nil)
	done.Result.Warnings = sh.Warnings()
	finishShipping(w, &done.Result)
	return done
}

// Check checks a step's evidence for an operator who says that it is done, however old its files are.
func (r *Runner) Check(ctx context.Context, job *protocol.Job) (verdict protocol.Verdict) {
	site := r.site()
	sh, err := r.host().OpenUnlogged(job, site.project(job))
	if err != nil {
		return protocol.Verdict{Problem: err.Error()}
	}
	_, done := handler{do: answered, prepared: true}.run(ctx, sh, site, launch.Watch{})
	if failure := done.Result.Failure; failure != nil {
		verdict.Problem = failure.Error
	}
	verdict.Commit, verdict.Proof = done.Result.Commit, done.Result.Proof
	return verdict
}

// Preview returns the whole prompt that a job would get, as far as that is known before it starts.
func (r *Runner) Preview(ctx context.Context, job *protocol.Job) (string, error) {
	job.Mode = beads.Work
	site := r.site()
	rules, err := site.rules(ctx, job)
	if err != nil {
		return "", err
	}
	dir, setting := site.project(job), launch.Setting{Rules: rules}
	if place := job.Place; place != nil {
		if repo, err := workspace.Open(ctx, dir, r.Env); err == nil {
			if tree := repo.Tree(job.ID.Pipeline, place.Branch); tree.Exists() {
				dir, setting.InWorktree = tree.Root(), true
			}
		}
	}
	return r.host().Preview(ctx, job, dir, setting)
}

// EndOrphans ends what is left of jobs whose worker died, given by pipeline.
func (r *Runner) EndOrphans(lost map[string][]int) error { return r.host().EndOrphans(lost) }

// Version finds a program as an attempt in dir would, and returns what it says its version is, with its path.
func (r *Runner) Version(ctx context.Context, program, dir string) (string, error) {
	return r.host().Version(ctx, program, dir)
}

// Inside reports whether env is the environment of an attempt of the runner's factory.
func (r *Runner) Inside(env []string) bool { return r.host().Inside(env) }

// Getenv reads the environment that steps start from.
func (r *Runner) Getenv(name string) string { return r.host().Getenv(name) }
