// Package gitflow does a job's work in git: it enters the job's worktree, commits
// and merges what a step has done, lands a pipeline, and sets aside what is given
// up. Each of these can be cut short at any point, and done again.
package gitflow

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/worker/notes"
	"github.com/ralphfactory/ralph-factory/internal/worker/product"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Site is how a job's code reaches this host.
type Site interface {
	// OpenRepo returns the repository that a job's worktrees belong to.
	OpenRepo(ctx context.Context, job *protocol.Job) (*workspace.Repo, error)
	// Restore brings one of a job's worktrees to where the pipeline's last worker left it. The caller holds its lock.
	Restore(ctx context.Context, job *protocol.Job, tree *workspace.Tree, number beads.Tree) error
	// SharesClock reports whether the Router's clock is the one that dates this host's files.
	SharesClock() bool
}

// Workspace is where a job works: one of its pipeline's worktrees, or the project's own folder.
type Workspace struct {
	Job *protocol.Job
	// Shell is at the project's root within the workspace.
	Shell *launch.Shell
	Notes notes.Book
	// Tree is nil in the project's own folder. Into is the worktree that Tree
	// was made from and is merged back into, and nil for the pipeline's main one.
	Tree, Into *workspace.Tree
	// Start is the commit that the bead began at, or "" where that cannot matter.
	Start string

	site Site
	// here is the worktree that Shell is in: Tree, a scratch one, or nil.
	here *workspace.Tree
	// clean is set once the job has committed all of the work, and will run nothing more there.
	clean bool
}

// Root returns the project's folder within the workspace.
func (w *Workspace) Root() string { return w.Shell.Dir }

// Files returns the files of the worktree that the shell is in, or nil in the project's own folder.
func (w *Workspace) Files() *workspace.Files {
	if w.here == nil {
		return nil
	}
	return w.here.Files
}

// Freeze is [workspace.Files.Freeze], if the shell is in a worktree.
func (w *Workspace) Freeze() (thaw func()) {
	if w.here == nil {
		return func() {}
	}
	return w.here.Files.Freeze()
}

// Destination returns the project's folder in the workspace that the job's commits end up in.
func (w *Workspace) Destination() string {
	if w.Into != nil && w.Job.Place.Own {
		return w.Into.Root()
	}
	return w.Root()
}

// in returns the workspace with its processes moved to another worktree.
func (w *Workspace) in(tree *workspace.Tree) *Workspace {
	moved := *w
	moved.Shell, moved.here = w.Shell.InTree(tree), tree
	return &moved
}

// Since returns the moment after which a file counts as written by the bead.
// A worktree's files are all new when it is made, and another host has another
// clock, so there it is when the bead was first able to work here.
func (w *Workspace) Since() time.Time {
	if w.Tree == nil && w.site.SharesClock() {
		return w.Job.Since
	}
	began, err := w.Notes.Began(w.Job.First)
	w.Shell.WarnIf(err, "could not note when the step began")
	if w.Tree != nil && w.Tree.Setup.DoneAt().After(began) {
		return w.Tree.Setup.DoneAt()
	}
	return began
}

// Dirty is as in [beads.Result], after a job that has failed or not. If git cannot tell, the worktree counts as dirty.
func (w *Workspace) Dirty(ctx context.Context, failed bool) bool {
	if w.Tree == nil || w.Job.Mode == beads.When || w.clean || !w.Tree.Exists() {
		return false
	}
	ctx, cancel := git.Linger(ctx)
	defer cancel()
	// Should an agent's checks have undone all of its work, the commit finds nothing to do.
	if w.Job.Agent != nil && w.Job.Mode == beads.Work && !failed && w.Tree.Files.SeenDirty() || w.Tree.Files.Dirty(ctx) {
		return true
	}
	// Commits of an agent's step are yet to be folded. A script's are meant as they are, if it has passed.
	if w.Job.Agent == nil && !failed || !w.Job.Mode.Launches() || w.Start == "" {
		return false
	}
	head, headErr := w.Tree.Head(ctx)
	settled, err := w.Tree.History.Settled(ctx, w.Start)
	return errors.Join(headErr, err) != nil || head != settled
}

