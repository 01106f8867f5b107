package operator

import (
	"context"
	"errors"
	"os"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/landing"
	"github.com/ralphfactory/ralph-factory/internal/operator/inspect"
	"github.com/ralphfactory/ralph-factory/internal/project/tasks"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// Discarded is a pipeline whose work has been put away.
type Discarded struct {
	Pipeline string
	// Ref keeps the work, and is "" if there was none. Reopened reports that its task is open.
	Ref      string
	Reopened bool
	// Folders hold what no ref can, such as a repository that a step made.
	Folders []string
	// Err says what could not be cleared away. Discarding it again does the rest.
	Err error
}

// Discard gives up the work of pipelines, all or none, and ends those that are unfinished.
// With cascade it includes those that were built on them.
func Discard(ctx context.Context, s *site.Site, names []string, cascade bool) ([]Discarded, error) {
	if len(names) == 0 {
		return nil, protocol.Invalidf("name the pipelines to discard")
	}
	release, err := hold(ctx, s)
	if err != nil {
		return nil, err
	}
	defer release()
	named, err := prepare(ctx, s, names)
	if err != nil {
		return nil, err
	}
	request := &protocol.Discard{Cascade: cascade}
	for _, p := range named {
		request.Pipelines = append(request.Pipelines, p.ID)
	}
	if err := announceDiscard(ctx, s, request.Pipelines, cascade); err != nil {
		return nil, err
	}
	var ids []string
	if err := s.Client.Ask(ctx, protocol.Request{By: Name(), Discard: request}, &ids); err != nil {
		return nil, err
	}
	all := make([]Discarded, len(ids))
	for i, id := range ids {
		all[i], err = clearAway(ctx, s, id)
		all[i].Err = err
	}
	return all, nil
}

// discardNote is there from before a discard is journalled until its branch is gone, so that a later command can finish it.
const discardNote = "discarding"

func discarding(s *site.Site, id string) bool {
	_, found := s.Store.FindNote(id, 0, discardNote)
	return found
}

// announceDiscard checks that the branches can be deleted, and notes that they are to be.
func announceDiscard(ctx context.Context, s *site.Site, ids []string, cascade bool) error {
	doomed, err := site.Read(ctx, s.Client, func(v site.View) (doomed []*fold.Pipeline, _ error) {
		later := v.BuiltOn(ids)
		if len(later) > 0 && !cascade {
			return nil, nil // The Router refuses.
		}
		for _, id := range ids {
			later = append(later, v.Pipeline(id))
		}
		for _, p := range later {
			if p.Git != nil && p.Landed != beads.Merged {
				doomed = append(doomed, inspect.FinishedOf(p).Pipeline)
			}
		}
		return doomed, nil
	})
	for _, p := range doomed {
		repo, err := atHome(ctx, s, p)
		if err == nil {
			err = checkNotCheckedOut(ctx, repo, p)
		}
		if err != nil {
			return err
		}
	}
	for _, p := range doomed {
		err = errors.Join(err, s.Store.Create(), store.WriteFile(s.Store.Note(p.ID, 0, discardNote), nil))
	}
	return err
}

// clearAway does in git and in the task list what the journal says of a discarded pipeline. It can be cut short at any point, and done again.
func clearAway(ctx context.Context, s *site.Site, id string) (Discarded, error) {
	done := Discarded{Pipeline: id}
	if err := awaitStop(ctx, s, id); err != nil {
		return done, err
	}
	p, err := s.Client.Pipeline(ctx, id)
	if err != nil {
		return done, err
	}
	done.Ref, err = putAway(ctx, s, p, func(folder string) { done.Folders = append(done.Folders, folder) })
	if err != nil {
		return done, err
	}
	done.Reopened, err = reopenTask(ctx, s, p)
	if err != nil {
		return done, err
	}
	return done, os.RemoveAll(s.Store.Note(id, 0, discardNote))
}

// putAway keeps a pipeline's work on a ref, which it returns if there is any work, and only then removes its worktrees and its branch.
func putAway(ctx context.Context, s *site.Site, p *fold.Pipeline, onAside func(folder string)) (ref string, _ error) {
	repo, err := atHome(ctx, s, p)
	if err != nil {
		return "", err
	}
	repo.OnAside = onAside
	last, err := s.Transport.FetchWork(ctx, p)
	if err != nil {
		return "", err
	}
	if err := landing.Keep(ctx, repo, landing.Remains{Pipeline: p.ID, Branch: p.Branch(), Ref: p.DiscardedRef(), Last: last, Produced: p.Produced()}); err != nil {
		return "", err
	}
	for _, tree := range repo.Trees(p.ID) {
		if tree.Exists() {
			_ = tree.Files.CopyReports(s.Store.Reports(p.ID)) // A pipeline of format 1 has them only there, and they are no part of its work.
		}
	}
	if err := repo.Forget(ctx, p.ID, p.Branch()); err != nil {
		return "", err
	}
	if kept, err := repo.Has(ctx, p.DiscardedRef()); !kept {
		return "", err
	}
	return p.DiscardedRef(), nil
}

// reopenTask takes back the tick of a discarded pipeline's task, unless another pipeline has the task now.
func reopenTask(ctx context.Context, s *site.Site, p *fold.Pipeline) (reopened bool, _ error) {
	if p.Task == nil {
		return false, nil
	}
	taken, err := site.Read(ctx, s.Client, func(v site.View) (bool, error) {
		other := v.Doing(p.Task.Source, p.Task.ID)
		return other != nil && other.Started.After(p.Started), nil
	})
	if err != nil || taken {
		return false, err
	}
	if p.Task.URL != "" { // An issue stays open until its work is merged.
		return true, nil
	}
	root, _ := s.Transport.Checkout(p)
	list := root.Path(p.Task.Source)
	if err := tasks.Reopen(list, p.Task.ID, p.Task.Title); err != nil { // The list may be gone, or another by now.
		s.Logger.Warn().Err(err).Str("pipeline", p.ID).Msg("its task is not reopened")
		return false, nil
	}
	return true, nil
}
