package protocol

import (
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/meter"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Job is all that a worker needs to do one job. The worker reads nothing else of the
// pipeline's state.
type Job struct {
	ID   JobID
	Mode beads.Mode
	// Root and Home are as in [beads.Definition].
	Root, Home string
	// Workflow is the workflow's name, and Source is its file.
	Workflow, Source string
	Step             workflows.Step
	AgentName        string                     `json:",omitempty"`
	Agent            *workflows.Agent           `json:",omitempty"`
	Env              map[string]string          `json:",omitempty"`
	Inputs           map[string]workflows.Input `json:",omitempty"`
	Prices           meter.Prices               `json:",omitempty"`
	Secrets          []string                   `json:",omitempty"`
	Project          map[string]string          `json:",omitempty"`
	Task             *beads.Task                `json:",omitempty"`
	Unit             *workflows.Unit            `json:",omitempty"`
	// Protect holds the workflow's globs, and then the step's.
	Protect []string `json:",omitempty"`
	// Sandbox is the workflow's. The step has its own.
	Sandbox *workflows.Sandbox `json:",omitempty"`
	// Checks is as in [workflows.Workflow], and Scrutiny is set if the step's checks are to be tested.
	Checks   []string  `json:",omitempty"`
	Scrutiny *Scrutiny `json:",omitempty"`
	// Scouts makes a when job the starting run. RedAtStart is how the checks failed in that run, if they did.
	Scouts     bool                `json:",omitempty"`
	RedAtStart *escalation.Failure `json:",omitempty"`
	Briefing   Briefing            `json:",omitzero"`
	// Place is set if the pipeline works in worktrees.
	Place *Place `json:",omitempty"`
	// Values fill the step's {{…}} fields.
	Values map[string]string `json:",omitempty"`
	// Chunks narrow the step's work down to this bead's, the widest first.
	Chunks []fold.Chunk `json:",omitempty"`
	// Findings are why the work was sent back to this step.
	Findings []fold.Finding `json:",omitempty"`
	// Output is what the step is to report, if the job only finishes what others have done.
	Output string `json:",omitempty"`

	// Try counts the attempts of the round from 1. Free attempts do not raise it.
	Try int
	// Iteration counts a loop's iterations from 1. Feedback is what the previous iteration left unmet.
	Iteration int                 `json:",omitempty"`
	Feedback  *escalation.Failure `json:",omitempty"`
	// Since is when the bead started or was last reset, and First the number of the job that did so.
	Since time.Time
	First int
	// Start is as in [beads.Result], if an earlier job has told.
	Start string `json:",omitempty"`
	// Seen holds the fingerprints that would end the round, and Last reports that any error would.
	Seen []string `json:",omitempty"`
	Last bool     `json:",omitempty"`
	// Changed reports that an earlier job changed the workspace.
	Changed bool `json:",omitempty"`
	// Unjudged reports that an agent's job was lost with its worker, and that no agent has run to its end since.
	Unjudged bool `json:",omitempty"`
	// Conversation is the last attempt's conversation, if it is worth carrying on.
	Conversation *beads.Conversation `json:",omitempty"`
	// History holds the latest failures and Notes the operator's latest notes, oldest first.
	History []Setback `json:",omitempty"`
	Notes   []string  `json:",omitempty"`
	// Groundwork and IterationNotes are for an agent: what was said by the builders of the
	// tasks that its own depends on, and by the earlier iterations of its loop.
	Groundwork     []Groundwork    `json:",omitempty"`
	IterationNotes []IterationNote `json:",omitempty"`
	// Revisions holds the latest notes that the pipeline was reopened with, oldest first.
	Revisions []string `json:",omitempty"`
	// Earned keeps the task's tick from being taken back: its work is being merged, has been, or is in a pull request that is followed.
	Earned bool `json:",omitempty"`
	// Unticked keeps a landing from ticking the task, whose work was skipped.
	Unticked bool `json:",omitempty"`
	// Orphans are the pipeline's jobs whose processes must be ended first.
	Orphans []int `json:",omitempty"`
}

// Setback is an earlier attempt that failed.
type Setback struct {
	Attempt int
	Job     int
	Failure escalation.Failure
}

// Groundwork is the summary of a task that has been done.
type Groundwork struct{ Task, Title, Summary string }

// IterationNote is what one iteration of a loop said when it ended.
type IterationNote struct {
	Iteration int
	Text      string
}