// Ignored returns the step's declared files in a worktree that git ignores, from the project's root.
func (w *Workspace) Ignored(ctx context.Context, tree *workspace.Tree) ([]string, error) {
	var paths []string
	add := func(declared []product.Path, dirs ...string) {
		for file := range product.Files(tree.Root(), declared) {
			if rel, err := filepath.Rel(tree.Root(), file); err == nil && filepath.IsLocal(rel) && workspace.Within(rel, dirs...) {
				paths = append(paths, rel)
			}
		}
	}
	add(product.Declared(w.Job), ".")
	if unit := w.Job.Unit; unit != nil {
		add(product.Paths(w.Job.Place.Wanted, w.Job.Values), unit.AllowedDirectories...)
	}
	return tree.Files.Ignored(ctx, paths)
}

// OnlyTicked reports that all of the bead's changes are to the task's list, and so will be dropped.
func (w *Workspace) OnlyTicked(ctx context.Context) (bool, error) {
	if w.Job.Task == nil || w.Tree == nil {
		return false, nil
	}
	changed, err := w.Tree.Files.Changed(ctx, w.Start)
	return len(changed) > 0 && len(slices.DeleteFunc(changed, w.inTaskList)) == 0, err
}

// inTaskList reports whether a path in a worktree belongs to the task's list, which only the factory may change.
func (w *Workspace) inTaskList(path string) bool {
	task := w.Job.Task
	return task != nil && task.URL == "" && filepath.IsLocal(task.Source) && tasks.Includes(task.Source, path)
}

// lockable is a worktree or a [workspace.Target].
type lockable interface {
	Locked(ctx context.Context, do func() error) error
}

// locked calls do under the lock of a worktree, or of any other target.
func (w *Workspace) locked(ctx context.Context, target lockable, do func() *escalation.Failure) (failure *escalation.Failure) {
	err := target.Locked(ctx, func() error {
		failure = do()
		return nil
	})
	return cmp.Or(w.Shell.Fail(ctx, err), failure)
}

// InScratch calls do with the job's processes in a new worktree at a commit or at one of git's trees, and removes that worktree afterwards.
func (w *Workspace) InScratch(ctx context.Context, commit string, do func(Scratch) *escalation.Failure) *escalation.Failure {
	repo, err := w.repo(ctx)
	if err != nil {
		return w.Shell.Fail(ctx, err)
	}
	commit, err = repo.CommitOf(ctx, commit, cmp.Or(w.Start, "HEAD"))
	if err != nil {
		return w.Shell.Fail(ctx, err)
	}
	// Its name is the same for each job of the bead, so that one job clears away what another has left.
	tree := repo.Scratch(w.Job.ID.Pipeline, w.Job.First)
	return w.locked(ctx, tree, func() *escalation.Failure {
		defer func() { w.Shell.WarnIf(tree.Remove(context.WithoutCancel(ctx)), "could not remove a scratch worktree") }()
		if err := tree.Remove(ctx); err != nil {
			return w.Shell.Fail(ctx, err)
		}
		if err := w.makeTree(ctx, tree, commit); err != nil {
			return w.Shell.Fail(ctx, err)
		}
		return do(Scratch{w.in(tree), tree})
	})
}

// makeTree is [workspace.Tree.Make] for a worktree that the job's processes are to work in.
func (w *Workspace) makeTree(ctx context.Context, tree *workspace.Tree, at string) error {
	if err := tree.Make(ctx, at); err != nil || !w.Shell.Guarded() {
		return err
	}
	return tree.Confine()
}

func (w *Workspace) repo(ctx context.Context) (*workspace.Repo, error) {
	if w.Tree != nil {
		return w.Tree.Repo(), nil
	}
	return workspace.Open(ctx, w.Shell.Project, w.Shell.Host.Env)
}

// Scratch is a worktree for an experiment or a merge, which nothing else sees.
type Scratch struct {
	// Workspace is the job's, with its shell in the scratch worktree.
	Workspace *Workspace
	tree      *workspace.Tree
}

// Prepare runs the workflow's copy and setup in the scratch worktree, once.
func (s Scratch) Prepare(ctx context.Context) *escalation.Failure {
	return prepare(ctx, s.Workspace.Shell, s.tree)
}

// KeepReports copies the reports in the job's worktree to the state folder, where they outlive it.
func (w *Workspace) KeepReports() {
	if w.here != nil && w.Job.Step.Gate != nil {
		w.Shell.WarnIf(w.here.Files.CopyReports(w.Shell.Host.Store.Reports(w.Job.ID.Pipeline)), "could not keep the step's report")
	}
}
