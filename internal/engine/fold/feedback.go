package fold

import (
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
)

// Pull is the history of a pipeline's pull request, whose address is the pipeline's URL.
type Pull struct {
	// Pushed is the commit that the last landing gave it.
	Pushed string
	// Ended is as in [beads.Feedback], once the pipeline has been told.
	Ended time.Time
	// Former holds the addresses of the pipeline's earlier pull requests.
	Former []string
	// Feedback is all that the pipeline was reopened for, oldest first. It has landed since the first Answered of those.
	Feedback []Feedback
	Answered int
	// Strikes are the failures of its checks since a person last asked for a change.
	Strikes escalation.Round
}

// Feedback is feedback with the number of its event.
type Feedback struct {
	beads.Feedback
	Seq uint64
}

// hear records the feedback that a pipeline is reopened for.
func (p *Pipeline) hear(e beads.Event) error {
	f := *e.Feedback
	p.Pull.Feedback = append(p.Pull.Feedback, Feedback{f, e.Seq})
	switch f.Kind {
	case beads.ChecksFailed:
		if f.Failure == nil || e.Decision == nil {
			return errIncomplete
		}
		p.Pull.Strikes = append(p.Pull.Strikes, escalation.Strike{Failure: *f.Failure, Decision: *e.Decision})
	case beads.ChangesRequested:
		p.noteRevision(e)
	}
	return nil
}

// notePush records what a landing has done for the pull request.
func (p *Pipeline) notePush(r beads.Result) {
	p.Pull.Answered = len(p.Pull.Feedback)
	if r.URL == "" {
		return
	}
	if r.URL != p.URL {
		p.retirePull()
	}
	p.URL, p.Pull.Pushed = r.URL, r.Commit
}

// retirePull has the next landing open a new pull request.
func (p *Pipeline) retirePull() {
	if p.URL != "" {
		p.Pull.Former, p.Pull.Ended, p.URL = append(p.Pull.Former, p.URL), time.Time{}, ""
		p.Pull.Answered = len(p.Pull.Feedback)
	}
}

// Followed reports whether the pipeline has a pull request that the factory is to follow.
func (p *Pipeline) Followed() bool {
	return p.Workflow.Follow && (p.Landed == beads.Proposed || p.Outcome == "" && p.URL != "")
}

// Reviewed reports whether the pipeline has been reopened for the review with that id.
func (p *Pipeline) Reviewed(id string) bool {
	return slices.ContainsFunc(p.Pull.Feedback, func(f Feedback) bool {
		return slices.ContainsFunc(f.Reviews, func(r beads.Review) bool { return r.ID == id })
	})
}

// Heard reports whether feedback needs no answer, because it has had one. Checks that fail again on
// the same commit are news, unless the operator has let them stand.
func (p *Pipeline) Heard(f beads.Feedback) bool {
	if f.Kind == beads.ChangesRequested {
		return !slices.ContainsFunc(f.Reviews, func(r beads.Review) bool { return !p.Reviewed(r.ID) })
	}
	for _, earlier := range slices.Backward(p.Pull.Feedback) {
		switch {
		case earlier.Kind != f.Kind || earlier.Head != f.Head:
		case f.Kind == beads.BaseMoved && earlier.Base == f.Base:
			return true
		case f.Kind == beads.ChecksFailed:
			return slices.ContainsFunc(p.Asks, func(a *Ask) bool {
				return a.Seq > earlier.Seq && a.Answer != nil && (a.Answer.Action == beads.Skip || a.Answer.Action == beads.MarkDone)
			})
		}
	}
	return false
}

// MergedUnder returns a pipeline that p was built on, and that has been merged since p's last landing began, or nil.
func (s *State) MergedUnder(p *Pipeline) *Pipeline {
	last := p.Landing().LastJob()
	for _, earlier := range s.Foundations(p) {
		if earlier.Landed == beads.Merged && last != nil && !earlier.Merged.At.Before(last.Started) {
			return earlier
		}
	}
	return nil
}
