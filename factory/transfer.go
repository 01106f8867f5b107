package factory

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
	"github.com/ralphfactory/ralph-factory/internal/site/cluster"
	"github.com/ralphfactory/ralph-factory/internal/site/depot"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// send gives a cluster what its workers need of this checkout, and has every
// pipeline that does not ask for a shared workspace work in a worktree.
func (f *Factory) send(ctx context.Context, s Submission, definitions []beads.Definition) error {
	remote := f.remote()
	var (
		start *beads.Git
		repo  *workspace.Repo
	)
	for i, d := range definitions {
		definitions[i].Root, definitions[i].Home = string(f.project), remote.Home
		if d.Workflow.Workspace == workflows.Shared {
			continue
		}
		if start == nil {
			var err error
			if repo, start, err = f.startingPoint(ctx, s, d.Git); err != nil {
				return err
			}
			if err := remote.SendBase(ctx, repo, start.Base); err != nil {
				return err
			}
		}
		definitions[i].Git = start
	}
	return f.sendRules(ctx)
}

// startingPoint returns the one that [Factory.place] has found, or else an empty commit.
func (f *Factory) startingPoint(ctx context.Context, s Submission, found *beads.Git) (*workspace.Repo, *beads.Git, error) {
	if found != nil {
		repo, err := workspace.Open(ctx, string(f.project), f.opts.Env)
		return repo, found, err
	}
	if err := f.store.Create(); err != nil {
		return nil, nil, err
	}
	s.warn("the project has no commit, so its pipelines start in an empty folder on their workers")
	repo, err := f.remote().Mirror(ctx, f.remote().Home, "")
	if err != nil {
		return nil, nil, err
	}
	base, err := repo.EmptyCommit(ctx)
	return repo, &beads.Git{Base: base}, err
}

// sendRules has a cluster's next attempts read this checkout's prompt files as they now are.
func (f *Factory) sendRules(ctx context.Context) error {
	if remote := f.remote(); remote != nil {
		return remote.SendRules(ctx, remote.Home, f.project)
	}
	return nil
}

// fetchLog brings a job's log to this host.
func (f *Factory) fetchLog(ctx context.Context, pipeline, step string, job int) error {
	if remote := f.remote(); remote != nil {
		return remote.FetchLog(ctx, depot.Log{Pipeline: pipeline, Step: step, Job: job})
	}
	return nil
}

// Collect fetches the branches of a cluster's finished pipelines that were
// started from this checkout, and ticks their tasks. [Factory.Follow],
// [Factory.Resume] and [Factory.Report] do so too. Without a cluster there is nothing to do.
func (f *Factory) Collect(ctx context.Context) error {
	if !f.OnCluster() {
		return nil
	}
	defer f.stayConnected(ctx)()
	arrivals, err := query[[]arrival](ctx, f, question{Arrivals: f.remote().Home})
	for _, a := range arrivals {
		note, collected := f.store.FindNote(a.ID, 0, "collected")
		if collected {
			continue
		}
		if failed := f.collect(ctx, a); failed != nil {
			// It must not stand in the way of the others, and is tried again next time.
			f.opts.Logger.Warn().Err(failed).Str("pipeline", a.ID).Msg("could not fetch its branch, or tick its task")
		} else {
			err = errors.Join(err, f.store.Create(), store.WriteFile(note, nil))
		}
	}
	return err
}

// arrival is what a finished pipeline has for its checkout.
type arrival struct {
	ID, Branch, Base string
	Last             beads.Checkpoint
	// Task is set if it is to be ticked.
	Task *beads.Task
}

func viewArrivals(state *fold.State, home string) (arrivals []arrival) {
	state.Load()
	for _, p := range state.Pipelines {
		if p.Home != home || p.Outcome == "" || p.CanMove() {
			continue
		}
		a := arrival{ID: p.ID, Branch: p.Branch(), Last: p.Checkpoints[beads.MainTree]}
		if p.Git != nil {
			a.Base = p.Git.Base
		}
		if p.Outcome == beads.PipelineIsCompleted && p.Task != nil {
			a.Task = &beads.Task{Source: p.Task.Source, ID: p.Task.ID}
		}
		arrivals = append(arrivals, a)
	}
	return arrivals
}

func (f *Factory) collect(ctx context.Context, a arrival) error {
	if repo, err := workspace.Open(ctx, string(f.project), f.opts.Env); err == nil && a.Last.Head != "" {
		hasBase, err := repo.Has(ctx, a.Base)
		if err == nil && !hasBase {
			err = f.remote().FetchBase(ctx, repo, a.Base, nil)
		}
		if err != nil {
			return err
		}
		if err := f.remote().Fetch(ctx, repo, a.Last); err != nil {
			return err
		}
		if err := repo.Receive(ctx, a.Branch, a.Last.Head); err != nil {
			return err
		}
	}
	if a.Task == nil {
		return nil
	}
	if err := tasks.MarkDone(f.project.Path(a.Task.Source), a.Task.ID, a.Task.Title); !errors.Is(err, tasks.ErrReplaced) {
		return err
	}
	return nil
}

// copyOf returns a worktree on this host with the state that a cluster has of a pipeline's.
func (f *Factory) copyOf(ctx context.Context, p *fold.Pipeline, number beads.Tree) (*workspace.Tree, error) {
	if err := f.store.Create(); err != nil {
		return nil, err
	}
	repo, err := f.remote().Mirror(ctx, p.Home, p.Git.Prefix)
	if err == nil {
		err = f.remote().FetchBase(ctx, repo, p.Git.Base, nil)
	}
	if err != nil {
		return nil, err
	}
	c, saved := p.Checkpoints[number]
	if !saved {
		c = beads.Checkpoint{Head: p.Git.Base, Work: p.Git.Base}
	}
	tree := repo.Tree("copy-"+number.Name(p.ID), "")
	// No stay has this number, so any newer checkpoint replaces the copy.
	return tree, tree.Locked(ctx, func() error { return f.remote().Restore(ctx, tree, c, -int(time.Now().UnixNano())) })
}

// bringHandoffs writes the pages of a cluster's Asks on this host, and points the Asks there.
func (f *Factory) bringHandoffs(ctx context.Context, asks []Ask) error {
	for i, ask := range asks {
		if ask.Handoff == "" || !f.OnCluster() {
			continue
		}
		asks[i].Handoff = f.store.Handoff(ask.ID)
		if _, err := os.Stat(asks[i].Handoff); err == nil {
			continue
		}
		command := fmt.Sprintf("factory --nats %s --factory %s", text.ShellWord(cluster.Public(f.opts.Cluster.URLs)), f.subjects)
		page, err := query[[]byte](ctx, f, question{Page: &pageRequest{ask.ID, f.store, command}})
		if err == nil {
			err = errors.Join(f.store.Create(), store.WriteFile(asks[i].Handoff, page))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
