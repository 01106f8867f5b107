package beads

import (
	"fmt"
	"time"
)

// Tree names one of a pipeline's worktrees: by the number of the first job that
// worked there, or as [MainTree]. A shared workspace counts as the main one.
type Tree int

// MainTree is the worktree of the pipeline's own branch.
const MainTree Tree = 0

// Name returns the name of the worktree's folder, in the pipeline with that id.
func (t Tree) Name(pipeline string) string {
	if t == MainTree {
		return pipeline
	}
	return fmt.Sprint(pipeline, "-", int(t))
}

// Checkpoint is a worktree's state as a cluster keeps it, for another worker to go on from.
type Checkpoint struct {
	Tree Tree `json:"tree"`
	// Head is the worktree's commit. Work is a commit on top of Head with all
	// that is uncommitted, or Head again.
	Head string `json:"head"`
	Work string `json:"work"`
	// Bundle names the file that holds both commits, or is "" if they are the pipeline's base.
	Bundle string `json:"bundle,omitempty"`
	// Ignored lists the steps' declared files that Work holds although git ignores them.
	Ignored []string `json:"ignored,omitempty"`
	// Stay counts the pipeline's changes of worker up to then. With Taken it orders
	// a tree's checkpoints, since jobs may report in another order than they ended in.
	Stay  int       `json:"stay"`
	Taken time.Time `json:"taken"`
}
