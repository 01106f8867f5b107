package worker

import (
	"context"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/worker/evidence"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// commit commits the step's work, and merges it if it was done apart.
func commit(ctx context.Context, in input) protocol.Completion {
	return completion(finish(ctx, in, nil))
}

func finish(ctx context.Context, in input, resolver gitflow.Resolver) beads.Result {
	commit, failure := gitflow.Finish(ctx, in.w, in.job.Output, resolver)
	return beads.Result{Output: carried(in.job), Commit: commit, Failure: failure}
}

// shelve sets aside the partial work of a step that is given up.
func shelve(ctx context.Context, in input) protocol.Completion {
	fate, commit, failure := gitflow.Shelve(ctx, in.w)
	return completion(beads.Result{Output: fate, Commit: commit, Failure: failure})
}

// land does what the workflow says with the pipeline's branch, and ticks its task.
func land(ctx context.Context, in input) protocol.Completion {
	return completion(landWith(ctx, in, nil))
}

func landWith(ctx context.Context, in input, resolver gitflow.Resolver) beads.Result {
	result := beads.Result{Output: carried(in.job)}
	if in.w.Tree != nil {
		landing, failure := gitflow.Land(ctx, in.w, resolver)
		result = beads.Result{
			Output: landing.Summary, Commit: landing.Commit, URL: landing.URL, Landed: landing.Left, Squashed: landing.Squashed, Unmet: landing.Red, Failure: failure,
		}
	}
	if result.Failure == nil {
		result.Output, result.Failure = tick(in, result.Output)
	}
	if result.Failure == nil {
		gitflow.Vacate(ctx, in.w)
	}
	return result
}

// landedByHand checks a landing that the operator has made, and ticks the task.
func landedByHand(ctx context.Context, in input) protocol.Completion {
	var result beads.Result
	if in.w.Tree != nil {
		commit, err := gitflow.Landed(ctx, in.w)
		result = beads.Result{Commit: commit, Failure: in.w.Shell.FailAs(escalation.Error, err)}
	}
	if result.Failure == nil {
		result.Output, result.Failure = tick(in, "")
	}
	return completion(result)
}

// resolve does a commit or a landing again, with an agent for the conflicts that it ran into.
func resolve(ctx context.Context, in input) protocol.Completion {
	again := finish
	if in.job.Step.Kind() == workflows.LandStep {
		again = landWith
	}
	agent := &resolver{input: in}
	merge := again(ctx, in, agent)
	result := agent.last
	result.Output, result.Commit, result.URL, result.Failure = merge.Output, merge.Commit, merge.URL, merge.Failure
	result.Landed, result.Squashed, result.Unmet = merge.Landed, merge.Squashed, merge.Unmet
	return completion(result)
}

// resolver is the job's agent as a [gitflow.Resolver].
type resolver struct {
	input
	// last is the result of the agent's last attempt, which is zero if the merge needed none.
	last beads.Result
}

// Resolve implements [gitflow.Resolver].
func (r *resolver) Resolve(ctx context.Context, w *gitflow.Workspace, conflicts []string) *escalation.Failure {
	return r.try(ctx, w, attempt{conflicts: conflicts})
}

// Mend implements [gitflow.Resolver].
func (r *resolver) Mend(ctx context.Context, w *gitflow.Workspace, red *escalation.Failure) *escalation.Failure {
	return r.try(ctx, w, attempt{red: red})
}

func (r *resolver) try(ctx context.Context, w *gitflow.Workspace, a attempt) *escalation.Failure {
	a.input, a.occasion = r.input, evidence.Resolved
	a.w = w
	r.last = a.make(ctx)
	return r.last.Failure
}

// Recheck implements [gitflow.Resolver].
func (r *resolver) Recheck(ctx context.Context, w *gitflow.Workspace) *escalation.Failure {
	return evidence.Judge(ctx, evidence.Claim{Occasion: evidence.Merged, Workspace: w}).Failure
}

// commitIteration commits an iteration's work, unless another step's half-written files may be among it.
func commitIteration(ctx context.Context, in input, summary string) {
	if in.w.Tree != nil && !in.job.Place.SharesTree {
		_ = gitflow.Commit(ctx, in.w, summary) // If a hook refuses it, the next commit takes it along.
	}
}
