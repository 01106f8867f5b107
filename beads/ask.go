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

// Resolution is how a failure was once dealt with.
type Resolution struct {
	Time time.Time
	// Pipeline is the pipeline's id, and Name its name.
	Pipeline, Name, Step string
	// Ask and Answer are set if the operator dealt with it. Otherwise Response
	// is what the ladder did.
	Ask      string
	Answer   *Answer
	Response escalation.Response
	// Worked reports that the step was then done, with no return of the failure.
	Worked bool
}
