package factory

import (
	"context"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/meter"
)

// StepUsage is what one step of a workflow has used, over all its runs.
type StepUsage struct {
	// Name is the workflow's.
	Name, Step string
	// Runs counts the pipelines in which the step reported usage.
	Runs, Attempts int
	// Usage includes that of the step's children.
	Usage meter.Usage
	// LeastTokens and MostTokens are those of single runs.
	LeastTokens, MostTokens int64
}

// Usage returns the usage of each step, by the jobs that have ended since a
// moment. The steps are in the order of their first runs.
func (f *Factory) Usage(ctx context.Context, since time.Time) ([]StepUsage, error) {
	return site.Read(ctx, f.site.Client, func(v site.View) ([]StepUsage, error) { return viewUsage(v.State, since), nil })
}

func viewUsage(state *fold.State, since time.Time) (steps []StepUsage) {
	index := map[[2]string]int{}
	state.Load()
	for _, p := range state.Pipelines {
		for _, run := range usageByStep(p, since) {
			if run.Usage == (meter.Usage{}) {
				continue
			}
			key, tokens := [2]string{run.Name, run.Step}, run.Usage.Tokens()
			if _, seen := index[key]; !seen {
				index[key], steps = len(steps), append(steps, StepUsage{Name: run.Name, Step: run.Step, LeastTokens: tokens})
			}
			s := &steps[index[key]]
			s.Runs, s.Attempts, s.Usage = s.Runs+1, s.Attempts+run.Attempts, s.Usage.Add(run.Usage)
			s.LeastTokens, s.MostTokens = min(s.LeastTokens, tokens), max(s.MostTokens, tokens)
		}
	}
	return steps
}

// usageByStep sums one pipeline's jobs, with children's under their steps.
func usageByStep(p *fold.Pipeline, since time.Time) (steps []StepUsage) {
	for _, b := range p.Beads {
		if b.Parent == "" {
			steps = append(steps, StepUsage{Name: p.Workflow.Name, Step: b.Step.ID})
		}
		s, attempt := &steps[len(steps)-1], 0
		for _, j := range b.Jobs {
			if j.Ended.Before(since) {
				continue
			}
			s.Usage = s.Usage.Add(j.Result.Usage)
			if j.Attempt > attempt {
				s.Attempts, attempt = s.Attempts+1, j.Attempt
			}
		}
	}
	return steps
}
