package site

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
	"github.com/ralphfactory/ralph-factory/internal/site/depot"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// clusterFiles carries files between hosts through the cluster's object store.
type clusterFiles struct {
	host   Host
	client *Client
	depot  depot.Depot
	// home identifies this checkout, as in [beads.Definition].
	home string
	// command is how a handoff page tells its reader to call this factory.
	command string
}

// Send has every pipeline that does not ask for a shared workspace work in a worktree.
func (f *clusterFiles) Send(ctx context.Context, definitions []beads.Definition, warn func(string)) error {
	var start *beads.Git
	for i, d := range definitions {
		definitions[i].Root, definitions[i].Home = string(f.host.Project), f.home
		if d.Workflow.Workspace == workflows.Shared {
			continue
		}
		if start == nil {
			repo, found, err := f.startingPoint(ctx, d.Git, warn)
			if err != nil {
				return err
			}
			if err := f.depot.SendBase(ctx, repo, found.Base); err != nil {
				return err
			}
			start = found
		}
		definitions[i].Git = start
	}
	return f.SendRules(ctx)
}

// startingPoint returns the project's own, or else an empty commit.
func (f *clusterFiles) startingPoint(ctx context.Context, own *beads.Git, warn func(string)) (*workspace.Repo, *beads.Git, error) {
	if own != nil {
		repo, err := workspace.Open(ctx, string(f.host.Project), f.host.Env)
		return repo, own, err
	}
	if err := f.host.Store.Create(); err != nil {
		return nil, nil, err
	}
	warn("the project has no commit, so its pipelines start in an empty folder on their workers")
	repo, err := f.depot.Mirror(ctx, f.home, "")
	if err != nil {
		return nil, nil, err
	}
	base, err := repo.EmptyCommit(ctx)
	return repo, &beads.Git{Base: base}, err
}

func (f *clusterFiles) SendRules(ctx context.Context) error {
	return f.depot.SendRules(ctx, f.home, f.host.Project)
}

func (f *clusterFiles) FetchLog(ctx context.Context, log depot.Log) error {
	return f.depot.FetchLog(ctx, log)
}

func (f *clusterFiles) FetchHandoff(ctx context.Context, id string) error {
	path := f.host.Store.Handoff(id)
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	page, err := Read(ctx, f.client, func(v View) ([]byte, error) {
		p, ask, err := replica.FindAsk(v.State, id)
		if err != nil {
			return nil, err
		}
		return f.host.handoffPage(v.State, p, ask, f.command), nil
	})
	if err != nil {
		return err
	}
	return errors.Join(f.host.Store.Create(), store.WriteFile(path, page))
}

func (f *clusterFiles) Checkout(p *fold.Pipeline) (root project.Project, here bool) {
	return project.Project(p.Root), p.Home == f.home
}

// Tree returns a copy on this host of the cluster's last checkpoint. Changes to it go nowhere.
func (f *clusterFiles) Tree(ctx context.Context, p *fold.Pipeline, b *fold.Bead) (*workspace.Tree, error) {
	number := beads.MainTree
	if b != nil && !b.State.Final() {
		number = p.Tree(b)
	}
	if err := f.host.Store.Create(); err != nil {
		return nil, err
	}
	repo, err := f.depot.Mirror(ctx, p.Home, p.Git.Prefix)
	if err == nil {
		err = f.depot.FetchBase(ctx, repo, p.Git.Base, nil)
	}
	if err != nil {
		return nil, err
	}
	c, saved := p.Checkpoints[number]
	if !saved {
		c = beads.Checkpoint{Head: p.Git.Base, Work: p.Git.Base}
	}
	tree := repo.Tree("copy-"+number.Name(p.ID), "")
	// No handover has this number, so any newer checkpoint replaces the copy.
	return tree, tree.Locked(ctx, func() error { return f.depot.Restore(ctx, tree, c, -int(time.Now().UnixNano())) })
}

// Collect warns of a pipeline that it cannot collect, and tries it again next time.
func (f *clusterFiles) Collect(ctx context.Context) error {
	defer f.client.StayConnected(ctx)()
	arrivals, err := Read(ctx, f.client, func(v View) ([]arrival, error) { return arrivalsAt(v.State, f.home), nil })
	for _, a := range arrivals {
		note, collected := f.host.Store.FindNote(a.id, 0, "collected")
		if collected {
			continue
		}
		if failed := f.collect(ctx, a); failed != nil {
			f.host.Logger.Warn().Err(failed).Str("pipeline", a.id).Msg("could not fetch its branch, or tick its task")
			continue
		}
		err = errors.Join(err, f.host.Store.Create(), store.WriteFile(note, nil))
	}
	return err
}

// arrival is what a finished pipeline has for the checkout that it was started from.
type arrival struct {
	id, branch, base string
	last             beads.Checkpoint
	// task is set if it is to be ticked.
	task *beads.Task
}

func arrivalsAt(state *fold.State, home string) (arrivals []arrival) {
	state.Load()
	for _, p := range state.Pipelines {
		if p.Home != home || p.Outcome == "" || p.CanMove() {
			continue
		}
		a := arrival{id: p.ID, branch: p.Branch(), last: p.Checkpoints[beads.MainTree]}
		if p.Git != nil {
			a.base = p.Git.Base
		}
		if p.Outcome == beads.PipelineIsCompleted && p.Task != nil {
			a.task = &beads.Task{Source: p.Task.Source, ID: p.Task.ID, Title: p.Task.Title}
		}
		arrivals = append(arrivals, a)
	}
	return arrivals
}

func (f *clusterFiles) collect(ctx context.Context, a arrival) error {
	if repo, err := workspace.Open(ctx, string(f.host.Project), f.host.Env); err == nil && a.last.Head != "" {
		if err := f.fetchBranch(ctx, repo, a); err != nil {
			return err
		}
	}
	if a.task == nil {
		return nil
	}
	err := tasks.MarkDone(f.host.Project.Path(a.task.Source), a.task.ID, a.task.Title)
	if errors.Is(err, tasks.ErrReplaced) {
		f.host.Logger.Warn().Err(err).Str("pipeline", a.id).Msg("its task is not ticked")
		return nil
	}
	return err
}

func (f *clusterFiles) fetchBranch(ctx context.Context, repo *workspace.Repo, a arrival) error {
	hasBase, err := repo.Has(ctx, a.base)
	if err == nil && !hasBase {
		err = f.depot.FetchBase(ctx, repo, a.base, nil)
	}
	if err == nil {
		err = f.depot.Fetch(ctx, repo, a.last)
	}
	if err != nil {
		return err
	}
	return repo.Receive(ctx, a.branch, a.last.Head)
}
