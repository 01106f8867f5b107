package factory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/meter"
)

// HourUsage is what one agent's jobs used, of those that ended within one hour.
type HourUsage struct {
	// Hour is its start, in UTC.
	Hour time.Time
	// Agent is "" for scripts that report usage.
	Agent string
	Usage meter.Usage
}

// HourlyUsage returns the usage of the jobs that have ended since a moment, by
// hour and then by agent. Hours with none are left out.
func (f *Factory) HourlyUsage(ctx context.Context, since time.Time) ([]HourUsage, error) {
	return f.UsageEvery(ctx, time.Hour, since)
}

// UsageEvery is [Factory.HourlyUsage] for spans of another length. Quarters of an hour add up to the days of any time zone.
func (f *Factory) UsageEvery(ctx context.Context, span time.Duration, since time.Time) ([]HourUsage, error) {
	return site.Read(ctx, f.site.Client, func(v site.View) ([]HourUsage, error) { return viewSpans(v.State, span, since), nil })
}

func viewSpans(state *fold.State, span time.Duration, since time.Time) []HourUsage {
	sums := map[HourUsage]meter.Usage{}
	state.Load()
	for _, p := range state.Pipelines {
		for _, b := range p.Beads {
			for _, j := range b.Jobs {
				if j.Result.Usage != (meter.Usage{}) && !j.Ended.Before(since) {
					key := HourUsage{Hour: j.Ended.UTC().Truncate(span), Agent: j.Agent}
					sums[key] = sums[key].Add(j.Result.Usage)
				}
			}
		}
	}
	hours := slices.SortedFunc(maps.Keys(sums), func(a, b HourUsage) int {
		return cmp.Or(a.Hour.Compare(b.Hour), cmp.Compare(a.Agent, b.Agent))
	})
	for i, key := range hours {
		hours[i].Usage = sums[key]
	}
	return hours
}
