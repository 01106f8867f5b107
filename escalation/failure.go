// Package escalation names the ways an attempt can fail, tells a repeated
// error from a new one, and decides the ladder's response.
//
// It is pure: it has no clock, and reads only what it is handed.
package escalation

import (
	"maps"
	"slices"
	"time"
)

// Type is a kind of failure. Each has its own response.
type Type string

// The failure types.
const (
	// Error is a non-zero exit, a failed verify command or a reported failure.
	Error Type = "error"
	// LostResult is an attempt that ended well but left no sign of its work.
	LostResult Type = "lost_result"
	// Timeout is an attempt that ran, or stayed silent, for too long.
	Timeout Type = "timeout"
	// AgentBug is output that breaks the rules, such as an unreadable result file.
	AgentBug Type = "agent_bug"
	// Blocked is an agent that needs an answer from the operator.
	Blocked Type = "blocked"
	// Setup is an attempt that could not be launched, such as for a missing program.
	Setup Type = "setup"
	// Interrupted is an attempt whose factory stopped under it.
	Interrupted Type = "interrupted"
	// ContextOverflow is work that does not fit the model's context.
	ContextOverflow Type = "context_overflow"
	// ToolLoop is an agent that repeats its tool calls, or ran out of turns.
	ToolLoop Type = "tool_loop"
	// RateLimit is a provider's limit that will reset.
	RateLimit Type = "rate_limit"
	// Unavailable is a provider that is down or out of reach.
	Unavailable Type = "unavailable"
	// Auth is a login that is refused, or credit that is used up.
	Auth Type = "auth"
	// Budget is a budget that is spent while work remains.
	Budget Type = "budget"
	// Rejected is work that a gate or the operator has turned down.
	Rejected Type = "rejected"
	// MergeConflict is work that conflicts with what it is merged into.
	MergeConflict Type = "merge_conflict"
)

// Types lists every failure type, in alphabetical order.
func Types() []Type {
	return slices.Sorted(maps.Keys(rules))
}

// Known reports whether t is one of [Types].
func (t Type) Known() bool {
	_, known := rules[t]
	return known
}

// Failure describes one failed attempt. Its texts are bounded excerpts; the
// whole output is in the attempt's log.
type Failure struct {
	Type Type `json:"type"`
	// Fingerprint is equal for two failures that count as the same error.
	Fingerprint string `json:"fingerprint"`
	// Error says what went wrong: a headline, then the lines that matter.
	Error string `json:"error"`
	// Output is the end of what the attempt printed.
	Output string `json:"output,omitempty"`
	// Compared is a bounded account of what went into the fingerprint.
	Compared []string `json:"compared,omitempty"`
	// Reset is when a provider's limit ends, if it said so.
	Reset time.Time `json:"reset,omitzero"`
	// Artifacts are the step's declared files that existed when it failed.
	Artifacts []string `json:"artifacts,omitempty"`
}
