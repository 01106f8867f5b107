package beads

import "github.com/ralphfactory/ralph-factory/escalation"

// Baseline is the outcome of the starting run, which tries the checks before any agent has worked.
type Baseline struct {
	// Failure is nil unless they ran and failed.
	Failure *escalation.Failure `json:"failure,omitempty"`
}

// Verdict says how far a change's checks can be trusted.
type Verdict string

// The verdicts.
const (
	// Proven is a change whose new tests fail without it, and pass with it.
	Proven Verdict = "proven"
	// Checked is a change that passes the checks as they were before it.
	Checked Verdict = "checked"
	// Doubted is a change with findings.
	Doubted Verdict = "doubted"
	// Unchecked is a change on which no check ran.
	Unchecked Verdict = "unchecked"
)

// Proof is what the factory found when it tested a change's checks.
type Proof struct {
	Verdict Verdict `json:"verdict"`
	// Checks are the commands, as a person would type them.
	Checks   []string  `json:"checks,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	// Trials are the experiments that the change called for, in order.
	Trials []Trial `json:"trials,omitempty"`
}

// FindingKind is a reason for doubt. Later releases may add kinds.
type FindingKind string

// The kinds of finding.
const (
	// ChangedChecks is a change that passes only because its checks changed.
	ChangedChecks FindingKind = "changed_checks"
	// CannotFail is a change after which the checks pass a test that must fail.
	CannotFail FindingKind = "cannot_fail"
	// FreshCheckout is a change whose checks fail on the committed files alone.
	FreshCheckout FindingKind = "fresh_checkout"
	// IdleTest is a new test that shows nothing about the code that it came with.
	IdleTest FindingKind = "idle_test"
	// SkippedTest and SuppressedLint are new marks that turn a check off.
	SkippedTest    FindingKind = "skipped_test"
	SuppressedLint FindingKind = "suppressed_lint"
	// DetectsTests is code that asks whether it is under test.
	DetectsTests FindingKind = "detects_tests"
	// HardCoded is code that holds a test's own input and answer.
	HardCoded FindingKind = "hard_coded"
	// EmptyChange is no change at all.
	EmptyChange FindingKind = "empty_change"
	// Unfinished is a change whose experiments could not be brought to an end.
	Unfinished FindingKind = "unfinished"
)

// Finding is one reason to doubt a change.
type Finding struct {
	Kind FindingKind `json:"kind"`
	// File is from the project's root, or "" if the finding is about no one file.
	File string `json:"file,omitempty"`
	Text string `json:"text"`
	// Declared is the reason that the agent gave for changing the checks, or "".
	Declared string `json:"declared,omitempty"`
}

// Trial is one experiment, and how it ended.
type Trial struct {
	// Experiment is "fresh_checkout", "old_checks", "new_tests" or "can_fail".
	Experiment string `json:"experiment"`
	// Outcome is "passed", "failed", "flaky" or "inconclusive". It is that of the
	// checks, so for "new_tests" and "can_fail" the good one is "failed".
	Outcome string `json:"outcome"`
	// Text says what that means, and Error how the checks failed, if they did.
	Text  string `json:"text"`
	Error string `json:"error,omitempty"`
	// Runs counts the runs of the checks that it took. One that was remembered takes none.
	Runs int `json:"runs,omitempty"`
}
