package site

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// This file carries finished pipelines' branches between a cluster and the checkout that they were started from.

// Collect warns of a pipeline that it cannot collect, and tries it again next time.
func (f *clusterFiles) Collect(ctx context.Context) error {
	defer f.client.StayConnected(ctx)()
	arrivals, err := Read(ctx, f.client, func(v View) ([]arrival, error) { return arrivalsAt(v.State, f.home), nil })
	for _, a := range arrivals {
		note, collected := f.host.Store.FindNote(a.id, 0, a.note)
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
	id, note, branch, base string
	last                   beads.Checkpoint
	// task is set if it is to be ticked.
	task *beads.Task
}

func arrivalsAt(state *fold.State, home string) (arrivals []arrival) {
	state.Load()
	for _, p := range state.Pipelines {
		if p.Home != home || p.Outcome == "" || p.CanMove() || p.Landed == beads.Discarded {
			continue
		}
		a := arrival{id: p.ID, note: collectedNote(p), branch: p.Branch(), last: p.Checkpoints[beads.MainTree]}
		if p.Git != nil {
			a.base = p.Git.Base
		}
		if p.Outcome == beads.PipelineIsCompleted && p.Task != nil && p.Task.URL == "" && !p.Undone {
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

// collectedNote names the note which says that a pipeline has been collected since it was last revised.
func collectedNote(p *fold.Pipeline) string {
	if p.Revised == 0 {
		return "collected"
	}
	return fmt.Sprint("collected-", p.Revised)
}

func (f *clusterFiles) Arrived(p *fold.Pipeline) bool {
	_, collected := f.host.Store.FindNote(p.ID, 0, collectedNote(p))
	return collected && p.Home == f.home
}

func (f *clusterFiles) Repo(ctx context.Context, p *fold.Pipeline) (*workspace.Repo, error) {
	repo, err := workspace.Open(ctx, string(f.host.Project), f.host.Env)
	if err == nil {
		repo.PlaceTrees(p.Workflow.Git.Worktrees)
	}
	return repo, err
}

func (f *clusterFiles) FetchWork(ctx context.Context, p *fold.Pipeline) (string, error) {
	repo, err := f.Repo(ctx, p)
	if err != nil {
		return "", err
	}
	last := p.Checkpoints[beads.MainTree]
	return last.Work, f.depot.Fetch(ctx, repo, last)
}

func (f *clusterFiles) SendBranch(ctx context.Context, p *fold.Pipeline, tip string) ([]beads.Checkpoint, error) {
	if p.Checkpoints[beads.MainTree].Head == tip {
		return nil, nil
	}
	repo, err := f.Repo(ctx, p)
	if err != nil {
		return nil, err
	}
	// It comes after every checkpoint so far, and before those of the next worker.
	c := beads.Checkpoint{Head: tip, Work: tip, Stay: p.Handovers + 1, Taken: time.Now().UTC()}
	c.Bundle, err = f.depot.SendCommit(ctx, repo, p.ID, tip, p.Git.Base)
	return []beads.Checkpoint{c}, err
}
