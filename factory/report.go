package factory

import (
	"context"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/operator/describe"
	"github.com/ralphfactory/ralph-factory/internal/operator/inspect"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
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
	Stronger      Promotions
	Branches      []Branch
	Steps         []StepUsage
}

// Promotions sum up what stronger agents have done.
type Promotions struct {
	// Steps counts the times that a step went to them, and SavedAsks the times that it was then done with no Ask.
	Steps, SavedAsks int
	// Usage is what they used on those steps.
	Usage meter.Usage
}

// Standing is a pipeline, with why it stands as it does.
type Standing struct {
	Pipeline
	// Why is for people. It is "" for one that completed with every step done.
	Why string
}

// Branch is a finished pipeline's, with changes that are not merged.
type Branch struct {
	Pipeline, Name string
	// Target is the branch that it began on, or "", and URL its pull request, if any.
	Target, URL string
	// Files counts those that it changes, and Added and Deleted their lines.
	Files, Added, Deleted int
}

// Report sums up the project's pipelines.
func (f *Factory) Report(ctx context.Context, opts ReportOptions) (Report, error) {
	if err := f.Collect(ctx); err != nil {
		return Report{}, err
	}
	var (
		candidates []inspect.Candidate
		unsettled  []inspect.Finished
	)
	report, err := site.Read(ctx, f.site.Client, func(v site.View) (Report, error) {
		candidates = inspect.Candidates(v.State, opts.Since)
		unsettled = inspect.Unsettled(slices.DeleteFunc(slices.Clone(v.Pipelines), func(p *fold.Pipeline) bool { return p.Ended.Before(opts.Since) }))
		return viewReport(v, f.site.Store, opts.Since)
	})
	if err != nil {
		return Report{}, err
	}
	fates := inspect.Fates(ctx, f.site, unsettled)
	for i := range report.Finished {
		report.Finished[i].showFate(fates)
	}
	candidates = slices.DeleteFunc(candidates, func(c inspect.Candidate) bool { return fates[c.Pipeline].Landing == beads.Merged })
	branches, err := inspect.Unmerged(ctx, f.site.Host, candidates)
	report.Time, report.Branches = time.Now(), convert(branches, func(b inspect.Branch) Branch { return Branch(b) })
	return report, err
}

// viewReport returns as much of a report as the journal tells.
func viewReport(v site.View, dir store.Dir, since time.Time) (r Report, err error) {
	r.Since, r.Steps = since, viewUsage(v.State, since)
	if r.Asks, err = viewAsks(v.State, dir, nil); err != nil {
		return r, err
	}
	if r.Causes, err = viewCauses(v.State, FailureFilter{Since: since}); err != nil {
		return r, err
	}
	v.Load()
	for _, p := range v.Pipelines {
		r.count(p)
		standing := Standing{viewPipeline(p, v.StateOf(p)), describe.Standing(v.State, p)}
		if p.Outcome == "" {
			r.Unfinished = append(r.Unfinished, standing)
		} else if !p.Ended.Before(since) {
			r.Finished = append(r.Finished, standing)
		}
	}
	slices.SortStableFunc(r.Finished, func(a, b Standing) int { return a.Ended.Compare(b.Ended) })
	return r, nil
}

func (s *Promotions) count(p *fold.Pipeline, since time.Time) {
	for _, promotion := range p.Promotions() {
		if promotion.Last.Before(since) {
			continue
		}
		s.Steps, s.Usage = s.Steps+1, s.Usage.Add(promotion.Usage)
		if promotion.Saved {
			s.SavedAsks++
		}
	}
}

func (r *Report) count(p *fold.Pipeline) {
	r.Stronger.count(p, r.Since)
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
