package worker

import (
	"context"
	"fmt"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/evidence"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/worker/product"
)

// minSetupTimeout is what setup commands and commit hooks get, however short the step's timeout.
const minSetupTimeout = 30 * time.Minute

// input is all that a handler is given.
type input struct {
	job *protocol.Job
	// w is the job's workspace, which has been entered.
	w     *gitflow.Workspace
	site  site
	watch launch.Watch
}

// handler does the jobs of one mode.
type handler struct {
	do func(context.Context, input) protocol.Completion
	// prepared is set if the workflow's copy and setup must have run in the job's worktree.
	prepared bool
	// commits is set if the job runs commit hooks, which get at least minSetupTimeout.
	commits bool
	// merges is set if the step's files end up in the worktree that its own was made from.
	merges bool
}

// handlerOf is the table from a job's mode to its handler.
func handlerOf(job *protocol.Job) (handler, error) {
	switch job.Mode {
	case beads.When:
		return handler{do: when, prepared: true}, nil
	case beads.Work:
		return handler{do: work, prepared: true}, nil
	case beads.Split:
		return handler{do: split, prepared: true}, nil
	case beads.Plan:
		return handler{do: plan, prepared: true}, nil
	case beads.Check:
		return handler{do: check, prepared: true}, nil
	case beads.Commit:
		return handler{do: commit, commits: true, merges: true}, nil
	case beads.Shelve:
		return handler{do: shelve, commits: true, merges: job.Place.Advised}, nil
	case beads.Land:
		return handler{do: land}, nil
	case beads.Resolve:
		return handler{do: resolve, merges: true}, nil
	}
	return handler{}, fmt.Errorf("this worker cannot do a job of the mode %q; upgrade it", job.Mode)
}

// run enters a job's workspace, does the job there under its timeout, and closes its shell.
func (h handler) run(ctx context.Context, sh *launch.Shell, site site, watch launch.Watch) (*gitflow.Workspace, protocol.Completion) {
	defer sh.Close()
	job := sh.Job
	ctx = sh.OwnGit(ctx)
	// Making a worktree takes none of a step's time.
	entering, cancel := launch.WithTimeout(ctx, max(job.Step.Timeout, minSetupTimeout))
	defer cancel()
	w, failure := gitflow.Enter(entering, sh, site, h.prepared)
	if failure != nil {
		w.Shell.ExplainDenial(failure)
		return w, completion(beads.Result{Failure: failure})
	}

	limit := job.Step.Timeout
	if h.commits {
		limit = max(limit, minSetupTimeout)
	}
	ctx, cancel = launch.WithTimeout(ctx, limit)
	defer cancel()
	done := h.do(ctx, input{job, w, site, watch})
	w.Shell.ExplainDenial(done.Result.Failure)

	w.KeepReports()
	root := w.Root()
	if h.merges {
		root = w.Destination()
	}
	if found := product.Artifacts(root, product.Declared(job)); done.Result.Failure != nil {
		done.Result.Failure.Artifacts = found
	} else {
		done.Result.Produced = found
	}
	return w, done
}

func completion(result beads.Result) protocol.Completion { return protocol.Completion{Result: result} }

// carried returns the step's output so far, which a job reports again unless it has its own.
func carried(job *protocol.Job) string { return text.Head(job.Output, launch.MaxOutput) }

// judged returns a result with a judgement filled in.
func judged(result beads.Result, j evidence.Judgement) beads.Result {
	result.Failure, result.Findings, result.Unmet = j.Failure, j.Findings, j.Unmet
	result.Proof, result.Report, result.Verdict = j.Proof, j.Report, j.Verdict
	return result
}
