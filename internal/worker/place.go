package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// enter makes the job's worktree, and those that it is made from, and moves there.
func (a *attempt) enter(ctx context.Context) *escalation.Failure {
	place := a.job.Place
	if place == nil {
		a.noteStart(ctx)
		return nil
	}
	var err error
	if a.repo, err = a.openRepo(ctx); err != nil {
		return a.gitFailure(ctx, err)
	}
	at := place.Base
	for _, number := range place.Trees {
		if a.tree != nil {
			at = orZero(a.tree.Head(ctx))
		}
		a.into, a.tree = a.tree, a.repo.Tree(a.job.ID.Pipeline, place.Branch)
		if number != beads.MainTree {
			a.tree = a.repo.Tree(number.Name(a.job.ID.Pipeline), "")
		}
		if failure := a.withTree(ctx, a.tree, func() *escalation.Failure { return a.make(ctx, number, a.lastCommit(number, at)) }); failure != nil {
			return failure
		}
	}
	a.moveTo(a.tree.Root())
	if !slices.Contains([]beads.Mode{beads.Commit, beads.Shelve, beads.Land, beads.Resolve}, a.job.Mode) {
		if failure := a.withTree(ctx, a.tree, func() *escalation.Failure { return a.prepareTree(ctx, a.tree) }); failure != nil {
			return failure
		}
	}
	a.noteStart(ctx)
	return nil
}

// make checks a.tree out. The pipeline's branch also gets the work of the tasks that it depends on.
func (a *attempt) make(ctx context.Context, number beads.Tree, at string) *escalation.Failure {
	if err := a.restore(ctx, number); err != nil {
		return a.gitFailure(ctx, err)
	}
	if err := a.tree.Make(ctx, at); err != nil || number != beads.MainTree {
		return a.gitFailure(ctx, err)
	}
	if a.tree.Prepared() {
		return a.gitFailure(ctx, a.sweep(ctx))
	}
	for _, commit := range a.job.Place.From {
		// One that is gone was squashed into the project's history, and its branch deleted.
		if g := a.tree.Git(); orZero(g.Commit(ctx, commit)) == "" || orZero(g.Contains(ctx, "HEAD", commit)) {
			continue
		}
		if a.tree.RemoveStaleLocks(); a.tree.Merging() { // It is the operator's, and not to be undone.
			return a.failure(escalation.MergeConflict, errors.New("the merge of a task that this one depends on is unfinished; commit it in the worktree"))
		}
		conflicts, err := a.tree.Merge(ctx, commit, a.message("Merge a task that this one depends on", ""))
		if len(conflicts) > 0 {
			return a.failure(escalation.MergeConflict, errors.Join(fmt.Errorf(
				"the work of a task that this one depends on conflicts with HEAD or with another's, in %s; run `git merge %s` in its worktree, and commit", text.List(conflicts), commit,
			), a.tree.AbortMerge(ctx)))
		}
		if err != nil {
			return a.gitFailure(ctx, err)
		}
	}
	return nil
}

// prepareTree runs copy and setup in a tree that the attempt has moved to, once.
func (a *attempt) prepareTree(ctx context.Context, tree *workspace.Tree) *escalation.Failure {
	place := a.job.Place
	if place == nil || tree.Prepared() {
		return nil
	}
	if len(place.Copy)+len(place.Setup) > 0 {
		var failure *escalation.Failure
		err := tree.Prepare(ctx, func() []string {
			copied, err := tree.Copy(a.project, place.Copy)
			if err != nil {
				failure = a.failure(escalation.Error, fmt.Errorf("copy: %w", err))
			} else {
				failure = a.pass(ctx, "setup", place.Setup)
			}
			return copied
		})
		if failure != nil || err != nil {
			return cmp.Or(failure, a.gitFailure(ctx, err))
		}
	}
	return a.gitFailure(ctx, tree.MarkPrepared())
}

