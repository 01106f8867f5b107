// Package beads defines what the journal records of pipelines and their beads,
// which are the durable records of their steps, and the words for where each stands.
//
// Events are decisions already made. The JSON form of an [Event] is the stored
// format: fields are added, never changed.
package beads

import (
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
)

// EventType says what an event records, and so which of its fields are set.
type EventType string

// Events of a pipeline.
const (
	PipelineStarted   EventType = "pipeline.started"  // Definition
	PipelineReloaded  EventType = "pipeline.reloaded" // Definition
	PipelineDriven    EventType = "pipeline.driven"   // Worker
	PipelineReleased  EventType = "pipeline.released"
	PipelinePaused    EventType = "pipeline.paused"    // By
	PipelineResumed   EventType = "pipeline.resumed"   // By
	PipelineUnblocked EventType = "pipeline.unblocked" // Commits: the last commit of each pipeline that it came after; or Result: the starting run of the one that it was behind
	PipelineCompleted EventType = "pipeline.completed" // Fate, if its task's work was skipped; By, Text: why, if its merge was given up; Feedback, if a merge has cut a revision short
	PipelineAborted   EventType = "pipeline.aborted"   // By, Text: why
	PipelineReopened  EventType = "pipeline.reopened"  // By, Worker, Effects; Merge, or else Text: the note of a revision, with Token or with Feedback and its Decision
	PipelineSettled   EventType = "pipeline.settled"   // Landing, Result; By and Text: the ref that keeps the work, unless it was done with git; or Feedback
)

// Events of a step.
const (
	WhenStarted        EventType = "when.started"        // Text, if it is the starting run
	WhenPassed         EventType = "when.passed"         // Result, if it was the starting run
	AttemptStarted     EventType = "attempt.started"     // Attempt, Iteration, Mode, Agent
	AttemptContinued   EventType = "attempt.continued"   // the same fields, for a later job of the attempt
	AttemptIterated    EventType = "attempt.iterated"    // Attempt, Iteration, Result: the loop goes on
	AttemptPassed      EventType = "attempt.passed"      // Attempt, Result: the work is yet to be committed
	AttemptRefused     EventType = "attempt.refused"     // Agent, Result, Decision: it failed before it started
	AttemptFailed      EventType = "attempt.failed"      // Attempt, Agent, Result, Decision, Effects
	AttemptCancelled   EventType = "attempt.cancelled"   // Attempt, Result; Effects if it has findings
	AttemptInterrupted EventType = "attempt.interrupted" // Attempt, By, Text: the note, Token; it is yet to stop
	StepSplit          EventType = "step.split"          // Attempt, Result: its chunks or units
	StepReworked       EventType = "step.reworked"       // Effects, Text: the findings of the step, which has rejected
	StepShelving       EventType = "step.shelving"       // Fate, Text: why; its work is yet to be set aside
	FixRecalled        EventType = "fix.recalled"        // Text: the note; By, Ask: who gave it, and when
	StepWaiting        EventType = "step.waiting"        // Agent, Decision: its agents are held, or no longer are
	AgentHeld          EventType = "agent.held"          // Agent, Hold
	AgentReleased      EventType = "agent.released"      // Agent, Hold: its account alone
	BudgetGranted      EventType = "budget.granted"      // Scope
	StepDone           EventType = "step.done"           // Result; Attempt unless the operator did it
	StepSkipped        EventType = "step.skipped"        // Text: why
	StepFailed         EventType = "step.failed"
	ApprovalAsked      EventType = "approval.asked" // Ask, Text: the question
	AskAnswered        EventType = "ask.answered"   // Ask, Answer, Effects
)

// The rungs of the ladder. The last four are journalled together, in this order.
const (
	LadderRetry   EventType = "ladder.retry"   // Decision, Effects
	LadderAsk     EventType = "ladder.ask"     // Ask, Decision; Attempt: how many pushes failed, if it is for a pull request's checks
	LadderLog     EventType = "ladder.log"     // Decision; Ask unless the step is advisory
	LadderPause   EventType = "ladder.pause"   // Ask
	LadderHandoff EventType = "ladder.handoff" // Ask
)

// Event is one entry of the journal.
type Event struct {
	// Seq numbers the journal's events from 1, without gaps.
	Seq      uint64    `json:"seq"`
	Time     time.Time `json:"time"`
	Type     EventType `json:"type"`
	Pipeline string    `json:"pipeline"`
	Step     string    `json:"step,omitempty"`

	Definition *Definition          `json:"definition,omitempty"`
	Worker     string               `json:"worker,omitempty"`
	Attempt    int                  `json:"attempt,omitempty"`
	Iteration  int                  `json:"iteration,omitempty"`
	Mode       Mode                 `json:"mode,omitempty"`
	Agent      string               `json:"agent,omitempty"`
	Result     *Result              `json:"result,omitempty"`
	Decision   *escalation.Decision `json:"decision,omitempty"`
	Hold       *Hold                `json:"hold,omitempty"`
	Fate       BeadState            `json:"fate,omitempty"`
	Commits    []string             `json:"commits,omitempty"`
	Scope      Scope                `json:"scope,omitempty"`
	Ask        string               `json:"ask,omitempty"`
	Answer     *Answer              `json:"answer,omitempty"`
	Landing    Landing              `json:"landing,omitempty"`
	Merge      *Merge               `json:"merge,omitempty"`
	Feedback   *Feedback            `json:"feedback,omitempty"`
	Token      string               `json:"token,omitempty"`
	By         string               `json:"by,omitempty"`
	Text       string               `json:"text,omitempty"`

	// Effects say how steps go on after a failure, a retry, an answer or a rework.
	// Events that were first stored in format 1 have none.
	Effects []Effect `json:"effects,omitempty"`
}

// Hold keeps the agents of one account from being launched, in any pipeline.
type Hold struct {
	// Account is as [workflows.Agent.Account] gives it.
	Account string `json:"account"`
	// Since is when the provider last refused.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	// Refusals counts the provider's refusals in a row, and Failure is the last of them.
	Refusals int                `json:"refusals,omitempty"`
	Failure  escalation.Failure `json:"failure,omitzero"`
}

// Scope is whose budget it is.
type Scope string

// The scopes.
const (
	StepScope     Scope = "step"
	PipelineScope Scope = "pipeline"
	DailyScope    Scope = "daily"
)
