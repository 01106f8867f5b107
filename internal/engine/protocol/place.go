package protocol

import (
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Place is where in a pipeline's worktrees a job works.
type Place struct {
	beads.Git
	Branch string
	// From holds commits to merge into the branch when it is made.
	From []string `json:",omitempty"`
	// LastCommit is the latest commit that a job of the pipeline has reported, or "".
	LastCommit string `json:",omitempty"`
	// Trees lead from the main one to the job's own. Each is made from the one
	// before it, and merged back there.
	Trees []beads.Tree
	// Own reports that the last of Trees is this bead's own, and not a parent's.
	Own         bool           `json:",omitempty"`
	Copy, Setup []string       `json:",omitempty"`
	Land        workflows.Land `json:",omitempty"`
	LandCheck   []string       `json:",omitempty"`
	// ChecksAreSteps reports that the workflow has no land_check, so that any checks of a landing are its steps' verify commands.
	ChecksAreSteps bool          `json:",omitempty"`
	Settings       workflows.Git `json:",omitzero"`
	// Handovers is as [fold.Pipeline.Handovers], and Checkpoints holds the last checkpoint of each of Trees.
	Handovers   int                             `json:",omitempty"`
	Checkpoints map[beads.Tree]beads.Checkpoint `json:",omitempty"`
	// Credit is whose work the job commits, and Waiting is who else has work that lies uncommitted in its tree.
	Credit  fold.Credit
	Waiting []fold.Credit `json:",omitempty"`
	// SharesTree reports that another step's half-written files may be there too.
	SharesTree bool `json:",omitempty"`
	// Abandoned is to be swept from the main tree first.
	Abandoned *fold.Abandoned `json:",omitempty"`
	// Advised is as [fold.Bead.Advised].
	Advised bool `json:",omitempty"`
	// Merge is set for a landing that the operator has asked for, and Produced then lists the pipeline's declared files.
	Merge    *beads.Merge `json:",omitempty"`
	Produced []string     `json:",omitempty"`
	// AsReviewed is set for such a landing until the operator has answered an Ask of it. It takes only what is committed.
	AsReviewed bool `json:",omitempty"`
	// Absorbed are commits whose work has reached the target, and that a merge is not to bring again.
	Absorbed []string `json:",omitempty"`
	// Proposal is set for a landing that opens a pull request, adds to one or merges it.
	Proposal *Proposal `json:",omitempty"`
	// Wanted are the files that the whole step is to produce, if the job is a unit's.
	Wanted []string `json:",omitempty"`
}
