package protocol

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ralphfactory/ralph-factory/beads"
)

// Request is one thing asked of the Router. One pointer is set. Pipelines and
// Asks are named by their whole ids.
type Request struct {
	// By names the operator, for the journal.
	By string `json:",omitempty"`

	Submit  *Submit  `json:",omitempty"`
	Adopt   *Adopt   `json:",omitempty"`
	Release *Release `json:",omitempty"`
	Leave   *Leave   `json:",omitempty"`
	Answer  *Answer  `json:",omitempty"`
	Pause   *Pause   `json:",omitempty"`
	Cancel  *Cancel  `json:",omitempty"`
	Sync    *Sync    `json:",omitempty"`

	Settle    *Settle    `json:",omitempty"`
	Merge     *Merge     `json:",omitempty"`
	Revise    *Revise    `json:",omitempty"`
	Discard   *Discard   `json:",omitempty"`
	Interrupt *Interrupt `json:",omitempty"`
	Feedback  *Feedback  `json:",omitempty"`
}

// Submit starts pipelines, all or none, and gives them to a worker. The reply
// is the id of each pipeline: its own id, or the id of an earlier pipeline with the same task.
type Submit struct {
	Worker    string
	Pipelines []Submission
}

// Submission is a new pipeline. Its sender chooses the id, which makes a repeat harmless.
type Submission struct {
	ID         string
	Definition beads.Definition
	// Depends holds the ids of the tasks that its own task depends on. Tasks that
	// are submitted with it come before it.
	Depends []string `json:",omitempty"`
	// Alias is another id that a pipeline may have for its task. It is made from the task's words.
	Alias string `json:",omitempty"`
}

// Adopt gives a worker the unfinished pipelines that nobody drives. The reply is an [Adopted].
type Adopt struct {
	Worker string
	// Pipelines limits it to those named.
	Pipelines []string
	// Unpause also lifts pauses made by hand, whoever drives the pipeline.
	Unpause bool
}

// Adopted lists which of the pipelines asked for are now the worker's, and
// which are another's.
type Adopted struct {
	Driven, Elsewhere []string
	// Orphans gives the lost jobs of those now driven, by pipeline.
	Orphans map[string][]int
}

// Release takes a worker's pipelines from it if none of them can move, so that
// no answer can slip in between its finding that out and its leaving. The
// reply is whether it did.
type Release struct {
	Worker string
	// OnlyEnded keeps them while any waits for the operator.
	OnlyEnded bool
	// Pipelines names the pipelines to look at on a cluster, where they stay with the pool.
	Pipelines []string `json:",omitempty"`
}

// Leave takes a worker's pipelines from it whatever their state.
type Leave struct{ Worker string }

// Answer answers an Ask. The reply is an [Answered].
type Answer struct {
	Pipeline, Ask string
	Answer        beads.Answer
	// Reload is the pipeline's new definition, if it is to have one.
	Reload *beads.Definition `json:",omitempty"`
	// Commit goes with done for a landing: it is the pipeline's last commit.
	Commit string `json:",omitempty"`
	// Proof goes with done for a step whose checks were tested.
	Proof *beads.Proof `json:",omitempty"`
	// DryRun only finds out whether the answer would be taken.
	DryRun bool `json:",omitempty"`
}

// Answered is the reply to Answer.
type Answered struct {
	// Saved reports that the pipeline goes on only once it is resumed.
	Saved bool
}

// Pause keeps a pipeline from starting new steps.
type Pause struct{ Pipeline string }

// Cancel aborts a pipeline.
type Cancel struct{ Pipeline string }

// Sync asks how far the journal has come, once the Router has dealt with any
// worker that has died. The reply is a [Synced].
type Sync struct{}

// Synced is the reply to Sync. A reader that has folded the journal up to Seq
// sees the effect of every request that was answered before it asked.
type Synced struct {
	// Seq is the number of the last event that the Router has committed.
	Seq uint64
	// Offers holds the offer of each of a cluster's workers that has slots, for [Unmet].
	// On one machine there are none.
	Offers []Offer `json:",omitempty"`
}

// Reply is the Router's answer to a Request, sent once its events are committed.
type Reply struct {
	Refusal *Refusal        `json:",omitempty"`
	Value   json.RawMessage `json:",omitempty"`
}

// The grounds for a refusal, to be tested with [errors.Is].
var (
	ErrInvalid  = errors.New("invalid input")
	ErrAnswered = errors.New("already answered")
	ErrConflict = errors.New("not possible now")
)

// Refusal is an error that keeps its ground across the wire.
type Refusal struct {
	Ground  string
	Message string
}

// Refuse returns an error with the given message that matches ground.
func Refuse(ground error, format string, args ...any) error {
	return &Refusal{ground.Error(), fmt.Sprintf(format, args...)}
}

func (r *Refusal) Error() string { return r.Message }

// Is matches the refusal's ground.
func (r *Refusal) Is(target error) bool { return target.Error() == r.Ground }
