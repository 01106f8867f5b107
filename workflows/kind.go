package workflows

// StepKind is what a step does. Later releases may add kinds.
type StepKind string

// The kinds of step.
const (
	// RunStep runs a shell script.
	RunStep StepKind = "run"
	// AgentStep gives a prompt to an agent.
	AgentStep StepKind = "agent"
	// ApproveStep asks the operator for a yes or a no.
	ApproveStep StepKind = "approve"
	// LandStep is the step that the factory adds after all others, to land the
	// pipeline's branch and tick its task. It may name an agent, for conflicts.
	LandStep StepKind = "land"
)

// Kind returns what the step does. The stored form has no field for it: it
// follows from which of Run, Agent and Approve is set.
func (s Step) Kind() StepKind {
	switch {
	case s.ID == LandingID:
		return LandStep
	case s.Approve != "":
		return ApproveStep
	case s.Agent != "":
		return AgentStep
	default:
		return RunStep
	}
}
