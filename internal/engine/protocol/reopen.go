package protocol

import (
	"github.com/ralphfactory/ralph-factory/beads"
)

// Settle tells the Router what the operator has done to ended pipelines' branches with git.
type Settle struct{ Findings []Settlement }

// Settlement is what has become of one branch.
type Settlement struct {
	Pipeline string
	// EndSeq is the number of the event that had ended the pipeline when the branch was looked at.
	EndSeq  uint64
	Landing beads.Landing
	// Result has the branch's last commit, the commit that it was squashed into, and on a cluster its checkpoint.
	Result beads.Result
}

// Merge has completed pipelines merged, after those that they were built on. The reply is the ids of all
// that are being merged, in order. One that is being merged already is left as it is.
type Merge struct {
	// Worker is given the pipelines. It may be "".
	Worker    string
	Pipelines []string
	// Targets holds the branch to merge into, for each pipeline and its foundations.
	Targets map[string]string
	Squash  bool `json:",omitempty"`
}

// Revise reopens an ended pipeline with a note.
type Revise struct {
	// Worker is given the pipeline. It may be "".
	Worker         string
	Pipeline, Note string
	// From is the step to begin at, or "" for the last that wrote code.
	From string `json:",omitempty"`
	// Token tells one request sent twice from a second request.
	Token string
}

// Discard gives up the work of pipelines. The reply is their ids, with those of a cascade.
type Discard struct {
	Pipelines []string
	// Cascade also discards the pipelines that were built on them. Without it any such pipeline is a refusal.
	Cascade bool `json:",omitempty"`
}

// Interrupt stops a running attempt. The reply is the ids of the jobs that are being stopped.
type Interrupt struct {
	Pipeline string
	// Step may be "" if only one is running.
	Step, Note string `json:",omitempty"`
	// Token is as in [Revise].
	Token string
}
