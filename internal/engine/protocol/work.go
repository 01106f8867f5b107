package protocol

import (
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/meter"
)

// JobID names one job for good.
type JobID struct {
	Pipeline string
	Step     string
	Number   int
}

// Hello offers a worker's slots and lists the jobs it holds. The Router answers
// by sending again any Order that the worker seems to have missed.
type Hello struct {
	Worker string
	// Slots is 0 for a worker that is leaving.
	Slots int
	Jobs  []JobID `json:",omitempty"`
	Offer Offer   `json:",omitzero"`
}

// Order is one instruction to a worker. One pointer is set.
type Order struct {
	// Epoch is the sending Router's epoch. A worker ignores an order whose epoch is older than one it has seen.
	Epoch uint64 `json:",omitempty"`

	Start *Job   `json:",omitempty"`
	Stop  *JobID `json:",omitempty"`
	// OverBudget stops a job whose budget is spent.
	OverBudget *OverBudget `json:",omitempty"`
	// Confirm says that a job's completion is in the journal. It shares a
	// subject with Start, so no copy of the Start can come after it.
	Confirm *JobID `json:",omitempty"`
}

// OverBudget is the order to spend no more on a job.
type OverBudget struct {
	Job JobID
	Why string
	// Checks stops the evidence being checked too, which costs only time.
	Checks bool
}

// Progress tells what a running job has used so far. It is not repeated: the
// next one, or the completion, makes up for it.
type Progress struct {
	Worker string
	Job    JobID
	Usage  meter.Usage
}

// Completion is how a job ended. A worker sends it until it is confirmed.
type Completion struct {
	Worker string
	Job    JobID
	Result beads.Result
	// Skip is why a when test did not pass, or "".
	Skip string `json:",omitempty"`
}

// Verdict is the outcome of checking a step's evidence for the operator.
type Verdict struct {
	// Problem is "" if the evidence holds.
	Problem string
	// Commit is the pipeline's last commit, if its landing was checked.
	Commit string `json:",omitempty"`
	// Proof is set if the step's checks were tested.
	Proof *beads.Proof `json:",omitempty"`
}
