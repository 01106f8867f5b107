package gitflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// LendGit gives the job's agent, and the checks that run its code, a repository of their own
// until takeBack is called. Scripts, and agents in the project's own folder, keep the real one.
func LendGit(ctx context.Context, w *Workspace) (takeBack func(), _ error) {
	if w.Job.Agent == nil || w.here == nil {
		return func() {}, nil
	}
	return w.lend(ctx, w.here.AgentGit.Lend)
}

// Privately calls checks while the worktree leads to a private repository, as it does for an
// agent. They run an agent's code, and one that stashes must not find the user's stash.
func (w *Workspace) Privately(ctx context.Context, checks func() *escalation.Failure) *escalation.Failure {
	isScriptsOwn := w.Job.Step.Kind() == workflows.RunStep && w.here == w.Tree
	if w.here == nil || isScriptsOwn || w.here.AgentGit.Lent() {
		return checks()
	}
	takeBack, err := w.lend(ctx, w.here.AgentGit.LendToChecks)
	if err != nil {
		return w.Shell.Fail(ctx, err)
	}
	defer takeBack()
	return checks()
}

// lender is [workspace.AgentGit.Lend], or its like.
type lender func(ctx context.Context, step int, getenv func(string) string) (map[string]string, error)

func (w *Workspace) lend(ctx context.Context, lend lender) (takeBack func(), _ error) {
	var variables map[string]string
	err := w.here.Locked(ctx, func() (err error) {
		variables, err = lend(ctx, w.Job.First, w.Shell.Getenv)
		return err
	})
	if err != nil {
		return nil, err
	}
	restore := w.Shell.Setenv(variables)
	return func() {
		restore()
		ctx, cancel := git.Linger(ctx)
		defer cancel()
		// If it fails, the next job that enters the worktree tries again.
		w.Shell.WarnIf(w.here.Locked(ctx, func() error { return reclaim(ctx, w) }), "could not take the worktree back from the agent's repository")
	}, nil
}

// inPrivate calls do while a worktree, whose lock the caller holds, leads to a new private repository. No agent is given that one.
func inPrivate(ctx context.Context, sh *launch.Shell, tree *workspace.Tree, do func() *escalation.Failure) *escalation.Failure {
	const noStep = -1
	if err := tree.AgentGit.Retire(ctx); err != nil {
		return sh.Fail(ctx, err)
	}
	variables, err := tree.AgentGit.Lend(ctx, noStep, sh.Getenv)
	if err != nil {
		return sh.Fail(ctx, err)
	}
	defer sh.Setenv(variables)()
	failure := do()
	ctx, cancel := git.Linger(ctx)
	defer cancel()
	_, err = tree.AgentGit.Reclaim(ctx)
	return cmp.Or(failure, sh.Fail(ctx, err))
}

// reclaim points the worktree at the real repository, under the worktree's lock.
func reclaim(ctx context.Context, w *Workspace) error {
	kept, err := w.here.AgentGit.Reclaim(ctx)
	if len(kept) > 0 {
		w.Shell.Warn("the agent, or a check, left work in its stash or on another branch, which is neither committed nor screened for secrets; it is kept at " + launch.Quote(kept))
	}
	return err
}

// KeepEarlierWork is called when an agent has ended. If the agent has moved its git to a commit that lacks
// the earlier steps' work, that work is merged into the files again. If it cannot be, the attempt is undone.
func KeepEarlierWork(ctx context.Context, w *Workspace) *escalation.Failure {
	if w.Job.Agent == nil || w.Tree == nil || w.Job.Mode == beads.Resolve {
		return nil
	}
	ctx, cancel := git.Linger(ctx)
	defer cancel()
	return w.locked(ctx, w.Tree, func() *escalation.Failure {
		mended, failure := putBack(ctx, w)
		if failure != nil || !mended {
			return failure
		}
		// The checks get a repository that fits the files.
		_, err := w.Tree.AgentGit.Lend(ctx, w.Job.First, w.Shell.Host.Getenv)
		return w.Shell.Fail(ctx, err)
	})
}

// putBack is KeepEarlierWork under the worktree's lock. If it has mended the files, the agent's repository is gone.
func putBack(ctx context.Context, w *Workspace) (mended bool, _ *escalation.Failure) {
	const cause = "the agent moved to a commit that lacks work which the pipeline had"
	dropped, err := w.Tree.AgentGit.PutBack(ctx)
	if dropped == nil {
		return false, w.Shell.Fail(ctx, err)
	}
	if len(dropped.Conflicts) == 0 {
		w.Shell.Warn(cause + "; that work has been merged in again")
		return true, w.Shell.Fail(ctx, errors.Join(reclaim(ctx, w), w.Tree.AgentGit.Retire(ctx)))
	}
	ref, err := w.Tree.Repo().Keep(ctx, w.refName("undone"), dropped.Saved)
	if err == nil {
		err = w.Tree.History.Discard(ctx, "HEAD")
	}
	if err != nil {
		return false, w.Shell.Fail(ctx, err)
	}
	return false, w.Shell.FailAs(escalation.AgentBug, fmt.Errorf(
		"%s, and its changes conflict with that work in %s; stay on the branch that the step starts on, and do not reset it to an earlier commit\nThat has been undone. The attempt's work, as it left it, is on %s",
		cause, text.Head(text.List(dropped.Conflicts), launch.MaxQuote), ref))
}
