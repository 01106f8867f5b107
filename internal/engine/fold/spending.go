package fold

import (
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/meter"
)

// Tally is what has been used of a budget since it was last granted.
type Tally struct {
	// Usage is what the jobs that have ended used.
	Usage meter.Usage
	// Busy is how long any job was running, up to the moment At.
	Busy    time.Duration
	At      time.Time
	Running int
}

// Time returns how long any job has been running, by now.
func (t Tally) Time(now time.Time) time.Duration {
	if t.Running == 0 {
		return t.Busy
	}
	return t.Busy + max(0, now.Sub(t.At))
}

func (t *Tally) start(at time.Time) {
	t.Busy, t.At = t.Time(at), at
	t.Running++
}

func (t *Tally) end(at time.Time, r beads.Result) {
	if !r.Lost { // A death may be found out days later.
		t.Busy = t.Time(at)
	}
	t.Usage, t.At = t.Usage.Add(r.Usage), at
	t.Running--
}

func (t *Tally) grant(at time.Time) { *t = Tally{At: at, Running: t.Running} }

// Charge is the known cost of one job.
type Charge struct {
	Time time.Time
	// USD includes NotionalUSD.
	USD, NotionalUSD float64
}

const day = 24 * time.Hour

// DailyCost returns the cost of what all pipelines have used in the 24 hours up to now, or
// since the daily budget was last granted.
func (s *State) DailyCost(now time.Time) meter.Usage {
	var usd, notional float64
	for _, c := range s.Charges {
		if now.Sub(c.Time) < day {
			usd, notional = usd+c.USD, notional+c.NotionalUSD
		}
	}
	return meter.Usage{CostUSD: &usd, NotionalUSD: notional}
}

func (s *State) charge(e beads.Event) {
	if usd, _ := e.Result.Usage.Cost(); usd > 0 {
		s.Charges = append(s.Charges, Charge{e.Time, usd, e.Result.Usage.NotionalUSD})
		s.Charges = s.Charges[slices.IndexFunc(s.Charges, func(c Charge) bool { return e.Time.Sub(c.Time) < day }):]
	}
}
