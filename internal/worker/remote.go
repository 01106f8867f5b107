package worker

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/site/depot"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Remote is what a runner needs on a cluster.
type Remote struct {
	depot.Depot
	// Factory is the name of the factory on the cluster.
	Factory string
	// Folder is the project that the worker was started in, and Home its identity as in [beads.Definition].
	Folder, Home string
}

// lastWord is how long a job that has been stopped may take to store its work.
const lastWord = 10 * time.Second

// clusterSite gets a job's code and rules from the depot, and stores its work there.
type clusterSite struct {
	remote *Remote
	env    []string
}

func (s clusterSite) factory() string { return s.remote.Factory }

// helloEvery is short, since hellos are the worker's heartbeat too.
func (clusterSite) helloEvery() time.Duration { return time.Second }

func (s clusterSite) project(*protocol.Job) string { return s.remote.Folder }

func (s clusterSite) rules(ctx context.Context, job *protocol.Job) (project.Project, error) {
	if job.Home == "" {
		return project.Project(s.remote.Folder), nil
	}
	return s.remote.Rules(ctx, job.Home)
}

func (s clusterSite) atHome(job *protocol.Job) bool {
	place := job.Place
	lands := job.Step.Kind() == workflows.LandStep && place != nil && (place.Land == workflows.LandMerge || place.Land == workflows.LandPR)
	return lands && job.Home == s.remote.Home
}

// OpenRepo implements [gitflow.Site].
func (s clusterSite) OpenRepo(ctx context.Context, job *protocol.Job) (*workspace.Repo, error) {
	if s.atHome(job) {
		return workspace.Open(ctx, s.remote.Folder, s.env)
	}
	repo, err := s.remote.Mirror(ctx, job.Home, job.Place.Prefix)
	if err != nil {
		return nil, err
	}
	return repo, s.remote.FetchBase(ctx, repo, job.Place.Base, job.Place.From)
}

// Restore implements [gitflow.Site].
func (s clusterSite) Restore(ctx context.Context, job *protocol.Job, tree *workspace.Tree, number beads.Tree) error {
	if c, saved := job.Place.Checkpoints[number]; saved {
		return s.remote.Restore(ctx, tree, c, job.Place.Handovers)
	}
	return nil
}

// SharesClock implements [gitflow.Site].
func (clusterSite) SharesClock() bool { return false }

func (s clusterSite) ship(ctx context.Context, job *protocol.Job) func(*gitflow.Workspace, *beads.Result) {
	finishLog := s.remote.Ship(ctx, depot.Log{Pipeline: job.ID.Pipeline, Step: job.ID.Step, Job: job.ID.Number})
	return func(w *gitflow.Workspace, result *beads.Result) {
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), minSetupTimeout)
		defer cancel()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(lastWord, cancel) })()
		w.Shell.WarnIf(finishLog(grace), "the attempt's log could not be stored")
		switch err := s.save(grace, w, result); {
		case err == nil:
		case ctx.Err() != nil:
			result.Failure, result.Unmet = w.Shell.FailAs(escalation.Interrupted, err), false
		default:
			result.Failure, result.Unmet = w.Shell.FailAs(escalation.Setup, fmt.Errorf("its work could not be stored: %w", err)), false
		}
	}
}

// save stores the worktrees that a job has changed, and adds their checkpoints to its result.
func (s clusterSite) save(ctx context.Context, w *gitflow.Workspace, result *beads.Result) error {
	job, place := w.Job, w.Job.Place
	if w.Tree == nil || w.Start == "" { // The job has no worktree, was a when test, or never got as far.
		return nil
	}
	changed := []*workspace.Tree{w.Tree}
	if w.Into != nil && (job.Mode == beads.Commit || job.Mode == beads.Resolve) {
		changed = append(changed, w.Into)
	}
	for i, tree := range changed {
		if !tree.Exists() {
			continue
		}
		c, err := s.checkpoint(ctx, w, tree, place.Trees[len(place.Trees)-1-i])
		if err != nil {
			return err
		}
		result.Checkpoints = append(result.Checkpoints, c)
	}
	if job.Step.Kind() != workflows.LandStep || result.Failure != nil {
		return nil
	}
	if job.Task != nil {
		if err := s.remote.SendLanded(ctx, w.Tree.Repo(), result.Commit, place.Base); err != nil {
			return err
		}
	}
	if !s.atHome(job) {
		w.Shell.WarnIf(w.Tree.Remove(ctx), "could not remove a finished pipeline's worktree")
	}
	return nil
}

func (s clusterSite) checkpoint(ctx context.Context, w *gitflow.Workspace, tree *workspace.Tree, number beads.Tree) (beads.Checkpoint, error) {
	place := w.Job.Place
	last := place.Checkpoints[number]
	ignored, err := w.Ignored(ctx, tree)
	if err != nil {
		return beads.Checkpoint{}, err
	}
	c := beads.Checkpoint{Tree: number, Stay: place.Handovers, Ignored: slices.Compact(slices.Sorted(slices.Values(slices.Concat(last.Ignored, ignored))))}
	return s.remote.Save(ctx, tree, w.Job.ID.Pipeline, place.Base, c, last)
}
