package loop

import "github.com/ralphfactory/ralph-factory/meter"

// EventKind says what an event tells, and so which of its fields are set.
type EventKind string

// The kinds of event.
const (
	IterationStarted EventKind = "iteration_started" // Iteration.Number
	// Delta is a piece of a reply as it arrives. Its Text is empty for a piece of
	// anything but text. After a Retrying, the reply's pieces start again.
	Delta EventKind = "delta" // Text
	// Thought and Said are whole, and come once the reply is.
	Thought EventKind = "thought" // Text
	Said    EventKind = "said"    // Text
	// Used follows each model call, with the run's total so far.
	Used           EventKind = "used"            // Usage
	ToolCalled     EventKind = "tool_called"     // Call
	ToolReturned   EventKind = "tool_returned"   // Call, Output
	Retrying       EventKind = "retrying"        // Text, the cause
	Summarised     EventKind = "summarised"      // Summary
	IterationEnded EventKind = "iteration_ended" // Iteration
	Done           EventKind = "done"            // Result, Usage
)

// Event is one thing that happened in a run.
type Event struct {
	Kind      EventKind
	Text      string
	Call      Call
	Output    Output
	Usage     meter.Usage
	Summary   Summary
	Iteration Iteration
	Result    Result
}
