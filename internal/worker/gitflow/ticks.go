package gitflow

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// The factory ticks tasks in the user's checkout, and does not commit that. Git would refuse to move
// the checkout over such a file, so its ticks are taken off for the move, and made again afterwards.

// liftTicks cleans each file that a move from one commit to another changes, if its only uncommitted changes are ticks.
func liftTicks(ctx context.Context, w *Workspace, from, to string) error {
	repo := w.Tree.Repo()
	g := repo.Git()
	if ref, err := g.HeadRef(ctx); err != nil || ref != "refs/heads/"+w.Job.Place.Target {
		return err
	}
	moved, err := g.Paths(ctx, "diff", "--name-only", "-z", "--relative", "--no-renames", "--diff-filter=M", from, to, "--")
	if err != nil || len(moved) == 0 {
		return err
	}
	edited, err := g.Paths(ctx, "diff", "--name-only", "-z", "--relative", "--no-renames", "--diff-filter=M", "--")
	for _, path := range edited {
		if !slices.Contains(moved, path) {
			continue
		}
		ticks := onlyTicks(ctx, w, path)
		if len(ticks) == 0 {
			continue // Git will say that the file is in the way.
		}
		if err := w.Notes.SetLiftedTicks(append(w.Notes.LiftedTicks(), ticks...)); err != nil {
			return err
		}
		if err := g.Run(ctx, "checkout-index", "--force", "--index", "--", path); err != nil {
			return err
		}
	}
	return err
}

// onlyTicks returns the tasks that have been ticked in a file of the checkout, if it differs from the index by nothing else.
func onlyTicks(ctx context.Context, w *Workspace, path string) (ticks []beads.Task) {
	repo := w.Tree.Repo()
	file := filepath.Join(repo.Root, path)
	list, err := tasks.Load(file)
	if err != nil {
		return nil
	}
	// What git prints lacks its last newline, so the file is compared without one.
	staged, stagedErr := repo.Git().Output(ctx, "cat-file", "--filters", ":./"+path)
	now, nowErr := os.ReadFile(file)
	if bytes.HasSuffix(now, []byte("\n")) {
		staged += "\n"
	}
	trial, err := w.Shell.WriteScratch("list-"+filepath.Base(path), staged)
	if errors.Join(stagedErr, nowErr, err) != nil {
		return nil
	}
	last := []byte(staged)
	for _, task := range list.Tasks {
		if task.Status != tasks.Done || tasks.MarkDone(trial, task.ID, task.Title) != nil {
			continue
		}
		if ticked, err := os.ReadFile(trial); err == nil && !bytes.Equal(ticked, last) {
			last, ticks = ticked, append(ticks, beads.Task{Source: path, ID: task.ID, Title: task.Title})
		}
	}
	if !bytes.Equal(last, now) {
		return nil
	}
	return ticks
}

// restoreTicks makes again the ticks that this job, or one that was killed, has lifted.
func restoreTicks(w *Workspace) {
	ticks := w.Notes.LiftedTicks()
	if len(ticks) == 0 {
		return
	}
	for _, task := range ticks {
		if err := tasks.MarkDone(filepath.Join(w.Tree.Repo().Root, task.Source), task.ID, task.Title); err != nil {
			w.Shell.Warn("the merge has changed the list of tasks, and a tick is lost: " + text.Line(err.Error()))
		}
	}
	w.Shell.WarnIf(w.Notes.SetLiftedTicks(nil), "could not note that the tasks are ticked again")
}
