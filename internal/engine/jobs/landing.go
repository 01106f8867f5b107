package jobs

import (
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// briefLanding adds what only a landing's job needs.
func briefLanding(job *protocol.Job, p *fold.Pipeline) {
	job.Unticked = p.WorkSkipped()
	if job.Place == nil {
		return
	}
	job.Place.Merge, job.Place.Produced = p.Merge, p.Produced()
	landing := p.Landing()
	job.Place.AsReviewed = p.Merge != nil && !slices.ContainsFunc(p.Asks, func(a *fold.Ask) bool {
		return a.Step == landing.Step.ID && len(landing.Jobs) > landing.LifeStart && a.Seq > landing.Jobs[landing.LifeStart].Seq
	})
	if p.Proposes() {
		job.Place.Proposal = &protocol.Proposal{URL: p.URL} // [Among] tells the rest.
	}
	checks, env := p.LandChecks()
	job.Place.LandCheck = checks
	if len(env) > 0 {
		job.Step.Env = env
	}
}

// absorbed returns commits whose work has been merged, and which p's branch may hold.
func absorbed(s *fold.State, p *fold.Pipeline) (commits []string) {
	all := true
	for _, earlier := range append(s.Foundations(p), p) {
		if earlier.Merged.Commit != "" {
			commits = append(commits, earlier.Merged.Commit)
		}
		all = all && (earlier == p || earlier.Landed == beads.Merged || earlier.Landed == "" && earlier.Outcome != "")
	}
	if all { // The user may have rebased their branches since p took those commits.
		commits = append(commits, p.From...)
	}
	return commits
}
