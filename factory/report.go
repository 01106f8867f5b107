package factory

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/meter"
)

// ReportOptions configure [Factory.Report].
type ReportOptions struct {
	// Since leaves out what was over by then. What is unfinished is always reported.
	Since time.Time
}

// Report is what has happened, and what is left for the operator. Its lists are oldest first, but for Causes.
type Report struct {
	Since, Time          time.Time
	Finished, Unfinished []Standing
	Asks                 []Ask
	Causes               []Cause
	// Attempts and Usage are those of the jobs that have ended.
	Attempts int
	Usage    meter.Usage
	// SavedAttempts were allowed, and not made because an error had come twice.
	// SavedUSD prices each as the attempt before it, where that cost is known.
	SavedAttempts int
	SavedUSD      float64
	Branches      []Branch
	Steps         []StepUsage
}

// Standing is a pipeline, with why it stands as it does.
type Standing struct {
	Pipeline
	// Why is for people. It is "" for one that completed with every step done.
	Why string
}

// Report sums up the project's pipelines.
func (f *Factory) Report(ctx context.Context, opts ReportOptions) (Report, error) {
	if err := f.Collect(ctx); err != nil {
		return Report{}, err
	}
	view, err := query[reportView](ctx, f, question{Report: &opts})
	if err != nil {
		return Report{}, err
	}
	view.Time = time.Now()
	view.Branches, err = f.toReview(ctx, view.Candidates)
	return view.Report, err
}

// reportView is as much of a report as the journal tells.
type reportView struct {
	Report
	Candidates []candidate
}

func (f *Factory) viewReport(state *fold.State, since time.Time) (view reportView, err error) {
	view.Since, view.Steps = since, viewUsage(state, since)
	if view.Asks, err = f.viewAsks(state, nil); err != nil {
		return view, err
	}
	if view.Causes, err = viewCauses(state, FailureFilter{Since: since}); err != nil {
		return view, err
	}
	pipelines, err := viewPipelines(state, nil)
	for _, summary := range pipelines {
		p := state.Pipeline(summary.ID)
		view.count(p)
		switch standing := (Standing{summary, why(state, p)}); {
		case p.Outcome == "":
			view.Unfinished = append(view.Unfinished, standing)
		case !p.Ended.Before(since):
			view.Finished, view.Candidates = append(view.Finished, standing), append(view.Candidates, candidatesOf(p)...)
		}
	}
	slices.SortStableFunc(view.Finished, func(a, b Standing) int { return a.Ended.Compare(b.Ended) })
	return view, err
}

func (r *Report) count(p *fold.Pipeline) {
	for _, b := range p.Beads {
		attempt := 0
		for _, j := range b.Jobs {
			if j.Ended.Before(r.Since) {
				continue
			}
			if j.Attempt > attempt && (!b.Lands() || j.Decision != nil) {
				r.Attempts, attempt = r.Attempts+1, j.Attempt
			}
			usd, _ := j.Result.Usage.Cost()
			r.Usage, r.SavedAttempts, r.SavedUSD = r.Usage.Add(j.Result.Usage), r.SavedAttempts+j.Spared, r.SavedUSD+usd*float64(j.Spared)
		}
	}
}

func why(state *fold.State, p *fold.Pipeline) string {
	switch open := p.OpenAsks(); {
	case p.Outcome == beads.PipelineIsAborted && p.AbortedBy != "":
		return p.AbortReason + ", by " + p.AbortedBy
	case p.Outcome == beads.PipelineIsAborted:
		return p.AbortReason
	case p.Outcome != "":
		return stepsIn(p, beads.Failed, beads.Skipped)
	case len(open) > 0:
		return fmt.Sprintf("%s waits for an answer to %s", open[0].Step, open[0].ID)
	case p.PausedByHand:
		return "paused by hand"
	case p.Blocked:
		unfinished := slices.DeleteFunc(slices.Clone(p.After), func(id string) bool { return state.Pipeline(id).Outcome != "" })
		return "it comes after " + text.List(unfinished)
	case p.Driver == "":
		return "nothing drives it"
	}
	for _, b := range p.Beads {
		if b.OnHold && b.State == beads.Waiting {
			return fmt.Sprintf("%s waits for its provider until %s", b.Step.ID, b.RetryAt.Local().Format(time.DateTime))
		}
	}
	return stepsIn(p, beads.Running, beads.Waiting)
}

// stepsIn lists those in the given states, as "lint failed, docs skipped".
func stepsIn(p *fold.Pipeline, states ...beads.BeadState) string {
	var steps []string
	for _, b := range p.Beads {
		if slices.Contains(states, b.State) {
			steps = append(steps, b.Step.ID+" "+string(b.State))
		}
	}
	return text.List(steps)
}
