package inspect

import (
	"cmp"
	"context"
	"maps"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/landing"
	"github.com/ralphfactory/ralph-factory/internal/site"
)

// Finished is an ended pipeline's branch, which the user may have dealt with since.
type Finished struct {
	// Pipeline has no beads and no Asks, and shares nothing that the fold changes.
	Pipeline *fold.Pipeline
	work     landing.Work
}

// Unsettled returns those of some whole pipelines that have completed with a branch, and that the journal does not know to be merged or discarded.
func Unsettled(pipelines []*fold.Pipeline) (all []Finished) {
	for _, p := range pipelines {
		if p.Git != nil && p.Outcome == beads.PipelineIsCompleted && p.Commit != "" && (p.Landed == "" || p.Landed.Open()) {
			all = append(all, FinishedOf(p))
		}
	}
	return all
}

// FinishedOf describes the branch of a pipeline that has one.
func FinishedOf(p *fold.Pipeline) Finished {
	stub := &fold.Pipeline{
		ID: p.ID, Definition: p.Definition, Outcome: p.Outcome, EndSeq: p.EndSeq, Landed: p.Landed, Commit: p.Commit,
		Revised: p.Revised, Handovers: p.Handovers, Checkpoints: maps.Clone(p.Checkpoints),
	}
	return Finished{stub, landing.Work{Branch: p.Branch(), Target: p.Target(), Base: p.Git.Base, Origin: p.Origin(), Commit: cmp.Or(p.Commit, p.Git.Base)}}
}

// Fates returns what git shows of some branches, by pipeline. It leaves out those that it cannot
// see: their repository is gone or on another host, or git fails there.
func Fates(ctx context.Context, s *site.Site, branches []Finished) map[string]landing.Fate {
	byRoot := map[string][]Finished{}
	for _, b := range branches {
		if s.Transport.Arrived(b.Pipeline) {
			byRoot[b.Pipeline.Root] = append(byRoot[b.Pipeline.Root], b)
		}
	}
	fates := map[string]landing.Fate{}
	for _, branches := range byRoot {
		found, err := survey(ctx, s, branches)
		if err != nil {
			s.Logger.Debug().Err(err).Msg("could not look at the pipelines' branches")
		}
		for i, fate := range found {
			p := branches[i].Pipeline
			// The branch of a pull request that is followed may be deleted here, and live on there.
			if p.Landed == beads.Proposed && (fate.Landing == beads.Ready || fate.Landing == beads.Discarded && p.Followed()) {
				fate.Landing = beads.Proposed
			}
			fates[p.ID] = fate
		}
	}
	return fates
}

// survey looks at branches that are all in one repository.
func survey(ctx context.Context, s *site.Site, branches []Finished) ([]landing.Fate, error) {
	repo, err := s.Transport.Repo(ctx, branches[0].Pipeline)
	if err != nil {
		return nil, err
	}
	works := make([]landing.Work, len(branches))
	for i, b := range branches {
		works[i] = b.work
	}
	return s.Surveyor.Survey(ctx, repo.Git(), works)
}
