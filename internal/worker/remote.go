package worker

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/site/depot"
	"github.com/ralphfactory/ralph-factory/internal/worker/evidence"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Remote is what a runner needs on a cluster.
type Remote struct {
	depot.Depot
	// Factory is the name of that.
	Factory string
	// Folder is the project that the worker was started in, and Home its identity as in [beads.Definition].
	Folder, Home string
}

// lastWord is how long a job that has been stopped may take to store its work.
const lastWord = 10 * time.Second

// atHome reports whether the job works in the checkout that its pipeline was started from.
func (a *attempt) atHome() bool {
	if a.Remote == nil {
		return true
	}
	place := a.job.Place
	lands := a.job.Step.ID == workflows.LandingID && place != nil && (place.Land == workflows.LandMerge || place.Land == workflows.LandPR)
	return lands && a.job.Home == a.Remote.Home
}

// openRepo returns the repository that the job's worktrees belong to.
func (a *attempt) openRepo(ctx context.Context) (*workspace.Repo, error) {
	if a.atHome() {
		return workspace.Open(ctx, a.project, a.Env)
	}
	place := a.job.Place
	repo, err := a.Remote.Mirror(ctx, a.job.Home, place.Prefix)
	if err != nil {
		return nil, err
	}
	return repo, a.Remote.FetchBase(ctx, repo, place.Base, place.From)
}

// restore brings a.tree to where the pipeline's last worker left it.
func (a *attempt) restore(ctx context.Context, number beads.Tree) error {
	if c, saved := a.job.Place.Checkpoints[number]; saved && a.Remote != nil {
		return a.Remote.Restore(ctx, a.tree, c, a.job.Place.Handovers)
	}
	return nil
}

// rules returns the folder that the job's prompt files are read from.
func (a *attempt) rules(ctx context.Context) (project.Project, error) {
	if a.Remote == nil || a.job.Home == "" {
		return project.Project(a.project), nil
	}
	return a.Remote.Rules(ctx, a.job.Home)
}

// shipping stores the job's log as it grows. The function that it returns stores
// the rest, and the job's worktrees. A result counts only with its files.
func (a *attempt) shipping(ctx context.Context) (finish func(*beads.Result)) {
	if a.Remote == nil {
		return func(*beads.Result) {}
	}
	finishLog := a.Remote.Ship(ctx, depot.Log{Pipeline: a.job.ID.Pipeline, Step: a.job.ID.Step, Job: a.job.ID.Number})
	return func(result *beads.Result) {
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), minSetupTimeout)
		defer cancel()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(lastWord, cancel) })()
		a.warnIf(finishLog(grace), "the attempt's log could not be stored")
		switch err := a.save(grace, result); {
		case err == nil:
		case ctx.Err() != nil:
			result.Failure, result.Unmet = a.failure(escalation.Interrupted, err), false
		default:
			result.Failure, result.Unmet = a.failure(escalation.Setup, fmt.Errorf("its work could not be stored: %w", err)), false
		}
	}
}

func (a *attempt) save(ctx context.Context, result *beads.Result) error {
	place := a.job.Place
	if a.start == "" || place == nil || a.job.Mode == beads.When { // It never got as far as its worktree.
		return nil
	}
	for i, tree := range []*workspace.Tree{a.tree, a.into} {
		merged := a.job.Mode == beads.Commit || a.job.Mode == beads.Resolve
		if tree == nil || !tree.Exists() || tree == a.into && !merged {
			continue
		}
		number := place.Trees[len(place.Trees)-1-i]
		last := place.Checkpoints[number]
		c := beads.Checkpoint{Tree: number, Stay: place.Handovers, Ignored: slices.Compact(slices.Sorted(slices.Values(slices.Concat(last.Ignored, a.ignored(ctx, tree)))))}
		c, err := a.Remote.Save(ctx, tree, a.job.ID.Pipeline, place.Base, c, last)
		if err != nil {
			return err
		}
		result.Checkpoints = append(result.Checkpoints, c)
	}
	if a.job.Step.ID != workflows.LandingID || result.Failure != nil {
		return nil
	}
	if a.job.Task != nil {
		if err := a.Remote.SendLanded(ctx, a.repo, result.Commit, place.Base); err != nil {
			return err
		}
	}
	if !a.atHome() {
		a.warnIf(a.tree.Remove(ctx), "could not remove a finished pipeline's worktree")
	}
	return nil
}

// ignored returns the step's declared files in a tree that git ignores, from the project's root.
func (a *attempt) ignored(ctx context.Context, tree *workspace.Tree) []string {
	var paths []string
	add := func(declared []evidence.Path, dirs ...string) {
		for file := range evidence.Files(tree.Root(), declared) {
			if rel, err := filepath.Rel(tree.Root(), file); err == nil && filepath.IsLocal(rel) && withinAny(rel, dirs) {
				paths = append(paths, rel)
			}
		}
	}
	if add(a.declared(), "."); a.job.Unit != nil {
		add(evidence.Paths(a.job.Place.Wanted, a.job.Values), a.job.Unit.AllowedDirectories...)
	}
	return orZero(tree.Ignored(ctx, paths))
}
