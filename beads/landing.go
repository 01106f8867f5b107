package beads

// Landing is what has become of a pipeline's work. It is "" while there is
// nothing to land: the pipeline has not completed, has no branch, or changed nothing.
type Landing string

// The landings.
const (
	// Ready is work on a branch, which waits to be reviewed.
	Ready Landing = "ready"
	// Proposed is work whose pull request has been opened.
	Proposed  Landing = "pr"
	Merged    Landing = "merged"
	Discarded Landing = "discarded"
)

// Open reports whether the work is yet to be merged or discarded.
func (l Landing) Open() bool { return l == Ready || l == Proposed }

// Merge is the operator's order to merge a completed pipeline.
type Merge struct {
	// Target is the branch to merge into.
	Target string `json:"target"`
	// Squash lands the work as one commit.
	Squash bool `json:"squash,omitempty"`
	// After names the pipelines that it was built on, and that are being merged first.
	After []string `json:"after,omitempty"`
}
