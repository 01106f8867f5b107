package fold

import (
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Ask is a saved question for the operator.
type Ask struct {
	ID     string
	Kind   beads.AskKind
	Step   string
	Opened time.Time
	// Seq is the number of the event that opened it.
	Seq uint64
	// Text is the error, or the question.
	Text string

	// The fields of an escalation; they are zero for an approval.
	FailureType escalation.Type
	Fingerprint string
	Reason      escalation.Reason
	Attempts    int

	// Open is cleared by an answer, or by the end of the pipeline.
	Open   bool
	Answer *beads.Answer
	// Answered is when the answer was journalled.
	Answered time.Time
}

// Ask returns the pipeline's Ask with that id, or nil.
func (p *Pipeline) Ask(id string) *Ask {
	for _, a := range p.Asks {
		if a.ID == id {
			return a
		}
	}
	return nil
}

// OpenAsks returns the Asks that wait for an answer, oldest first.
func (p *Pipeline) OpenAsks() []*Ask {
	var open []*Ask
	for _, a := range p.Asks {
		if a.Open {
			open = append(open, a)
		}
	}
	return open
}

// Actions returns the answers that the pipeline's Ask a takes.
func (p *Pipeline) Actions(a *Ask) []beads.Action {
	if a.Kind == beads.ApprovalAsk {
		return []beads.Action{beads.Approve, beads.Reject, beads.Abort}
	}
	b := p.Bead(a.Step)
	switch b.Step.Kind() {
	case workflows.LandStep: // It cannot be skipped: a pipeline is completed only once it has landed.
		if b.Next == beads.Resolve {
			return []beads.Action{beads.Retry, beads.Reassign, beads.MarkDone, beads.Abort}
		}
		return []beads.Action{beads.Retry, beads.MarkDone, beads.Abort}
	case workflows.AgentStep:
		return []beads.Action{beads.Retry, beads.Reassign, beads.MarkDone, beads.Skip, beads.Abort}
	case workflows.RunStep, workflows.ApproveStep:
	}
	return []beads.Action{beads.Retry, beads.MarkDone, beads.Skip, beads.Abort}
}

// Likeness is equal for Asks that one answer can serve, and "" for an approval,
// which is like no other. A fingerprint passes over dates, hashes and numbers.
// In a question those may be the very point, so its text must be identical too.
func Likeness(kind beads.AskKind, fingerprint, text string) string {
	if kind == beads.QuestionAsk {
		return fingerprint + "\n" + text
	}
	return fingerprint
}

// Likeness is the Ask's [Likeness].
func (a *Ask) Likeness() string { return Likeness(a.Kind, a.Fingerprint, a.Text) }
