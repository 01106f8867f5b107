package factory

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Workspace returns the folder that a pipeline works in or, if a step is named,
// the one that has that step's work. A worktree that has been removed is checked out again.
// On a cluster it is a copy, and changes to it go nowhere.
func (f *Factory) Workspace(ctx context.Context, pipeline, step string) (string, error) {
	p, tree, err := f.treeOf(ctx, pipeline, step)
	switch {
	case err != nil:
		return "", err
	case tree == nil:
		return f.store.DecodeRoot(p.Root), nil
	case tree.Exists():
		return tree.Root(), nil
	default:
		return tree.Root(), tree.Locked(ctx, func() error { return tree.Make(ctx, cmp.Or(p.Commit, p.Git.Base)) })
	}
}

// DiffOptions say what [Factory.Diff] shows.
type DiffOptions struct {
	// Step, if set, adds that step's work where it is not yet merged.
	Step string
	// Stat gives a line for each file in place of the patch.
	Stat bool
}

// Diff returns all that a pipeline has changed since it began, committed or not, as git prints it.
func (f *Factory) Diff(ctx context.Context, pipeline string, opts DiffOptions) (string, error) {
	p, tree, err := f.treeOf(ctx, pipeline, opts.Step)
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
	if opts.Stat {
		args = append(args, "--stat")
	}
	diff, err := g.Output(ctx, append(args, p.Git.Base, now, "--")...)
	if diff != "" {
		diff += "\n"
	}
	return diff, err
}

// treeOf returns no tree for a pipeline in a shared workspace.
func (f *Factory) treeOf(ctx context.Context, pipeline, step string) (*fold.Pipeline, *workspace.Tree, error) {
	p, err := f.snapshot(ctx, pipeline)
	if err != nil {
		return nil, nil, err
	}
	b := p.Bead(step)
	if step != "" && b == nil {
		return nil, nil, noSuchStep(p, step)
	}
	if p.Git == nil {
		return p, nil, nil
	}
	if f.OnCluster() {
		number := beads.MainTree
		if b != nil && !b.State.Final() {
			number = p.Tree(b)
		}
		tree, err := f.copyOf(ctx, p, number)
		return p, tree, err
	}
	repo, err := workspace.Open(ctx, f.store.DecodeRoot(p.Root), f.opts.Env)
	if err != nil {
		return nil, nil, err
	}
	if b != nil && b.First != 0 && p.Tree(b) != beads.MainTree {
		if own := repo.Tree(p.Tree(b).Name(p.ID), ""); own.Exists() {
			return p, own, nil
		}
	}
	return p, repo.Tree(p.ID, p.Branch()), nil
}
