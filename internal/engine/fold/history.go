package fold

import (
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
)

// History holds resolutions by the fingerprint of their failure, oldest first.
type History map[string][]beads.Resolution

// History returns every answered Ask, and every failure that a step got past by itself.
func (s *State) History() History {
	h := History{}
	for _, p := range s.Pipelines {
		h.addPipeline(p)
	}
	for _, resolutions := range h {
		slices.SortStableFunc(resolutions, func(a, b beads.Resolution) int { return a.Time.Compare(b.Time) })
	}
	return h
}

func (h History) addPipeline(p *Pipeline) {
	if p.stored != nil {
		for fingerprint, resolutions := range p.stored.history {
			h[fingerprint] = append(h[fingerprint], resolutions...)
		}
	}
	for _, b := range p.Beads {
		h.add(p, b)
	}
}

func (h History) add(p *Pipeline, b *Bead) {
	if b.State != beads.Done && !slices.ContainsFunc(p.Asks, func(a *Ask) bool { return a.Answer != nil }) {
		return
	}
	last := map[string]*Job{}
	for _, j := range b.Jobs {
		if j.Decision != nil {
			last[j.Result.Failure.Fingerprint] = j
		}
	}
	for fingerprint, j := range last {
		r := beads.Resolution{Pipeline: p.ID, Name: p.Called(), Step: b.Step.ID}
		if b.State == beads.Done && j.Decision.Response != escalation.Escalate {
			own := r
			own.Time, own.Response, own.Worked = b.LastJob().Ended, j.Decision.Response, true
			h[fingerprint] = append(h[fingerprint], own)
		}
		for _, a := range p.Asks {
			if a.Step == b.Step.ID && a.Fingerprint == fingerprint && a.Answer != nil {
				r.Time, r.Ask, r.Answer, r.Worked = a.Answered, a.ID, a.Answer, b.State == beads.Done && j.Seq < a.Seq
				h[fingerprint] = append(h[fingerprint], r)
			}
		}
	}
}

// Precedent returns the most telling resolution of a fingerprint before a
// moment, or nil: the operator's last resolution that worked, else the last that
// worked, else the last of all. The zero moment admits all.
func (h History) Precedent(fingerprint string, before time.Time) *beads.Resolution {
	var best *beads.Resolution
	for _, r := range h[fingerprint] {
		if !before.IsZero() && !r.Time.Before(before) {
			break
		}
		if best == nil || rank(r) >= rank(*best) {
			best = &r
		}
	}
	return best
}

func rank(r beads.Resolution) int {
	switch {
	case !r.Worked:
		return 0
	case r.Answer == nil:
		return 1
	default:
		return 2
	}
}
