package workflows

// ProofMode says what the factory does to find out whether a step's checks can be trusted.
type ProofMode string

// The modes.
const (
	ProofOff ProofMode = "off"
	// ProofReport tests the checks, and stops nothing.
	ProofReport ProofMode = "report"
	// ProofEnforce also sends the agent back once, and keeps doubted work from being merged unasked.
	ProofEnforce ProofMode = "enforce"
)
