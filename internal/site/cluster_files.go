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
