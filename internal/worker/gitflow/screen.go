package gitflow

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/worker/product"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// maxNamed bounds how many unwanted files are named at once.
const maxNamed = 10

// unwanted returns a sentence for each thing in a worktree's work since a commit that should not be committed.
func unwanted(ctx context.Context, w *Workspace, tree *workspace.Tree, since string) ([]string, error) {
	place := w.Job.Place
	screen := workspace.Screen{
		Secrets: w.Shell.Masker, MaxMB: place.Settings.MaxFileMB, Allow: place.Settings.Allow, Copy: place.Copy, Workflow: w.Job.Source,
	}
	return screen.Unwanted(ctx, tree, since)
}

func firstFew(problems []string) []string {
	if len(problems) <= maxNamed {
		return problems
	}
	return append(problems[:maxNamed:maxNamed], "and "+text.Count(len(problems)-maxNamed, "more file"))
}

// refusal returns the error for an agent's unwanted files, or nil if there are none.
func refusal(problems []string) error {
	if len(problems) == 0 {
		return nil
	}
	return errors.New("the work cannot be committed: " + strings.Join(firstFew(problems), "\n") +
		"\nIf that is meant to be committed, the operator can list it under git.allow in the configuration.")
}

// warnOfUnwanted is refusal for work that is no agent's.
func warnOfUnwanted(w *Workspace, problems []string) {
	for _, problem := range firstFew(problems) {
		w.Shell.Warn("committed, although " + problem)
	}
}

// Remark warns of what a step that has passed leaves out of the branch, and of what its script has committed there.
func Remark(ctx context.Context, w *Workspace) {
	if w.Tree == nil {
		return
	}
	w.Shell.WarnIf(errors.Join(warnOfIgnored(ctx, w), warnOfOwnCommits(ctx, w)), "could not look at what the step will commit")
}

func warnOfIgnored(ctx context.Context, w *Workspace) error {
	var paths []string
	for file := range product.Files(w.Root(), product.Produces(w.Job)) {
		if rel, err := filepath.Rel(w.Root(), file); err == nil && !workspace.Within(rel, workspace.ReportsFolder, workspace.UnitsFolder) {
			paths = append(paths, rel)
		}
	}
	ignored, err := w.Tree.Files.Ignored(ctx, paths)
	if len(ignored) > 0 {
		w.Shell.Warn("git ignores what the step has produced, so it stays in the worktree and is not on the branch: " + launch.Quote(ignored))
	}
	return err
}

func warnOfOwnCommits(ctx context.Context, w *Workspace) error {
	if w.Job.Agent != nil || w.Start == "" {
		return nil
	}
	head, err := w.Tree.Head(ctx)
	if err != nil || head == w.Start {
		return err
	}
	settled, err := w.Tree.History.Settled(ctx, w.Start)
	if err != nil || settled == head {
		return err
	}
	defer w.Tree.Files.Freeze()()
	all, allErr := unwanted(ctx, w, w.Tree, settled)
	later, err := unwanted(ctx, w, w.Tree, head) // The factory's commit will name these.
	warnOfUnwanted(w, slices.DeleteFunc(all, func(problem string) bool { return slices.Contains(later, problem) }))
	return errors.Join(allErr, err)
}

// screenResolution refuses what the resolver of a merge has added, and neither side had.
func screenResolution(ctx context.Context, w *Workspace, tree *workspace.Tree, ours, theirs string) error {
	defer tree.Files.Freeze()()
	problems, err := unwanted(ctx, w, tree, ours)
	if err != nil || len(problems) == 0 {
		return err
	}
	others, err := unwanted(ctx, w, tree, theirs)
	return errors.Join(err, refusal(slices.DeleteFunc(problems, func(problem string) bool { return !slices.Contains(others, problem) })))
}
