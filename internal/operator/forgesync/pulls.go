package forgesync

import (
	"context"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/forge"
	"github.com/ralphfactory/ralph-factory/internal/operator"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
)

// Followed returns the ids of the pipelines whose pull requests are followed from this checkout, oldest first.
// If some pipelines are given, it returns only those of them, and of the pipelines that they were built on.
func (s *Syncer) Followed(ctx context.Context, among []string) ([]string, error) {
	return site.Read(ctx, s.Site.Client, func(v site.View) (ids []string, _ error) {
		wanted := map[string]bool{}
		for _, id := range among {
			wanted[id] = true
		}
		for _, p := range slices.Backward(v.Pipelines) {
			if len(among) > 0 && !wanted[p.ID] {
				continue
			}
			for _, id := range p.After {
				wanted[id] = true
			}
			if p.Outcome != "" && p.Landed != beads.Proposed || !v.Pipeline(p.ID).Followed() {
				continue
			}
			if _, here := s.Site.Transport.Checkout(p); here {
				ids = append(ids, p.ID)
			}
		}
		slices.Reverse(ids)
		return ids, nil
	})
}

// Look tells the Router what has happened to the pull requests of the pipelines that
// [Syncer.Followed] gives. It returns those that are reopened, which the owner is given.
// With no owner it tells only of those that are merged or closed.
func (s *Syncer) Look(ctx context.Context, among []string, owner operator.Owner) (reopened []string, _ error) {
	ids, err := s.Followed(ctx, among)
	for _, id := range ids {
		s.attempt(ctx, id, "could not follow its pull request", func() error {
			again, err := s.look(ctx, id, owner)
			if again {
				reopened = append(reopened, id)
			}
			return err
		})
	}
	return reopened, err
}

// looking is one look at one pull request.
type looking struct {
	site  *site.Site
	forge forge.Forge
	// p is a copy, made before the forge was asked.
	p *fold.Pipeline
	// mergedUnder is as [fold.State.MergedUnder] gives it, by name. Under holds the pull requests of all that p was built on, by branch.
	mergedUnder string
	under       map[string]string
	pull        forge.Pull
}

// begin returns a look at a pipeline, without its pull request.
func (s *Syncer) begin(ctx context.Context, id string) (looking, error) {
	return site.Read(ctx, s.Site.Client, func(v site.View) (l looking, err error) {
		p := v.Pipeline(id)
		l = looking{site: s.Site, forge: s.Open(forge.Options{Env: p.Workflow.Env}), under: map[string]string{}}
		for _, earlier := range v.Foundations(p) {
			l.under[earlier.Branch()] = earlier.URL
		}
		if earlier := v.MergedUnder(p); earlier != nil {
			l.mergedUnder = earlier.Mention()
		}
		l.p, err = replica.Copy(p)
		return l, err
	})
}

func (s *Syncer) look(ctx context.Context, id string, owner operator.Owner) (reopened bool, _ error) {
	l, err := s.begin(ctx, id)
	if err != nil || l.p.URL == "" || l.p.Merge != nil {
		return false, err
	}
	l.pull, err = l.forge.Pull(ctx, l.p.URL)
	if err != nil {
		return false, err
	}
	stranded, err := l.stranded(ctx)
	switch {
	case err != nil:
		return false, err
	case l.pull.State == forge.Merged:
		return false, l.merged(ctx)
	case l.pull.State == forge.Closed && !stranded:
		return l.report(ctx, protocol.Feedback{Feedback: beads.Feedback{Kind: beads.PullClosed, Ended: l.pull.Ended}})
	case l.p.Outcome == "" || l.p.Undone || owner == nil:
		return false, nil
	}
	news, err := l.news(ctx)
	if err != nil || news.Feedback.Kind == "" {
		return false, err
	}
	if ready, err := l.takePushed(ctx); !ready {
		return false, err
	}
	news.Worker, err = owner()
	if err != nil {
		return false, err
	}
	return l.report(ctx, news)
}

// stranded reports a pull request that nobody meant to close: the forge did, when its base was merged and then deleted.
func (l looking) stranded(ctx context.Context) (bool, error) {
	under := l.under[l.pull.Base]
	if l.pull.State != forge.Closed || l.pull.BaseTip != "" || under == "" {
		return false, nil
	}
	base, err := l.forge.Pull(ctx, under)
	return base.State == forge.Merged && !l.pull.Ended.Before(base.Ended), err
}

// merged fetches the merge, for the pipelines that are built on this one, and reports it.
// A forge closes an issue by itself only for a merge into the default branch.
func (l looking) merged(ctx context.Context) error {
	remotes, err := l.remotes(ctx)
	if err != nil {
		return err
	}
	news := protocol.Feedback{Feedback: beads.Feedback{Kind: beads.PullMerged, Head: l.pull.Head, Ended: l.pull.Ended}}
	news.Squashed, err = remotes.Squashed(ctx, l.pull.Base, l.pull.MergeCommit, l.pull.Head)
	if err != nil {
		return err
	}
	if news.Squashed != "" { // What others have pushed may never have come here.
		news.Feedback.Head = l.p.Pull.Pushed
	}
	if task := l.p.Task; task != nil && task.URL != "" && !l.p.Undone && !strings.HasPrefix(l.pull.Base, "ralph/") {
		err := l.forge.CloseIssue(ctx, task.URL)
		if forge.IsOutage(err) || ctx.Err() != nil {
			return err
		} else if err != nil {
			l.site.Logger.Warn().Err(err).Str("pipeline", l.p.ID).Msg("its issue is not closed")
		}
	}
	if _, err := l.report(ctx, news); err != nil {
		return err
	}
	if l.p.Outcome != "" {
		operator.FreeMerged(ctx, l.site, l.p)
	}
	return nil
}

// takePushed brings the pipeline's branch to the pull request's head. It reports false while the forge has yet to notice the last push.
func (l looking) takePushed(ctx context.Context) (ready bool, _ error) {
	if l.pull.Head != l.p.Pull.Pushed {
		remotes, err := l.remotes(ctx)
		if err != nil {
			return false, err
		}
		if tip, err := remotes.FetchHead(ctx, l.p.Branch()); err != nil || tip != l.pull.Head {
			return false, err
		}
	}
	err := operator.TakePushed(ctx, l.site, l.p, l.pull.Head)
	return err == nil, err
}

func (l looking) remotes(ctx context.Context) (forge.Remotes, error) {
	repo, err := l.site.Transport.Repo(ctx, l.p)
	if err != nil {
		return forge.Remotes{}, err
	}
	return forge.FindRemotes(ctx, repo.Git(), l.pull.Repository, l.p.Git.Target)
}

func (l looking) report(ctx context.Context, news protocol.Feedback) (reopened bool, _ error) {
	news.Pipeline, news.URL, news.EndSeq = l.p.ID, l.p.URL, l.p.EndSeq
	err := l.site.Client.Ask(ctx, protocol.Request{Feedback: &news}, &reopened)
	return reopened, err
}

func (l looking) mask(s string) string { return secret.New(l.site.Env, l.p.Workflow.Secrets).String(s) }
