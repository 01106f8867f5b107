package protocol

import (
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// JobID names one attempt, or one run of a when test, for good.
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
	Holds []JobID `json:",omitempty"`
}

// Order is one instruction to a worker. One field is set.
type Order struct {
	Start *Job   `json:",omitempty"`
	Stop  *JobID `json:",omitempty"`
	// Confirm says that a job's completion is in the journal. It shares a
	// subject with Start, so no copy of the Start can come after it.
	Confirm *JobID `json:",omitempty"`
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
}

// Job is all that a worker needs to make an attempt. It reads nothing else of
// the pipeline's state.
type Job struct {
	ID JobID
	// When is set if the job is to run the step's when test and nothing more.
	When bool `json:",omitempty"`
	// Root is as in [beads.Definition].
	Root   string
	Step   workflows.Step
	Agent  *workflows.Agent           `json:",omitempty"`
	Env    map[string]string          `json:",omitempty"`
	Inputs map[string]workflows.Input `json:",omitempty"`
	// Values fill the step's {{…}} fields.
	Values map[string]string `json:",omitempty"`

	// Try counts the attempts of the round from 1. Free ones do not raise it.
	Try int
	// Since is when the bead's first attempt started.
	Since time.Time
	// Changed reports that an earlier attempt changed the workspace.
	Changed bool `json:",omitempty"`
	// History holds the latest failures and Notes the operator's latest, oldest first.
	History []Setback `json:",omitempty"`
	Notes   []string  `json:",omitempty"`
	// Orphans are the pipeline's jobs whose processes must be ended first.
	Orphans []int `json:",omitempty"`
}

// Setback is an earlier attempt that failed.
type Setback struct {
	Attempt int
	Job     int
	Failure escalation.Failure
}

// maxHistory bounds a job's diagnostics.
const maxHistory = 4

// NewJob describes b's active job. For a bead with none, it gives enough to
// check the evidence.
func NewJob(p *beads.Pipeline, b *beads.Bead) *Job {
	job := &Job{
		ID:      JobID{Pipeline: p.ID, Step: b.Step.ID},
		Root:    p.Root,
		Step:    b.Step,
		Env:     p.Workflow.Env,
		Inputs:  p.Workflow.Inputs,
		Values:  p.Values(append([]string{b.Step.Prompt}, b.Step.Produces...)...),
		Try:     b.Round().Spent() + 1,
		Notes:   latest(b.Notes),
		Orphans: slices.Clone(p.Orphans),
	}
	if b.Active != nil {
		job.ID.Number, job.When = b.Active.Job, b.Active.Number == 0
	}
	if agent, ok := p.Workflow.Agents[b.Agent()]; ok {
		job.Agent = &agent
	}
	if all := b.Executions(); len(all) > 0 {
		job.Since = all[0].Started
	}
	for _, a := range b.Attempts {
		job.Changed = job.Changed || a.Result.Changed
		if f := a.Result.Failure; f != nil {
			// Of interruptions in a row only the last is told, lest they crowd out the errors.
			if n := len(job.History); n > 0 && f.Type == escalation.Interrupted && job.History[n-1].Failure.Type == f.Type {
				job.History = job.History[:n-1]
			}
			job.History = append(job.History, Setback{a.Number, a.Job, *f})
		}
	}
	job.History = latest(job.History)
	return job
}

func latest[T any](all []T) []T {
	return all[max(0, len(all)-maxHistory):]
}
