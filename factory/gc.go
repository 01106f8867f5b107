package factory

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// GCOptions configure [Factory.GC].
type GCOptions struct {
	// EndedBefore picks the pipelines that were completed or aborted by then.
	EndedBefore time.Time
	// DryRun only says what would be done.
	DryRun bool
}

// Garbage is a folder that [Factory.GC] has looked at.
type Garbage struct {
	Pipeline, Path string
	// Kept says why it stays, and is "" for one that is removed.
	Kept string
}

// GC removes the logs and worktrees of finished pipelines. It keeps every
// worktree that holds uncommitted or unmerged work, all branches, and the journal.
func (f *Factory) GC(ctx context.Context, opts GCOptions) ([]Garbage, error) {
	if err := f.mayChange(); err != nil {
		return nil, err
	}
	pipelines, err := f.Pipelines(ctx)
	if err != nil {
		return nil, err
	}
	var found []Garbage
	old := map[string]bool{}
	for _, p := range pipelines {
		if p.Ended.IsZero() || p.Ended.After(opts.EndedBefore) {
			continue
		}
		if logs := f.store.Logs(p.ID); isDir(logs) {
			if found = append(found, Garbage{Pipeline: p.ID, Path: logs}); !opts.DryRun {
				err = errors.Join(err, os.RemoveAll(logs))
			}
		}
		if old[p.ID] = true; p.Branch != "" && !f.OnCluster() {
			trees, treeErr := f.collectTrees(ctx, p.ID, opts.DryRun)
			found, err = append(found, trees...), errors.Join(err, treeErr)
		}
	}
	if f.OnCluster() && len(old) > 0 {
		found = append(found, Garbage{Path: "the cluster's logs and earlier checkpoints of " + text.Count(len(old), "pipeline")})
		if !opts.DryRun {
			err = errors.Join(err, f.forget(ctx, old))
		}
	}
	return found, err
}

// forget keeps the last checkpoint of each worktree.
func (f *Factory) forget(ctx context.Context, pipelines map[string]bool) error {
	defer f.stayConnected(ctx)()
	keep := map[string]bool{}
	for id := range pipelines {
		p, err := f.snapshot(ctx, id)
		if err != nil {
			return err
		}
		for _, c := range p.Checkpoints {
			keep[c.Bundle] = true
		}
	}
	return f.remote().Forget(ctx, pipelines, keep)
}

func (f *Factory) collectTrees(ctx context.Context, id string, dryRun bool) (found []Garbage, err error) {
	p, main, err := f.treeOf(ctx, id, "")
	if err != nil || p.CanMove() {
		return nil, err
	}
	for _, tree := range main.Repo().Trees(id) {
		err = errors.Join(err, tree.Locked(ctx, func() error {
			g := Garbage{id, tree.Git().Dir, worthKeeping(ctx, p, tree)}
			if found = append(found, g); g.Kept != "" || dryRun {
				return nil
			}
			return tree.Remove(ctx)
		}))
	}
	return found, err
}

func worthKeeping(ctx context.Context, p *fold.Pipeline, tree *workspace.Tree) (why string) {
	if tree.HalfRemoved() {
		return ""
	}
	var produced []string
	for _, b := range p.Beads {
		produced = append(produced, viewBead(p, b, nil).Produced...)
	}
	if tree.Dirty(ctx) {
		return "it holds uncommitted work"
	}
	ignored, ignoredErr := tree.Ignored(ctx, produced)
	merged, err := isMerged(ctx, tree, p.Git.Target)
	switch err := errors.Join(ignoredErr, err); {
	case err != nil:
		return "git cannot tell what it holds: " + text.Line(err.Error())
	case len(ignored) > 0:
		return "it holds what a step produced and git ignores: " + text.Head(text.List(ignored), 200)
	case merged:
		return ""
	default:
		return "its work is not merged"
	}
}

// isMerged reports whether a tree's commits are in the checkout's HEAD or in the target branch, which may be "".
func isMerged(ctx context.Context, tree *workspace.Tree, target string) (bool, error) {
	head, err := tree.Head(ctx)
	if head == "" {
		return false, err
	}
	g := tree.Repo().Git()
	for _, name := range []string{"HEAD", "refs/heads/" + target} {
		tip, err := g.Commit(ctx, name)
		if err != nil {
			return false, err
		}
		if tip == "" {
			continue
		}
		if merged, err := g.Contains(ctx, tip, head); err != nil || merged {
			return merged, err
		}
	}
	return false, nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
