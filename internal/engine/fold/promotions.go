package fold

import (
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
)

// Promotion is the time that stronger agents had a step: from the round that would
// have ended in an Ask, until the step was done or an Ask came after all.
type Promotion struct {
	// Saved reports that the step was done with no Ask.
	Saved bool
	// Usage is what the step and its children used meanwhile, and Last is when the last of those jobs ended.
	Usage meter.Usage
	Last  time.Time
}

// Promotions returns the promotions of the pipeline's steps. A chain of stronger agents makes one.
func (p *Pipeline) Promotions() (all []Promotion) {
	counted := map[*Job]bool{} // A child may be promoted while its parent is.
	for _, b := range p.Beads {
		for jobs := b.Jobs; ; {
			start := slices.IndexFunc(jobs, decided(escalation.Promote))
			if start < 0 {
				break
			}
			from, until := jobs[start], b.LastJob()
			asked := slices.IndexFunc(jobs[start:], decided(escalation.Escalate))
			if asked >= 0 {
				until = jobs[start+asked]
			}
			promotion := Promotion{Saved: asked < 0 && b.State == beads.Done, Last: until.Ended}
			for _, member := range append(p.descendants(b), b) {
				for _, j := range member.Jobs {
					if from.Seq < j.Seq && j.Seq <= until.Seq && !counted[j] {
						promotion.Usage, counted[j] = promotion.Usage.Add(j.Result.Usage), true
					}
				}
			}
			all, jobs = append(all, promotion), jobs[slices.Index(jobs, until)+1:]
		}
	}
	return all
}

func decided(response escalation.Response) func(*Job) bool {
	return func(j *Job) bool { return j.Decision != nil && j.Decision.Response == response }
}
