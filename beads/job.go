package beads

import (
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Mode is what a job does.
type Mode string

// The modes.
const (
	// Work runs the step's script or agent, and checks its evidence.
	Work Mode = "work"
	// When runs the step's test or, before that, the pipeline's starting run.
	When Mode = "when"
	// Split asks the agent to break the work into chunks.
	Split Mode = "split"
	// Check checks the evidence, once the step's children have done the work.
	Check Mode = "check"
	// Plan finds the units that the step fans out into.
	Plan Mode = "units"
	// Commit commits the step's work, and merges it if it was done apart.
	Commit Mode = "commit"
	// Shelve sets aside the partial work of a step that is given up.
	Shelve Mode = "shelve"
	// Land lands the pipeline's branch, and ticks its task.
	Land Mode = "land"
	// Resolve has an agent resolve the conflicts that Commit or Land ran into.
	Resolve Mode = "resolve"
)

// Launches reports whether a job runs the step's own script or agent. The other
// jobs are the factory's: they spend no budget, and are simply run again if
// they are interrupted.
func (m Mode) Launches() bool {
	switch m {
	case Work, Split, Resolve:
		return true
	case When, Check, Plan, Commit, Shelve, Land:
	}
	return false
}

// Result is how a job ended.
type Result struct {
	// Failure is nil if the job succeeded.
	Failure *escalation.Failure `json:"failure,omitempty"`
	// Unmet reports that nothing failed but the evidence.
	Unmet bool `json:"unmet,omitempty"`
	// Output is what later steps see as steps.ID.output.
	Output string `json:"output,omitempty"`
	// Chunks are what a split returned.
	Chunks []string `json:"chunks,omitempty"`
	// Units are what a plan found.
	Units []workflows.Unit `json:"units,omitempty"`
	// Findings are the text of a gate that rejects.
	Findings string `json:"findings,omitempty"`
	// Report is the text of a gate that passes.
	Report string `json:"report,omitempty"`
	// Proof is set if the step's checks were tested. With a Failure, its findings send the agent back.
	Proof *Proof `json:"proof,omitempty"`
	// ChangedChecks is the reason that the agent gave for changing the checks.
	ChangedChecks string `json:"changed_checks,omitempty"`
	// Baseline is set by the starting run.
	Baseline *Baseline `json:"baseline,omitempty"`
	// Verdict is the word with which a gate has passed or rejected the work.
	Verdict string `json:"verdict,omitempty"`
	// Produced lists the step's declared files that exist.
	Produced []string `json:"produced,omitempty"`
	// Start is the commit that the bead began at, where that matters.
	Start string `json:"start,omitempty"`
	// Commit is the commit that the job made or landed, and URL is its pull request.
	Commit string `json:"commit,omitempty"`
	URL    string `json:"url,omitempty"`
	// Landed reports that the job merged the pipeline's work into its target, or opened its pull request.
	Landed bool `json:"landed,omitempty"`
	// Squashed is the commit of the target that has the pipeline's work, if Commit is not in its history.
	Squashed string `json:"squashed,omitempty"`
	// Dirty reports that the job's worktree was left with work that the factory has not committed.
	Dirty bool `json:"dirty,omitempty"`
	// Warnings are what the operator should know, though it has not failed the job.
	Warnings []string `json:"warnings,omitempty"`
	// Checkpoints hold the state of each worktree that the job changed, on a cluster.
	Checkpoints []Checkpoint `json:"checkpoints,omitempty"`
	// Usage is zero if the job reported none.
	Usage  meter.Usage `json:"usage,omitzero"`
	Counts Counts      `json:"counts,omitzero"`
	// Conversation is set if the agent can carry it on.
	Conversation *Conversation `json:"conversation,omitempty"`
	// Changed reports that an agent changed the workspace.
	Changed bool `json:"changed,omitempty"`
	// Checks is the fingerprint of how the step's checks failed after its agent had given up in its own words, or "".
	Checks string `json:"checks,omitempty"`
	// Lost reports that the worker died, so the job's processes may live on.
	Lost bool `json:"lost,omitempty"`
}

// Conversation names a conversation that an agent can carry on.
type Conversation struct {
	ID string `json:"id"`
	// Reported is the last cumulative usage that the agent gave for it.
	Reported meter.Usage `json:"reported,omitzero"`
	// Setting is a digest of the agent and the standing instructions that it began with.
	Setting string `json:"setting"`
}

// Counts say how much agents did.
type Counts struct {
	AgentCalls     int `json:"agent_calls,omitempty"`
	ContentBlocks  int `json:"content_blocks,omitempty"`
	ThinkingBlocks int `json:"thinking_blocks,omitempty"`
	ToolCalls      int `json:"tool_calls,omitempty"`
	Errors         int `json:"errors,omitempty"`
	// MCPRestarts counts the restarts of the server with the completion tools.
	MCPRestarts int `json:"mcp_restarts,omitempty"`
}

// Add returns the sum of two counts.
func (c Counts) Add(d Counts) Counts {
	return Counts{
		c.AgentCalls + d.AgentCalls, c.ContentBlocks + d.ContentBlocks, c.ThinkingBlocks + d.ThinkingBlocks,
		c.ToolCalls + d.ToolCalls, c.Errors + d.Errors, c.MCPRestarts + d.MCPRestarts,
	}
}
