package beads

import (
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
)

// AskKind is why the operator is asked.
type AskKind string

// The kinds of Ask.
const (
	FailureAsk  AskKind = "failure"
	ApprovalAsk AskKind = "approval"
	QuestionAsk AskKind = "question"
)

// Action is what an answer tells the factory to do.
type Action string

// The actions.
const (
	// Retry starts a new round with fresh attempts.
	Retry Action = "retry"
	// Reassign is Retry with another agent.
	Reassign Action = "reassign"
	// MarkDone accepts work done by hand, if the step's evidence holds.
	MarkDone Action = "done"
	// Skip goes on without the step.
	Skip Action = "skip"
	// Abort ends the pipeline and keeps its work.
	Abort Action = "abort"
	// Approve and Reject answer an approve step.
	Approve Action = "approve"
	Reject  Action = "reject"
)

// Ask is a saved question for the operator.
type Ask struct {
	ID     string
	Kind   AskKind
	Step   string
	Opened time.Time
	// Seq is that of the event that opened it.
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
	Answer *Answer
	// Answered is when the answer was journalled.
	Answered time.Time
}

// Answer is the operator's reply to an Ask.
type Answer struct {
	Action Action `json:"action"`
	Note   string `json:"note,omitempty"`
	// Agent goes with Reassign.
	Agent string `json:"agent,omitempty"`
	By    string `json:"by,omitempty"`
	// Token tells one answer sent twice from a second answer.
	Token string `json:"token,omitempty"`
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
func (p *Pipeline) Actions(a *Ask) []Action {
	switch {
	case a.Kind == ApprovalAsk:
		return []Action{Approve, Reject, Abort}
	case p.Bead(a.Step).Lands() && p.Bead(a.Step).Next == Resolve:
		return []Action{Retry, Reassign, MarkDone, Abort}
	case p.Bead(a.Step).Lands(): // A pipeline is completed only once it has landed.
		return []Action{Retry, MarkDone, Abort}
	case p.Bead(a.Step).Step.Agent != "":
		return []Action{Retry, Reassign, MarkDone, Skip, Abort}
	default:
		return []Action{Retry, MarkDone, Skip, Abort}
	}
}
