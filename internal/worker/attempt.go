package worker

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/worker/evidence"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/worker/qa"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// attempt is one run of a step's script or agent.
type attempt struct {
	input
	// occasion is what the run is judged as.
	occasion evidence.Occasion
	// conflicts are the files that the agent is to resolve, if any.
	conflicts []string
	// red is how the checks fail on a merge that the agent is to mend, or nil.
	red *escalation.Failure
	// proxy stands before the step's application, if it has one.
	proxy *qa.Proxy
}

// make runs the script or agent, and judges it.
func (a attempt) make(ctx context.Context) beads.Result {
	thaw := sync.OnceFunc(a.freeze())
	defer thaw()
	assignment, err := a.assign(ctx)
	if err != nil {
		return beads.Result{Output: carried(a.job), Failure: launch.SetupFailure(err)}
	}
	takeBack, err := gitflow.LendGit(ctx, a.w)
	if err != nil {
		return beads.Result{Output: carried(a.job), Failure: a.w.Shell.Fail(ctx, err)}
	}
	takeBack = sync.OnceFunc(takeBack)
	defer takeBack()
	observer, err := evidence.Observe(ctx, a.w)
	if err != nil {
		return beads.Result{Output: carried(a.job), Failure: a.w.Shell.Fail(ctx, err)}
	}
	keepFound := gitflow.MindFoundWork(ctx, a.w)
	thaw()
	ending, err := assignment.Run(ctx, a.watch, a.unfinished)
	untick(a.input)
	dropped := gitflow.KeepEarlierWork(ctx, a.w)
	keepFound()
	seen := observer.End(ending, a.proxy)
	seen.Offence = cmp.Or(dropped, seen.Offence)

	result := ending.Result
	result.Changed, result.ChangedChecks = seen.Changed, ending.Said.Declared()
	if err != nil {
		result.Failure = launch.SetupFailure(err)
		return result
	}
	claim := evidence.Claim{Occasion: a.occasion, Workspace: a.w, Attempt: seen}
	judgement := evidence.Judge(ctx, claim)
	result = judged(result, judgement)
	result.Checks = evidence.Corroborate(ctx, claim, result.Failure)
	if judgement.Sound && judgement.Unmet && result.Changed {
		takeBack() // The commit is for the real repository, not for the agent's.
		commitIteration(ctx, a.input, result.Output)
	}
	if a.occasion == evidence.Split && result.Failure == nil {
		result.Chunks = ending.Said.Chunks
	}
	return result
}

// freeze has the prompt and the observer share one look at the files, unless something may write there meanwhile.
func (a attempt) freeze() (thaw func()) {
	if a.w.Tree == nil || a.occasion == evidence.Resolved || a.job.Step.QA != nil || a.job.Unit != nil {
		return func() {}
	}
	return a.w.Tree.Files.FreezeAsEntered()
}

func (a attempt) assign(ctx context.Context) (*launch.Assignment, error) {
	switch a.job.Step.Kind() {
	case workflows.RunStep:
		return launch.AssignScript(ctx, a.w.Shell, a.w.Start)
	case workflows.AgentStep, workflows.LandStep:
		rules, err := a.site.rules(ctx, a.job)
		if err != nil {
			return nil, err
		}
		setting := launch.Setting{Rules: rules, InWorktree: a.w.Tree != nil, Start: a.w.Start, Conflicts: a.conflicts, Red: a.red}
		if files := a.w.Files(); files != nil {
			setting.Files = files.List
		}
		return launch.AssignAgent(ctx, a.w.Shell, setting)
	case workflows.ApproveStep: // The Router asks for an approval itself.
	}
	return nil, errors.New("the step has neither a script nor an agent")
}

// unfinished tells a running agent what is left of the evidence that it can go on working at.
func (a attempt) unfinished(ctx context.Context) *escalation.Failure {
	if a.occasion != evidence.Worked {
		return nil
	}
	return evidence.Judge(ctx, evidence.Claim{Occasion: evidence.Midway, Workspace: a.w}).Failure
}