// inScratchTree calls do in a new worktree at a commit, and removes that afterwards.
func (a *attempt) inScratchTree(ctx context.Context, commit string, do func(*workspace.Tree) *escalation.Failure) *escalation.Failure {
	// Its name is the same for each job of the bead, so that one clears away another's.
	tree := a.repo.Tree(fmt.Sprintf("%s-scratch-%d", a.job.ID.Pipeline, a.job.First), "")
	defer func() {
		if err := tree.Remove(context.WithoutCancel(ctx)); err != nil {
			a.Logger.Warn().Err(err).Msg("could not remove a scratch worktree")
		}
	}()
	defer a.moveTo(a.root)
	err := tree.Locked(ctx, func() error { return tree.Remove(ctx) })
	if err != nil {
		return a.gitFailure(ctx, err)
	}
	return a.withTree(ctx, tree, func() *escalation.Failure {
		if err := tree.Make(ctx, commit); err != nil {
			return a.gitFailure(ctx, err)
		}
		a.moveTo(tree.Root())
		return do(tree)
	})
}

// withTree calls do under the lock of a tree, or of any other target.
func (a *attempt) withTree(ctx context.Context, target workspace.Target, do func() *escalation.Failure) (failure *escalation.Failure) {
	if err := target.Locked(ctx, func() error { failure = do(); return nil }); err != nil {
		return a.gitFailure(ctx, err)
	}
	return failure
}

func (a *attempt) moveTo(root string) { a.root, a.env["PWD"] = root, root }

// noteStart finds the commit that the bead began at, where that can matter.
func (a *attempt) noteStart(ctx context.Context) {
	if a.job.First == 0 || a.job.Mode == beads.When || a.tree == nil && len(a.job.Step.Verify) == 0 {
		return
	}
	if a.job.Start != "" {
		a.start = a.job.Start
		return
	}
	note := a.Store.Note(a.job.ID.Pipeline, a.job.First, "start") // Its first job may have been killed.
	if start, err := os.ReadFile(note); err == nil && len(start) > 0 {
		a.start = string(start)
		return
	}
	if a.tree != nil {
		a.start = orZero(a.tree.Head(ctx))
	} else if repo, err := workspace.Open(ctx, a.project, a.Env); err == nil {
		a.start, _, _ = repo.Head(ctx) // Without a commit there is no start.
	}
	if a.start != "" {
		a.warnIf(store.WriteFile(note, []byte(a.start)), "could not note the step's first commit")
	}
}

// dirty is as in [beads.Result].
func (a *attempt) dirty(ctx context.Context, failed bool) bool {
	if a.tree == nil || a.job.Mode == beads.When || !a.tree.Exists() {
		return false
	}
	ctx = context.WithoutCancel(ctx)
	// An agent's own commits are not yet the factory's. A script's are meant as they are, if it has passed.
	return a.tree.Dirty(ctx) || (a.job.Agent != nil || failed) && a.job.Mode.Launches() && a.start != "" && orZero(a.tree.Head(ctx)) != orZero(a.tree.Settled(ctx, a.start))
}

// gitFailure returns nil for a nil error. One that follows from the job's being
// stopped counts as that.
func (a *attempt) gitFailure(ctx context.Context, err error) *escalation.Failure {
	if err != nil && ctx.Err() != nil {
		return interrupted(haltOf(ctx)).Failure
	}
	return a.failure(escalation.Error, err)
}

func (a *attempt) failure(t escalation.Type, err error) *escalation.Failure {
	if err == nil {
		return nil
	}
	return new(escalation.Analyze(t, a.masker.String(err.Error()), nil))
}

func (a *attempt) warnIf(err error, message string) {
	if err != nil {
		a.Logger.Warn().Err(err).Str("step", a.job.ID.Step).Msg(message)
	}
}

// orZero takes a question that git could not answer for a no.
func orZero[T any](answer T, _ error) T { return answer }
