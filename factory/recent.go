package factory

import (
	"context"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/operator/inspect"
	"github.com/ralphfactory/ralph-factory/internal/site"
)

// Recent is the pipelines that are of interest now.
type Recent struct {
	// Pipelines are the unfinished ones and the latest few to have ended, oldest first.
	Pipelines []Pipeline
	// Earlier counts the rest.
	Earlier int
}

// So many ended pipelines count as recent, or fewer if they have so many steps between them.
const (
	recentPipelines = 10
	recentSteps     = 1000
)

// Recent is quick however long the history is, which [Factory.Pipelines] is only if it is given names.
func (f *Factory) Recent(ctx context.Context) (Recent, error) {
	var branches []inspect.Finished
	recent, err := site.Read(ctx, f.site.Client, func(v site.View) (Recent, error) {
		selected := selectRecent(v)
		branches = inspect.Unsettled(selected)
		return Recent{viewPipelines(v, selected), len(v.Pipelines) - len(selected)}, nil
	})
	showFates(recent.Pipelines, inspect.Fates(ctx, f.site, branches))
	return recent, err
}

func selectRecent(v site.View) []*fold.Pipeline {
	ended := slices.DeleteFunc(slices.Clone(v.Pipelines), func(p *fold.Pipeline) bool { return p.Outcome == "" })
	slices.SortStableFunc(ended, func(a, b *fold.Pipeline) int { return a.Ended.Compare(b.Ended) })
	latest, steps := map[*fold.Pipeline]bool{}, 0
	for _, p := range slices.Backward(ended) {
		if len(latest) == recentPipelines || steps >= recentSteps {
			break
		}
		latest[p], steps = true, steps+len(v.Pipeline(p.ID).Beads)
	}
	return slices.DeleteFunc(slices.Clone(v.Pipelines), func(p *fold.Pipeline) bool { return p.Outcome != "" && !latest[p] })
}
