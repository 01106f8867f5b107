package gitflow

import (
	"context"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
)

// MindFoundWork is called before an attempt, and keep after it. If the attempt has thrown away work
// that it found in the worktree, and that no commit of the branch then holds, keep puts that on a ref.
func MindFoundWork(ctx context.Context, w *Workspace) (keep func()) {
	const trouble = "could not look after the work that the step found"
	job := w.Job
	if w.Tree == nil || job.Mode != beads.Work || w.Start == "" {
		return func() {}
	}
	var found string
	dropped := func(ctx context.Context) ([]string, error) { return w.Tree.History.LeftBehind(ctx, found) }
	switch {
	case job.Agent == nil: // A script has the real repository, and can move the branch.
		found = w.Start
	case job.Try == 1 && job.Iteration <= 1: // Later on, what is uncommitted is the agent's own.
		edited, err := w.Work(ctx, "HEAD")
		if len(edited) > 0 {
			found, err = w.Tree.Files.Save(ctx, w.message("The files as a step found them", "", job.Place.Credit))
		}
		w.Shell.WarnIf(err, trouble)
		dropped = func(ctx context.Context) ([]string, error) {
			still, err := w.Work(ctx, "HEAD")
			return slices.DeleteFunc(edited, func(path string) bool { return slices.Contains(still, path) }), err
		}
	}
	if found == "" {
		return func() {}
	}
	return func() {
		ctx, cancel := git.Linger(ctx)
		defer cancel()
		paths, err := dropped(ctx)
		if len(paths) > 0 {
			var ref string
			if ref, err = w.Tree.Repo().Keep(ctx, w.refName("found"), found); err == nil {
				w.Shell.Warn("the step has dropped changes that it found in " + launch.Quote(paths) + "; they are kept at " + ref)
			}
		}
		w.Shell.WarnIf(err, trouble)
	}
}
