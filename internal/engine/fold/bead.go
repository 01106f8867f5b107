package fold

import (
	"cmp"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Bead is the record of one step, or of a child of one, in one pipeline.
type Bead struct {
	// Step is the definition in force. A reload leaves a finished step's alone.
	// Other pipelines may share it, so it is replaced and never changed.
	Step   *workflows.Step
	State  beads.BeadState
	Output string

	// Parent is set for a child, with the part of the work that is its own.
	Parent string
	Chunk  *Chunk
	Unit   *workflows.Unit
	// Children holds the ids of the beads that its last split or fan-out made.
	Children []string

	// Active is the job that a worker holds. It outlasts an abort, until the
	// worker has ended its processes.
	Active *Job
	// Stale reports that the bead has been reset since, so that the job's result does not count.
	Stale bool
	// Interruption is set while the operator's interruption is stopping that job.
	Interruption *Interruption
	// Jobs holds the jobs that have ended, oldest first. A when test is among them only if it failed to run.
	Jobs []*Job
	// Executed counts the attempts that have started.
	Executed int
	// RoundStart indexes the current round's first job, and ExecutedBefore counts earlier rounds' attempts.
	RoundStart, ExecutedBefore int
	// LifeStart indexes its first job since rework last reset it. First is
	// the number of that job, or 0 before it, and Since when it started.
	LifeStart, First int
	Since            time.Time
	// Own reports that it was given a worktree of its own then.
	Own bool
	// Tally includes its children's jobs. A child's own tally stays empty.
	Tally Tally

	// Next is what its next job does, and Continues whether that is part of the last attempt.
	Next      beads.Mode
	Continues bool
	// RunsOnce keeps a failed commit from leading back to the work: that was
	// done by hand, or must not run twice.
	RunsOnce bool
	// Fate is its final state, once its work has been shelved.
	Fate beads.BeadState
	// Iterations counts the iterations that its loop has finished.
	Iterations int
	// WhenPassed is set once the step's test has passed. It is not run again:
	// a failed attempt's leftovers must not turn a retry into a skip.
	WhenPassed bool
	// Scouts is set while the starting run is due, which then comes before all that the bead does.
	Scouts bool
	// RetryAt is when a wait ends, or zero. OnHold reports that the wait is for a provider.
	RetryAt time.Time
	OnHold  bool
	// Waited is how long providers have kept it from working, since they last let it.
	Waited time.Duration
	// Reassigned is the agent in place of the step's own: the operator's choice, or a
	// stronger agent. Fallback is the agent that the ladder chose for the next attempt.
	Reassigned, Fallback string
	// Reworks counts the reworks that its own rejections have caused, and Findings
	// are why it was itself sent back.
	Reworks  int
	Findings []Finding
	// Notes holds the operator's notes, oldest first.
	Notes []string

	// proof is the last with which its work has passed.
	proof *beads.Proof
}

// Interruption is the operator's order to stop an attempt. Its note may be "".
type Interruption struct{ By, Note string }

// Agent returns the name of its first choice of agent, or "" for a step that has none.
func (b *Bead) Agent() string {
	return cmp.Or(b.Reassigned, b.Step.Agent)
}

// Lands reports whether this is the bead that the factory adds to land its pipeline.
func (b *Bead) Lands() bool { return b.Step.Kind() == workflows.LandStep }

// Mode returns what the bead's next job does.
func (b *Bead) Mode() beads.Mode {
	switch {
	case b.Next != beads.Work:
		return b.Next
	case b.Scouts, b.Step.When != "" && !b.WhenPassed:
		return beads.When
	case b.Step.FansOut() && len(b.Children) == 0:
		return beads.Plan
	}
	switch b.Step.Kind() {
	case workflows.LandStep:
		return beads.Land
	case workflows.RunStep:
		if b.Step.FansOut() {
			return beads.Check // A script has no way to mend what its units have made together.
		}
	case workflows.AgentStep, workflows.ApproveStep:
	}
	return beads.Work
}

// NeedsWorker reports whether the bead's next move is a job. An approval is
// asked by the Router itself, once the step's when test has passed.
func (b *Bead) NeedsWorker() bool {
	switch b.Step.Kind() {
	case workflows.ApproveStep:
		return b.Mode() == beads.When
	case workflows.RunStep, workflows.AgentStep, workflows.LandStep:
	}
	return true
}

// Round returns the failures of the current round.
func (b *Bead) Round() escalation.Round {
	var round escalation.Round
	for _, j := range b.Jobs[b.RoundStart:] {
		if j.Decision != nil {
			round = append(round, escalation.Strike{Failure: *j.Result.Failure, Decision: *j.Decision})
		}
	}
	return round
}

// Executions returns the jobs of every attempt, the running one included.
func (b *Bead) Executions() []*Job {
	return slices.DeleteFunc(append(slices.Clone(b.Jobs), b.Active), func(j *Job) bool { return j == nil || j.Attempt == 0 })
}

// Produced returns the declared files that the bead has written since it was last reset.
func (b *Bead) Produced() []string {
	for _, j := range slices.Backward(b.Jobs[b.LifeStart:]) {
		if len(j.Result.Produced) > 0 {
			return j.Result.Produced
		}
	}
	return nil
}

// LastJob returns the last job that has ended, or nil.
func (b *Bead) LastJob() *Job {
	if len(b.Jobs) == 0 {
		return nil
	}
	return b.Jobs[len(b.Jobs)-1]
}

// Usage returns what the bead's own jobs have used.
func (b *Bead) Usage() (sum meter.Usage) {
	for _, j := range b.Jobs {
		sum = sum.Add(j.Result.Usage)
	}
	return sum
}

// begun reports whether the step that the bead is, or is part of, has started.
func (b *Bead) begun() bool { return len(b.Jobs) > b.LifeStart || b.Parent != "" }
