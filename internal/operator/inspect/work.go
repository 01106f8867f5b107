// Package inspect shows the operator what a pipeline has left outside the
// journal: its workspace, its changes, its logs and its prompts.
package inspect

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Workspace returns the folder that a pipeline works in or, if a step is named,
// the one that has that step's work. A worktree that has been removed is checked out again.
// On a cluster it is a copy, and changes to it go nowhere.
func Workspace(ctx context.Context, s *site.Site, pipeline, step string) (string, error) {
	p, tree, err := treeOf(ctx, s, pipeline, step)
	switch {
	case err != nil:
		return "", err
	case tree == nil:
		return s.Store.DecodeRoot(p.Root), nil
	case tree.Exists():
		return tree.Root(), nil
	default:
		return tree.Root(), tree.Locked(ctx, func() error { return tree.Make(ctx, cmp.Or(p.Commit, p.Git.Base)) })
	}
}

// Diff returns all that a pipeline has changed since it began, committed or not, as git prints it.
// With a step it adds that step's unmerged work, and with stat it gives a line for each file.
func Diff(ctx context.Context, s *site.Site, pipeline, step string, stat bool) (string, error) {
	p, tree, err := treeOf(ctx, s, pipeline, step)
	if err != nil {
		return "", err
	}
	if tree == nil {
		return "", fmt.Errorf("the pipeline %s works in the project's own folder, so its changes cannot be told from yours; see git diff", p.ID)
	}
	g := tree.Repo().Git()
	tip, err := g.Commit(ctx, "refs/heads/"+p.Branch())
	if err != nil {
		return "", err
	}
	now := cmp.Or(tip, p.Commit, p.Git.Base)
	if tree.Exists() {
		if now, err = tree.Snapshot(ctx); err != nil {
			return "", err
		}
	}
	args := []string{"diff", "--no-color", "--no-ext-diff", "--no-relative"}
	if stat {
		args = append(args, "--stat")
	}
	diff, err := g.Output(ctx, append(args, p.Git.Base, now, "--")...)
	if diff != "" {
		diff += "\n"
	}
	return diff, err
}

// treeOf returns no tree for a pipeline in a shared workspace. The step may be "".
func treeOf(ctx context.Context, s *site.Site, pipeline, step string) (*fold.Pipeline, *workspace.Tree, error) {
	p, err := s.Client.Pipeline(ctx, pipeline)
	var b *fold.Bead
	if err == nil && step != "" {
		b, err = replica.FindStep(p, step)
	}
	if err != nil || p.Git == nil {
		return p, nil, err
	}
	tree, err := s.Transport.Tree(ctx, p, b)
	return p, tree, err
}
