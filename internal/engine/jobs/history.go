package jobs

import (
	"cmp"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// maxHistory bounds the failures, and the notes, that go with a job.
const maxHistory = 4

// recall adds to job what its bead's earlier jobs have left.
func recall(job *protocol.Job, earlier []*fold.Job) {
	for _, j := range earlier {
		if j.Number == 0 {
			continue
		}
		job.Start = cmp.Or(job.Start, j.Result.Start)
		job.Changed = job.Changed || j.Result.Changed
		if j.Agent != "" && (j.Mode == beads.Work || j.Mode == beads.Split) {
			job.Unjudged = j.Result.Lost || job.Unjudged && j.Result.Counts.AgentCalls == 0
		}
		job.Conversation = nil
		switch f := j.Result.Failure; {
		case f == nil:
		case j.Decision == nil:
			job.Feedback = f
		default:
			addSetback(job, protocol.Setback{Attempt: j.Attempt, Job: j.Number, Failure: *f})
			if j.Mode == job.Mode && job.Iteration == 0 && !slices.Contains(spoilConversation, f.Type) && j.Decision.Response != escalation.Promote {
				job.Conversation = j.Result.Conversation
			}
		}
	}
	if job.Iteration <= 1 {
		job.Feedback = nil
	}
	job.History = latest(job.History)
}

var (
	// spoilConversation are the failures that a conversation would only lead back into.
	spoilConversation = []escalation.Type{escalation.ContextOverflow, escalation.ToolLoop, escalation.AgentBug, escalation.Rejected}
	// outsideCauses are no fault of the work.
	outsideCauses = []escalation.Type{
		escalation.Interrupted, escalation.RateLimit, escalation.Unavailable, escalation.Auth, escalation.Setup, escalation.Budget,
	}
)

// addSetback keeps only the last of several outside causes in a row, so that
// they do not push the real errors out of the history.
func addSetback(job *protocol.Job, s protocol.Setback) {
	if n := len(job.History); n > 0 && slices.Contains(outsideCauses, job.History[n-1].Failure.Type) {
		job.History = job.History[:n-1]
	}
	job.History = append(job.History, s)
}

func latest[T any](all []T) []T {
	return all[max(0, len(all)-maxHistory):]
}
