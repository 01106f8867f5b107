// Package inspect shows the operator what a pipeline has left outside the
// journal: its workspace, its changes, its logs and its prompts.
package inspect

import (
	"cmp"
	"context"
	"fmt"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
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
	case p.Landed == beads.Discarded && !tree.Exists():
		return "", protocol.Refuse(protocol.ErrConflict, "%s was discarded, so it has no worktree; diff still shows its work", p.Mention())
	case tree == nil:
		return s.Store.DecodeRoot(p.Root), nil
	}
	return tree.Root(), tree.Locked(ctx, func() error {
		if tree.Exists() {
			return tree.Relink(ctx)
		}
		if err := tree.Make(ctx, cmp.Or(p.Commit, p.Git.Base)); err != nil || p.Outcome == "" {
			return err
		}
		return tree.History.Release(ctx)
	})
}

// Diff returns all that a pipeline has changed since it began, committed or not, as git prints it.
// With a step it adds that step's unmerged work, and with stat it gives a line for each file.
func Diff(ctx context.Context, s *site.Site, pipeline, step string, stat bool) (string, error) {
	p, tree, err := treeOf(ctx, s, pipeline, step)
	if err != nil {
		return "", err
	}
	if tree == nil {
		return "", errShared(p)
	}
	if tree.Exists() {
		_ = tree.Relink(ctx) // Only submodules need it, and git will say if they do.
	}
	g := tree.Repo().Git()
	tip, err := g.Commit(ctx, "refs/heads/"+p.Branch())
	if err == nil && tip == "" {
		tip, err = g.Commit(ctx, p.DiscardedRef())
	}
	if err != nil {
		return "", err
	}
	args := append(diffArguments(stat), p.Git.Base)
	var diff string
	if tree.Exists() && (!tree.History.Released() || tree.Files.Dirty(ctx)) {
		diff, err = tree.Files.Diff(ctx, args...)
	} else { // The user may have added to a finished pipeline's branch.
		diff, err = g.Output(ctx, append(args, cmp.Or(tip, p.Commit, p.Git.Base), "--")...)
	}
	if diff != "" {
		diff += "\n"
	}
	return diff, err
}

func errShared(p *fold.Pipeline) error {
	return fmt.Errorf("the pipeline %s works in the project's own folder, so its changes cannot be told from yours; see git diff", p.ID)
}

func diffArguments(stat bool) []string {
	args := []string{"diff", "--no-color", "--no-ext-diff", "--no-relative"}
	if stat {
		args = append(args, "--stat")
	}
	return args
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
