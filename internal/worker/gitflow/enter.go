package gitflow

import (
	"context"
	"errors"
	"fmt"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/worker/notes"
)

// Enter makes a job's worktree, and the worktrees that it is made from, and returns
// the job's workspace. If prepared is set, the workflow's copy and setup have run there.
//
// With a failure the workspace is still returned, for [Workspace.Dirty] alone.
func Enter(ctx context.Context, sh *launch.Shell, site Site, prepared bool) (*Workspace, *escalation.Failure) {
	job := sh.Job
	w := &Workspace{Job: job, Shell: sh, Notes: notes.Book{Store: sh.Host.Store, Pipeline: job.ID.Pipeline}, site: site}
	if job.Place != nil {
		if failure := w.descend(ctx); failure != nil {
			return w, failure
		}
		w = w.in(w.Tree)
		w.Tree.Files.TakeOver()
	}
	// A when test may run beside an agent. Any other job finds the worktree lent only after a kill.
	if w.Tree != nil && job.Mode != beads.When {
		if err := w.Tree.Locked(ctx, func() error { return reclaim(ctx, w) }); err != nil {
			return w, sh.Fail(ctx, err)
		}
	}
	if w.Tree != nil && prepared {
		if failure := w.locked(ctx, w.Tree, func() *escalation.Failure { return prepare(ctx, w.Shell, w.Tree) }); failure != nil {
			return w, failure
		}
	}
	var err error
	w.Start, err = findStart(ctx, w)
	return w, sh.Fail(ctx, err)
}

// descend makes each worktree from the pipeline's main one to the job's own, and leaves Tree and Into at the last two.
func (w *Workspace) descend(ctx context.Context) *escalation.Failure {
	repo, err := w.site.OpenRepo(ctx, w.Job)
	if err != nil {
		return w.Shell.Fail(ctx, err)
	}
	w.Shell.Host.Store.KeepReserve() // Worktrees are what fills a disk, and gc needs room to free them.
	repo.PlaceTrees(w.Job.Place.Settings.Worktrees)
	repo.OnAside = func(folder string) {
		w.Shell.Warn("what may be the only copy of some work, such as a repository that a step made, has been moved to " + folder)
	}
	for _, number := range w.Job.Place.Trees {
		tree := repo.Tree(w.Job.ID.Pipeline, w.Job.Place.Branch)
		if number != beads.MainTree {
			tree = repo.Tree(number.Name(w.Job.ID.Pipeline), "")
		}
		w.Into, w.Tree = w.Tree, tree
		if failure := w.locked(ctx, tree, func() *escalation.Failure { return checkOut(ctx, w, number) }); failure != nil {
			return failure
		}
	}
	return nil
}

// checkOut makes w.Tree, under its lock. The pipeline's branch also gets the work of the tasks that it depends on.
func checkOut(ctx context.Context, w *Workspace, number beads.Tree) *escalation.Failure {
	if err := w.site.Restore(ctx, w.Job, w.Tree, number); err != nil {
		return w.Shell.Fail(ctx, err)
	}
	at, err := origin(ctx, w, number)
	if err == nil {
		err = w.makeTree(ctx, w.Tree, at)
	}
	if err == nil {
		err = w.Tree.History.Resume(ctx)
	}
	switch {
	case err != nil || number != beads.MainTree:
		return w.Shell.Fail(ctx, err)
	case w.Tree.Setup.Done():
		return w.Shell.Fail(ctx, sweep(ctx, w))
	case w.Job.Place.LastCommit != "": // The worktree has been made again, on a branch that has had its dependencies.
		return nil
	}
	for _, commit := range w.Job.Place.From {
		if failure := mergeDependency(ctx, w, commit); failure != nil {
			return failure
		}
	}
	return nil
}

// origin returns the commit to make w.Tree at, should neither it nor its branch exist.
func origin(ctx context.Context, w *Workspace, number beads.Tree) (string, error) {
	place := w.Job.Place
	switch noted := w.Notes.Head(number); {
	case noted != "":
		return noted, nil
	case w.Into != nil:
		return w.Into.Head(ctx)
	case place.LastCommit == "" || w.Tree.Exists():
		return place.Base, nil
	}
	// To begin again at the base would drop the work of steps that are done.
	if kept, err := w.Tree.Repo().Has(ctx, "refs/heads/"+place.Branch); err != nil || kept {
		return place.Base, err
	}
	return "", fmt.Errorf("the pipeline's worktree and its branch are gone; its last step committed %.12s, so to go on from there, run `git branch %s %.12[1]s`", place.LastCommit, place.Branch)
}

// mergeDependency brings the last commit of a task that this one depends on into the pipeline's branch.
func mergeDependency(ctx context.Context, w *Workspace, commit string) *escalation.Failure {
	// A commit that is gone was squashed into the project's history, and its branch deleted.
	if exists, err := w.Tree.Repo().Has(ctx, commit); !exists {
		return w.Shell.Fail(ctx, err)
	}
	if merged, err := w.Tree.Git().Contains(ctx, "HEAD", commit); err != nil || merged {
		return w.Shell.Fail(ctx, err)
	}
	w.Tree.RemoveStaleLocks()
	if w.Tree.Merges.UnderWay() { // The merge is the operator's, and not to be undone.
		return w.Shell.FailAs(escalation.MergeConflict, errors.New("the merge of a task that this one depends on is unfinished; commit it in the worktree"))
	}
	conflicts, err := w.Tree.Merges.Begin(ctx, commit, w.message("Merge a task that this one depends on", ""))
	if len(conflicts) > 0 {
		return w.Shell.FailAs(escalation.MergeConflict, errors.Join(fmt.Errorf(
			"the work of a task that this one depends on conflicts with HEAD or with another's, in %s; run `git merge %s` in its worktree, and commit", text.List(conflicts), commit,
		), w.Tree.Merges.Abort(ctx)))
	}
	return w.failInMerge(ctx, err)
}

// findStart returns the commit that the bead began at, where that can matter.
func findStart(ctx context.Context, w *Workspace) (string, error) {
	job := w.Job
	switch {
	case job.First == 0 || job.Mode == beads.When || w.Tree == nil && len(job.Step.Verify) == 0:
		return "", nil
	case job.Start != "":
		return job.Start, nil
	}
	if noted := w.Notes.Start(job.First); noted != "" { // The bead's first job was killed.
		return noted, nil
	}
	start, err := deduceStart(ctx, w)
	if start != "" {
		w.Shell.WarnIf(w.Notes.SetStart(job.First, start), "could not note the step's first commit")
	}
	return start, err
}

// deduceStart returns HEAD, unless an earlier job of the bead may have made commits, which must not pass for older work.
func deduceStart(ctx context.Context, w *Workspace) (string, error) {
	switch job := w.Job; {
	case w.Tree == nil:
		return projectHead(ctx, w), nil
	case job.Place.Own && job.ID.Number != job.First:
		into, err := w.Into.Head(ctx)
		if err != nil {
			return "", err
		}
		return w.Tree.Git().Output(ctx, "merge-base", "HEAD", into)
	case job.Unjudged:
		return w.Tree.History.Settled(ctx, job.Place.Base)
	default:
		return w.Tree.Head(ctx)
	}
}

// projectHead returns "" if git has no commit to give. In the project's own folder the
// start only serves a remark on checks that failed already, so no step fails for want of it.
func projectHead(ctx context.Context, w *Workspace) string {
	repo, err := w.repo(ctx)
	if err != nil {
		return ""
	}
	head, _, _ := repo.Head(ctx)
	return head
}
