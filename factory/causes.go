package factory

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/meter"
)

// Cause sums up the failures that share a fingerprint.
type Cause struct {
	Fingerprint string
	Type        escalation.Type
	// Error and Compared are those of the latest.
	Error    string
	Compared []string
	// Recovered counts those of Count whose step has since been done.
	Count, Recovered int
	// Usage is what the failed attempts used.
	Usage       meter.Usage
	First, Last time.Time
	// Pipelines and Steps are the ids of those that it struck, and Asks of the open Asks that it caused.
	Pipelines, Steps, Asks []string
	// Resolution is how it has been dealt with, or nil.
	Resolution *beads.Resolution
}

// Causes returns failures grouped by fingerprint: the most frequent first, and among equals the dearest.
func (f *Factory) Causes(ctx context.Context, filter FailureFilter) ([]Cause, error) {
	if err := filter.validate(); err != nil {
		return nil, err
	}
	return site.Read(ctx, f.site.Client, func(v site.View) ([]Cause, error) { return viewCauses(v.State, filter) })
}

func viewCauses(state *fold.State, filter FailureFilter) ([]Cause, error) {
	failures, err := viewFailures(state, filter)
	var (
		causes  []Cause
		index   = map[string]int{}
		struck  = map[[2]string]bool{}
		history = state.History()
	)
	for _, f := range failures {
		if _, seen := index[f.Fingerprint]; !seen {
			index[f.Fingerprint] = len(causes)
			causes = append(causes, Cause{Fingerprint: f.Fingerprint, Type: f.Type, First: f.Time, Resolution: history.Precedent(f.Fingerprint, time.Time{})})
		}
		c := &causes[index[f.Fingerprint]]
		c.Error, c.Compared, c.Last, c.Count, c.Usage = f.Error, f.Compared, f.Time, c.Count+1, c.Usage.Add(f.Usage)
		if f.Recovered {
			c.Recovered++
		}
		if !slices.Contains(c.Steps, f.Step) {
			c.Steps = append(c.Steps, f.Step)
		}
		if key := [2]string{f.Fingerprint, f.Pipeline}; !struck[key] {
			struck[key], c.Pipelines = true, append(c.Pipelines, f.Pipeline)
			for _, ask := range state.Pipeline(f.Pipeline).OpenAsks() {
				if ask.Fingerprint == f.Fingerprint {
					c.Asks = append(c.Asks, ask.ID)
				}
			}
		}
	}
	slices.SortStableFunc(causes, func(a, b Cause) int {
		costA, _ := a.Usage.Cost()
		costB, _ := b.Usage.Cost()
		return cmp.Or(b.Count-a.Count, cmp.Compare(costB, costA), cmp.Compare(b.Usage.Tokens(), a.Usage.Tokens()), b.Last.Compare(a.Last))
	})
	return causes, err
}

// GroupAsks puts the Asks that share a fingerprint together, keeping their
// order. Questions must have the same text too, and an approval is a group by itself.
func GroupAsks(asks []Ask) (groups [][]Ask) {
	index := map[string]int{}
	for _, ask := range asks {
		likeness := fold.Likeness(ask.Kind, ask.Fingerprint, ask.Text)
		if _, seen := index[likeness]; !seen || likeness == "" {
			index[likeness], groups = len(groups), append(groups, nil)
		}
		i := index[likeness]
		groups[i] = append(groups[i], ask)
	}
	return groups
}

// openByLikeness counts the open Asks of every pipeline, approvals aside.
func openByLikeness(state *fold.State) map[string]int {
	open := map[string]int{}
	for _, p := range state.Pipelines {
		for _, ask := range p.OpenAsks() {
			if ask.Fingerprint != "" {
				open[ask.Likeness()]++
			}
		}
	}
	return open
}
