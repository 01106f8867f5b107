package jobs

import (
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/script"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// A landing is told of at most maxSummaries summaries, of maxSummary bytes each, and of maxListed checks and follow-ups.
const (
	maxSummaries = 8
	maxSummary   = 4 << 10
	maxListed    = 30
)

// proposal describes the pull request of a pipeline that is landing.
func proposal(s *fold.State, p *fold.Pipeline) *protocol.Proposal {
	pr := &protocol.Proposal{URL: p.URL, Pushed: p.Pull.Pushed, Former: p.Pull.Former, Proof: p.Proof()}
	for _, earlier := range append(s.Foundations(p), p) {
		under := protocol.Foundation{Branch: earlier.Branch(), Commit: earlier.Merged.Commit, As: earlier.Merged.As}
		if earlier != p && earlier.Landed != beads.Merged {
			under.URL = earlier.URL
		}
		if under.URL+under.Commit != "" {
			pr.Under = append(pr.Under, under)
		}
	}
	for _, f := range p.Pull.Feedback[p.Pull.Answered:] {
		pr.CatchUp, pr.Reviews = pr.CatchUp || f.Kind == beads.BaseMoved, append(pr.Reviews, f.Reviews...)
	}
	landed := lastLanded(p)
	for _, b := range p.Beads {
		if b.Parent == "" && !b.Lands() && b.State == beads.Done {
			account(pr, p, b, b.LastJob() != nil && b.LastJob().Seq > landed)
		}
	}
	pr.Checks = union(pr.Checks, script.Checks(p.Workflow.Landing.Verify, p.Workflow.Project))
	pr.Summaries, pr.Checks, pr.FollowUps = first(pr.Summaries, maxSummaries), first(pr.Checks, maxListed), first(pr.FollowUps, maxListed)
	return pr
}

// account adds what a finished step has said and checked. Fresh reports that it has run since the last landing.
func account(pr *protocol.Proposal, p *fold.Pipeline, b *fold.Bead, fresh bool) {
	pr.Reworked = pr.Reworked || fresh
	pr.Checks = union(pr.Checks, script.Checks(b.Step.Verify, p.Workflow.Project))
	pr.FollowUps = union(pr.FollowUps, text.FollowUps(b.Report()))
	if summary := strings.TrimSpace(b.Output); summary != "" && b.Step.Kind() == workflows.AgentStep && (fresh || p.URL == "") {
		pr.Summaries = append(pr.Summaries, b.Step.ID+": "+text.Head(summary, maxSummary))
	}
}

// lastLanded returns the number of the event with which the pipeline last landed, or 0.
func lastLanded(p *fold.Pipeline) uint64 {
	for _, j := range slices.Backward(p.Landing().Jobs) {
		if j.Result.Landed {
			return j.Seq
		}
	}
	return 0
}

func union(all, more []string) []string {
	for _, item := range more {
		if !slices.Contains(all, item) {
			all = append(all, item)
		}
	}
	return all
}

func first(all []string, n int) []string { return all[:min(len(all), n)] }
