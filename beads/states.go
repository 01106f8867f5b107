package beads

import "fmt"

// PipelineState is where a pipeline stands.
type PipelineState string

// The states of a pipeline.
const (
	PipelineIsRunning PipelineState = "running"
	// PipelineIsPaused waits for the operator.
	PipelineIsPaused PipelineState = "paused"
	// PipelineIsInterrupted could move, but nothing drives it.
	PipelineIsInterrupted PipelineState = "interrupted"
	PipelineIsCompleted   PipelineState = "completed"
	PipelineIsAborted     PipelineState = "aborted"
)

// BeadState is where a step stands.
type BeadState string

// The states of a bead. The last four are final.
const (
	Pending BeadState = "pending"
	Running BeadState = "running"
	// Waiting is for a backoff or a limit to pass, for its children, or for an approval.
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

// Cycle is how far one loop of rework has come.
type Cycle struct {
	// Pass counts from 1, to at most Cap.
	Pass, Cap int
}

// Cycles are the outermost and the innermost loop of rework that a step is in.
// One that it is not in is zero, as Analysis is if there is only one.
type Cycles struct {
	Dev, Analysis Cycle
}

// String returns "[Dev 2/4] [Analysis 1/3]", less the cycles that are zero.
func (c Cycles) String() string {
	switch dev := fmt.Sprintf("[Dev %d/%d]", c.Dev.Pass, c.Dev.Cap); {
	case c.Dev == Cycle{}:
		return ""
	case c.Analysis == Cycle{}:
		return dev
	default:
		return fmt.Sprintf("%s [Analysis %d/%d]", dev, c.Analysis.Pass, c.Analysis.Cap)
	}
}
