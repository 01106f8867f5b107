package beads

import (
	"cmp"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// BeadState is where a step stands.
type BeadState string

// The states of a bead. The last four are final.
const (
	Pending BeadState = "pending"
	Running BeadState = "running"
	// Waiting is for a backoff to pass, or for an approval.
	Waiting BeadState = "waiting"
	// Paused is a step that has escalated and waits for an answer.
	Paused BeadState = "paused"
	Done   BeadState = "done"
	// Failed is an advisory step that gave up, or one that its pipeline was aborted over.
	Failed    BeadState = "failed"
	Skipped   BeadState = "skipped"
	Cancelled BeadState = "cancelled"
)

// Final reports whether a bead in this state is finished with.
func (s BeadState) Final() bool {
	return s == Done || s == Failed || s == Skipped || s == Cancelled
}

// Bead is the record of one step in one pipeline.
type Bead struct {
	// Step is the definition in force. A reload leaves a finished step's alone.
	Step  workflows.Step
	State BeadState
	// Active is the attempt or the when test that a worker holds. It outlasts
	// an abort, until the worker has ended its processes.
	Active *Attempt
	// Attempts are those that have ended, oldest first.
	Attempts []*Attempt
	// RoundStart indexes the current round's first attempt.
	RoundStart int
	// WhenPassed is set once the step's test has passed. It is not run again:
	// a failed attempt's leftovers must not turn a retry into a skip.
	WhenPassed bool
	// RetryAt is when a backoff ends, or zero.
	RetryAt time.Time
	// Reassigned is the agent that the operator chose in place of the step's.
	Reassigned string
	// Notes are the operator's, oldest first.
	Notes  []string
	Output string
}

// Attempt is one execution of a bead.
type Attempt struct {
	// Job numbers the pipeline's attempts and when tests together, from 1.
	Job int
	// Number counts the bead's attempts from 1. It is 0 for a when test.
	Number int
	Agent  string
	// Ended is zero while it runs.
	Started, Ended time.Time
	// Seq is that of the event that ended it.
	Seq    uint64
	Result Result
	// Decision is set if it failed.
	Decision *escalation.Decision
}

// Agent returns the name of the agent for the next attempt, or "" for a step
// that has none.
func (b *Bead) Agent() string {
	return cmp.Or(b.Reassigned, b.Step.Agent)
}

// Round returns the failures of the current round.
func (b *Bead) Round() escalation.Round {
	var round escalation.Round
	for _, a := range b.Attempts[b.RoundStart:] {
		if a.Decision != nil {
			round = append(round, escalation.Strike{Failure: *a.Result.Failure, Decision: *a.Decision})
		}
	}
	return round
}

// Executions returns every attempt, the running one included.
func (b *Bead) Executions() []*Attempt {
	if b.Active == nil || b.Active.Number == 0 {
		return b.Attempts
	}
	return append(slices.Clip(b.Attempts), b.Active)
}
