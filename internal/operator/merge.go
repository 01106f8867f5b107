package operator

import (
	"context"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/landing"
	"github.com/ralphfactory/ralph-factory/internal/operator/describe"
	"github.com/ralphfactory/ralph-factory/internal/operator/inspect"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Owner returns who is to drive the pipelines that an action reopens, or "". It is called only once the action is in order.
type Owner func() (string, error)

// Merge is the order to merge completed pipelines. Its fields are those of the Go API's MergeOptions.
type Merge struct {
	Pipelines []string
	All       bool
	Squash    bool
}

// Merging is what has come of a [Merge].
type Merging struct {
	// Queued holds the ids of the pipelines that are being merged, in order.
	Queued []string
	Passed []Passed
}

// Passed is a pipeline that is not being merged.
type Passed struct {
	Pipeline string
	// Why is a sentence without its subject, such as "is merged already".
	Why string
}

// Start queues the merges, all or none.
func (m Merge) Start(ctx context.Context, s *site.Site, owner Owner) (done Merging, _ error) {
	if m.All == (len(m.Pipelines) > 0) {
		return done, protocol.Invalidf("name the pipelines to merge, or give --all")
	}
	release, err := hold(ctx, s)
	if err != nil {
		return done, err
	}
	defer release()
	named, err := prepare(ctx, s, m.Pipelines)
	if err != nil {
		return done, err
	}
	request := &protocol.Merge{Squash: m.Squash}
	for _, p := range named {
		if why := needsNoMerge(p); why != "" {
			done.Passed = append(done.Passed, Passed{p.ID, why + leftBehind(ctx, s, p) + FreeMerged(ctx, s, p)})
		} else {
			request.Pipelines = append(request.Pipelines, p.ID)
		}
	}
	if m.All {
		request.Pipelines, done.Passed, err = pickAll(ctx, s)
	}
	if err != nil || len(request.Pipelines) == 0 {
		return done, err
	}
	request.Targets, err = targets(ctx, s, request.Pipelines)
	if err == nil {
		request.Worker, err = owner()
	}
	if err == nil {
		err = s.Client.Ask(ctx, protocol.Request{By: Name(), Merge: request}, &done.Queued)
	}
	return done, err
}

func needsNoMerge(p *fold.Pipeline) string {
	switch {
	case p.Landed == beads.Merged:
		return "is merged already"
	case p.Git != nil && p.Outcome == beads.PipelineIsCompleted && p.Landed == "":
		return "changed nothing"
	default:
		return ""
	}
}

// leftBehind returns what there is to add about commits that a branch has gained since it was merged, or "".
func leftBehind(ctx context.Context, s *site.Site, p *fold.Pipeline) string {
	repo, err := atHome(ctx, s, p)
	if err != nil || p.Landed != beads.Merged {
		return ""
	}
	later, _ := repo.Git().Output(ctx, "rev-list", "-1", "refs/heads/"+p.Branch(), "^"+p.Merged.Commit, "^HEAD", "--") // The branch may be gone.
	if later == "" {
		return ""
	}
	return ", but not the commits that " + p.Branch() + " has gained since, which git merge or a revision would bring"
}

// FreeMerged removes the worktree of a pipeline that needs no merge. It returns what there is to add about that, or "".
func FreeMerged(ctx context.Context, s *site.Site, p *fold.Pipeline) string {
	repo, err := atHome(ctx, s, p)
	if err != nil || len(repo.Trees(p.ID)) == 0 {
		return ""
	}
	stays, err := landing.Free(ctx, repo.Tree(p.ID, p.Branch()), s.Store.Reports(p.ID), p.Produced())
	switch {
	case err != nil:
		return "; its worktree could not be removed: " + err.Error()
	case stays != "":
		return "; its worktree stays, since " + stays
	default:
		return "; its worktree is removed"
	}
}

// pickAll returns the completed pipelines that can be merged without a second look, and says why each of the others that wait cannot.
// It removes the worktrees of those that have been merged in some other way.
func pickAll(ctx context.Context, s *site.Site) (ids []string, passed []Passed, _ error) {
	withTree := map[string]bool{}
	if repo, err := workspace.Open(ctx, string(s.Project), s.Env); err == nil {
		for _, name := range repo.TreeNames() {
			withTree[name] = true
		}
	}
	needless, err := site.Read(ctx, s.Client, func(v site.View) (needless []string, _ error) {
		for _, p := range v.Pipelines {
			if withTree[p.ID] && needsNoMerge(v.Pipeline(p.ID)) != "" {
				needless = append(needless, p.ID)
			}
			if !p.Landed.Open() {
				continue
			}
			if why := whyLeftOut(s, v.State, v.Pipeline(p.ID)); why != "" {
				passed = append(passed, Passed{p.ID, "is left out: " + why})
			} else {
				ids = append(ids, p.ID)
			}
		}
		return needless, nil
	})
	if err != nil {
		return nil, nil, err
	}
	spent, err := copies(ctx, s, needless)
	for _, p := range spent {
		passed = append(passed, Passed{p.ID, needsNoMerge(p) + FreeMerged(ctx, s, p)})
	}
	return ids, passed, err
}

func whyLeftOut(s *site.Site, state *fold.State, p *fold.Pipeline) string {
	if _, here := s.Transport.Checkout(p); !here {
		return "it was started from another checkout"
	}
	if why := describe.Reservation(p); why != "" {
		return "it " + why
	}
	for _, earlier := range state.Foundations(p) {
		if why := describe.Reservation(earlier); why != "" {
			return "it is built on " + earlier.Mention() + ", which " + why
		}
	}
	return ""
}

// targets returns the branch that each pipeline, and each that it was built on, is to be merged
// into: the one that it began on or, if there is none, the one that is checked out.
func targets(ctx context.Context, s *site.Site, ids []string) (map[string]string, error) {
	all, err := site.Read(ctx, s.Client, func(v site.View) (all []*fold.Pipeline, _ error) {
		seen := map[string]bool{}
		for _, id := range ids {
			for _, p := range append(v.Foundations(v.Pipeline(id)), v.Pipeline(id)) {
				if p.Landed.Open() && !seen[p.ID] {
					seen[p.ID], all = true, append(all, inspect.FinishedOf(p).Pipeline)
				}
			}
		}
		return all, nil
	})
	if err != nil {
		return nil, err
	}
	found, byOrigin := map[string]string{}, map[[3]string]string{}
	for _, p := range all {
		origin := [3]string{p.Home, p.Root, p.Git.Target}
		if _, known := byOrigin[origin]; !known {
			byOrigin[origin], err = targetOf(ctx, s, p)
			if err != nil {
				return nil, err
			}
		}
		found[p.ID] = byOrigin[origin]
	}
	return found, nil
}

func targetOf(ctx context.Context, s *site.Site, p *fold.Pipeline) (string, error) {
	repo, err := atHome(ctx, s, p)
	if err != nil {
		return "", err
	}
	if exists, err := repo.Has(ctx, "refs/heads/"+p.Git.Target); err != nil || exists {
		return p.Git.Target, err
	}
	_, current, err := repo.Head(ctx)
	if strings.HasPrefix(current, "ralph/") {
		return "", err
	}
	return current, err
}
