package protocol

import (
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Scrutiny is what a job needs to test its step's checks.
type Scrutiny struct {
	Mode workflows.ProofMode
	// Origin is the commit that the pipeline's own work began at, and Handed the one that
	// the step's did, before any rework. Each is "" if it is the job's own start.
	Origin, Handed string `json:",omitempty"`
	// Last reports that no later step enforces its proof.
	Last bool `json:",omitempty"`
	// SentBack reports that findings have sent the step back since it last started over.
	SentBack bool `json:",omitempty"`
	// Known are the findings of the pipeline's earlier proofs, oldest first.
	Known []beads.Finding `json:",omitempty"`
	// Declared is the last reason that the step's agents have given for changing the checks.
	Declared string `json:",omitempty"`
}

// Briefing is what an agent is told of the pipeline's other steps.
type Briefing struct {
	// Answers are the operator's latest words at other steps, oldest first.
	Answers []Exchange `json:",omitempty"`
	// Checked are the earlier steps that have checks, for a step with a gate.
	Checked []Checked `json:",omitempty"`
	// Raised is the report with which the step itself last rejected the work.
	Raised string `json:",omitempty"`
}

// Exchange is an Ask that the operator has answered with a note, or with done.
type Exchange struct {
	Step string
	// Question is "" unless an agent or an approve step asked one.
	Question string `json:",omitempty"`
	Answer   beads.Answer
}

// Checked is how a step with checks has ended.
type Checked struct {
	Step  string
	State beads.BeadState
	// Checks are the commands, as a person would type them.
	Checks []string     `json:",omitempty"`
	Proof  *beads.Proof `json:",omitempty"`
}
