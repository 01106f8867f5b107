package agents

import "github.com/ralphfactory/ralph-factory/meter"

// EventKind says what an event tells, and so which of its fields are set.
type EventKind string

// The kinds of event.
const (
	// Text and Thinking are whole blocks, not the pieces that they were streamed in.
	Text     EventKind = "text"     // Text
	Thinking EventKind = "thinking" // Text
	// ToolCall's Text is its arguments, without what differs between two equal
	// calls, such as ids and times. The same goes for a ToolResult's output.
	ToolCall   EventKind = "tool_call"   // Call, Tool, Text, Subagent
	ToolResult EventKind = "tool_result" // Call, Text, Failed
	// Usage gives all that this attempt has used so far, and replaces the last report.
	Usage EventKind = "usage" // Usage, Model, Subscription
	// Error is trouble that the agent may yet recover from. It fails nothing.
	Error EventKind = "error" // Text
)

// Event is one thing that an agent did, in the same form for every agent.
type Event struct {
	Kind EventKind
	Text string
	// Call is the id that pairs a tool's result with its call.
	Call   string
	Tool   string
	Failed bool
	// Usage has a cost only if the agent knows it. Otherwise the worker looks
	// up the price of Model, or of the configured model if that is "".
	Usage meter.Usage
	Model string
	// Subscription reports that a plan covers Usage, so that its cost is not billed.
	Subscription bool
	// Subagent is the id of the subagent that makes a call, and "" for the agent itself.
	Subagent string
}
