package fold

import (
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
)

// Job is what a worker is handed at one time. An attempt is one job or several:
// the iterations of a loop, or a split and the check that follows its chunks.
type Job struct {
	// Number counts the pipeline's jobs from 1. It is 0 for an attempt that was
	// refused before it started.
	Number int
	// Attempt counts the bead's executions from 1. It is 0 for a refusal and a when test.
	Attempt int
	// Iteration counts a loop's iterations from 1, and is 0 outside a loop.
	Iteration int
	Mode      beads.Mode
	Agent     string
	// Ended is zero while it runs.
	Started, Ended time.Time
	// Seq is the number of the event that ended it.
	Seq    uint64
	Result beads.Result
	// Decision is set if it failed.
	Decision *escalation.Decision
	// Spared counts the attempts that were left when its repeated error ended the round.
	Spared int
}
