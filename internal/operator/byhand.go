package operator

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/operator/inspect"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Reconcile journals what the user has done with git to the branches of completed pipelines, so that
// the Router's next decisions rest on it. It also finishes any discard that was cut short.
func Reconcile(ctx context.Context, s *site.Site) error {
	if err := s.Transport.Collect(ctx); err != nil {
		return err
	}
	var unfreed []string
	branches, err := site.Read(ctx, s.Client, func(v site.View) ([]inspect.Finished, error) {
		var open []*fold.Pipeline
		for _, p := range v.Pipelines {
			if p.Landed.Open() {
				open = append(open, v.Pipeline(p.ID))
			} else if p.Landed == beads.Discarded && discarding(s, p.ID) {
				unfreed = append(unfreed, p.ID)
			}
		}
		return inspect.Unsettled(open), nil
	})
	if err != nil {
		return err
	}
	for _, id := range unfreed {
		if _, err := clearAway(ctx, s, id); err != nil {
			s.Logger.Warn().Err(err).Str("pipeline", id).Msg("could not finish discarding it")
		}
	}
	return settle(ctx, s, branches)
}

// settle tells the Router of the branches that are not as the journal has them.
func settle(ctx context.Context, s *site.Site, branches []inspect.Finished) error {
	var request protocol.Settle
	fates := inspect.Fates(ctx, s, branches)
	for _, b := range branches {
		p := b.Pipeline
		fate, seen := fates[p.ID]
		if p.Outcome == beads.PipelineIsAborted { // Only its commits are of interest.
			seen, fate.Landing = seen && fate.Landing == beads.Ready, p.Landed
		}
		if !seen || fate.Landing == p.Landed && fate.Tip == cmp.Or(p.Commit, p.Git.Base) {
			continue
		}
		found := protocol.Settlement{Pipeline: p.ID, EndSeq: p.EndSeq, Landing: fate.Landing, Result: beads.Result{Commit: fate.Tip, Squashed: fate.As}}
		if fate.Tip != p.Commit && fate.Landing != beads.Discarded {
			var err error
			found.Result.Checkpoints, err = s.Transport.SendBranch(ctx, p, fate.Tip)
			if err != nil {
				return err
			}
		}
		request.Findings = append(request.Findings, found)
	}
	if len(request.Findings) == 0 {
		return nil
	}
	return s.Client.Ask(ctx, protocol.Request{Settle: &request}, nil)
}

// prepare returns copies of the named pipelines, oldest first, once the journal has all that was done by hand.
func prepare(ctx context.Context, s *site.Site, names []string) ([]*fold.Pipeline, error) {
	ids, err := s.Client.IDs(ctx, names...)
	if err == nil {
		err = Reconcile(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	named, err := copies(ctx, s, ids)
	// One that changed nothing, or was aborted, may have been given commits since. One whose branch was gone may have it again.
	var others []inspect.Finished
	for _, p := range named {
		if p.Git != nil && p.Outcome != "" && (p.Landed == "" || p.Deleted) {
			others = append(others, inspect.FinishedOf(p))
		}
	}
	if err != nil || len(others) == 0 {
		return named, err
	}
	if err := settle(ctx, s, others); err != nil {
		return nil, err
	}
	return copies(ctx, s, ids)
}

// copies returns the pipelines with those ids, for use outside a view.
func copies(ctx context.Context, s *site.Site, ids []string) ([]*fold.Pipeline, error) {
	return site.Read(ctx, s.Client, func(v site.View) (all []*fold.Pipeline, _ error) {
		for _, id := range ids {
			p, err := replica.Copy(v.Pipeline(id))
			if err != nil {
				return nil, err
			}
			all = append(all, p)
		}
		return all, nil
	})
}

// hold keeps one connection, and so one Router, for an action that makes several requests. It refuses a process that may change nothing.
func hold(ctx context.Context, s *site.Site) (release func(), _ error) {
	if err := s.MayChange(); err != nil {
		return nil, err
	}
	if !s.Client.Exists() {
		return func() {}, nil
	}
	return s.Client.Link.Acquire(ctx)
}

// atHome returns the repository that has p's branch. It refuses a cluster's pipeline that was started from another checkout.
func atHome(ctx context.Context, s *site.Site, p *fold.Pipeline) (*workspace.Repo, error) {
	if root, here := s.Transport.Checkout(p); !here {
		return nil, protocol.Refuse(protocol.ErrConflict, "the branch of %s is in the checkout that it was started from, %s; do this there", p.Mention(), root)
	}
	return s.Transport.Repo(ctx, p)
}

// checkNotCheckedOut refuses to change a branch that the user is on.
func checkNotCheckedOut(ctx context.Context, repo *workspace.Repo, p *fold.Pipeline) error {
	where, err := repo.Git().Output(ctx, "for-each-ref", "--format=%(worktreepath)", "refs/heads/"+p.Branch())
	if where == "" || filepath.Base(where) == p.ID {
		return err
	}
	return protocol.Refuse(protocol.ErrConflict, "the branch %s is checked out in %s; switch to another there first", p.Branch(), where)
}
