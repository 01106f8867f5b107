package admin

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/landing"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Garbage is a folder that [Admin.GC] has looked at. Its fields are those of the Go API's Garbage.
type Garbage struct {
	Pipeline, Path string
	Kept           string
}

// GC removes what the pipelines that had ended by some moment have left, unless it holds work.
func (a Admin) GC(ctx context.Context, endedBefore time.Time, dryRun bool) ([]Garbage, error) {
	if err := a.site.MayChange(); err != nil {
		return nil, err
	}
	defer a.site.Client.StayConnected(ctx)()
	ended, err := site.Read(ctx, a.site.Client, func(v site.View) (ids []string, _ error) {
		for _, p := range v.Pipelines {
			if p.Outcome != "" && !p.Ended.After(endedBefore) {
				ids = append(ids, p.ID)
			}
		}
		return ids, nil
	})
	if err != nil || len(ended) == 0 {
		return nil, err
	}
	var found []Garbage
	for _, id := range ended {
		logs := a.site.Store.Logs(id)
		if isDir(logs) {
			found = append(found, Garbage{Pipeline: id, Path: logs})
		}
		if !dryRun {
			err = errors.Join(err, a.site.Store.RemoveLogs(id), os.RemoveAll(a.site.Store.Notes(id)))
		}
	}
	more, reclaimErr := a.upkeep.reclaim(ctx, ended, dryRun)
	return append(found, more...), errors.Join(err, reclaimErr)
}

// reclaim keeps the last checkpoint of each worktree.
func (r remote) reclaim(ctx context.Context, pipelines []string, dryRun bool) ([]Garbage, error) {
	found := []Garbage{{Path: "the cluster's logs and earlier checkpoints of " + text.Count(len(pipelines), "pipeline")}}
	if dryRun {
		return found, nil
	}
	forget := map[string]bool{}
	keep, err := site.Read(ctx, r.Client, func(v site.View) (map[string]bool, error) {
		bundles := map[string]bool{}
		for _, id := range pipelines {
			forget[id] = true
			for _, c := range v.Pipeline(id).Checkpoints {
				bundles[c.Bundle] = true
			}
		}
		return bundles, nil
	})
	if err != nil {
		return found, err
	}
	return found, r.Runner.Remote.Forget(ctx, forget, keep)
}

func (s stateFolder) reclaim(ctx context.Context, pipelines []string, dryRun bool) (found []Garbage, _ error) {
	withTrees, err := site.Read(ctx, s.Client, func(v site.View) (copies []*fold.Pipeline, _ error) {
		for _, id := range pipelines {
			if p := v.Pipeline(id); p.Git != nil && !p.CanMove() {
				copied, err := replica.Copy(p)
				if err != nil {
					return nil, err
				}
				copies = append(copies, copied)
			}
		}
		return copies, nil
	})
	for _, p := range withTrees {
		trees, treeErr := s.removeTrees(ctx, p, dryRun)
		found, err = append(found, trees...), errors.Join(err, treeErr)
	}
	return found, err
}

func (s stateFolder) removeTrees(ctx context.Context, p *fold.Pipeline, dryRun bool) (found []Garbage, _ error) {
	main, err := s.Transport.Tree(ctx, p, nil)
	if err != nil {
		return nil, err
	}
	for _, tree := range main.Repo().Trees(p.ID) {
		err = errors.Join(err, tree.Locked(ctx, func() error {
			if tree.Exists() && !dryRun {
				_ = tree.Relink(ctx) // Only submodules need it, and git will say if they do.
			}
			g := Garbage{p.ID, tree.Git().Dir, worthKeeping(ctx, p, tree)}
			found = append(found, g)
			if g.Kept != "" || dryRun {
				return nil
			}
			// A pipeline of format 1 has its reports only in the worktree.
			if err := tree.Files.CopyReports(s.Store.Reports(p.ID)); err != nil && !tree.HalfRemoved() {
				return err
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
	why, lookErr := landing.Irreplaceable(ctx, tree, p.Produced())
	if why != "" {
		return why
	}
	held, err := isHeld(ctx, tree, holders(p))
	switch err := errors.Join(lookErr, err); {
	case err != nil:
		return "git cannot tell what it holds: " + text.Line(err.Error())
	case held:
		return ""
	default:
		return "its work is not merged"
	}
}

// holders returns the names of the commits whose history makes a pipeline's worktrees needless. Its own
// branch is one if all of its steps were done. Otherwise someone may yet want to finish the work there.
func holders(p *fold.Pipeline) []string {
	names := []string{"HEAD", "refs/heads/" + p.Git.Target}
	if p.Landed == beads.Merged { // After a squash, that commit is in no branch of the user's.
		names = append(names, p.Merged.Commit)
	}
	givenUp := func(b *fold.Bead) bool { return b.State == beads.Skipped && b.First != 0 }
	if p.Outcome == beads.PipelineIsCompleted && !slices.ContainsFunc(p.Beads, givenUp) {
		names = append(names, "refs/heads/"+p.Branch())
	}
	return names
}

// isHeld reports whether a tree's commits are in the history of one of the named commits, which need not exist.
func isHeld(ctx context.Context, tree *workspace.Tree, names []string) (bool, error) {
	head, err := tree.Head(ctx)
	if head == "" {
		return false, err
	}
	g := tree.Repo().Git()
	for _, name := range names {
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
