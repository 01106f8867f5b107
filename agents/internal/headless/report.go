package headless

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/meter"
)

const (
	maxObstacles = 5
	maxObstacle  = 500
)

// Report passes on a stream's events, and gathers what its outcome will tell.
type Report struct {
	Emit func(agents.Event)
	// Conversation has no ID until the CLI has begun one.
	Conversation agents.Conversation
	// Message is the agent's last.
	Message string
	// Subagent and Subscription are passed on with the events that follow, as in [agents.Event].
	Subagent     string
	Subscription bool

	obstacles []string
	pieces    strings.Builder
}

// Say emits a block of the agent's text, which is its last message so far.
func (r *Report) Say(message string) {
	if strings.TrimSpace(message) != "" {
		r.Message = message
		r.Emit(agents.Event{Kind: agents.Text, Text: message})
	}
}

// Hear takes a piece of a block of text, which [Report.Heard] ends.
func (r *Report) Hear(piece string) {
	r.pieces.WriteString(piece)
	if r.pieces.Len() >= MaxEvent {
		r.Heard()
	}
}

// Heard says the pieces so far, if there are any.
func (r *Report) Heard() {
	r.Say(r.pieces.String())
	r.pieces.Reset()
}

// Think emits a block of the agent's thinking.
func (r *Report) Think(thought string) {
	if strings.TrimSpace(thought) != "" {
		r.Emit(agents.Event{Kind: agents.Thinking, Text: thought})
	}
}

// Call emits a tool call.
func (r *Report) Call(id, tool string, arguments json.RawMessage) {
	r.Emit(agents.Event{Kind: agents.ToolCall, Call: id, Tool: tool, Text: string(arguments), Subagent: r.Subagent})
}

// Result emits what a tool call gave.
func (r *Report) Result(id, output string, failed bool) {
	r.Emit(agents.Event{Kind: agents.ToolResult, Call: id, Text: output, Failed: failed})
}

// Used emits all that the attempt has used so far, unless that is nothing.
func (r *Report) Used(usage meter.Usage, model string) {
	if usd, _ := usage.Cost(); usd > 0 || usage.Tokens() > 0 {
		r.Emit(agents.Event{Kind: agents.Usage, Usage: usage, Model: model, Subscription: r.Subscription})
	}
}

// Trouble emits an error that the agent may yet recover from.
func (r *Report) Trouble(message string) {
	r.Emit(agents.Event{Kind: agents.Error, Text: message})
}

// Obstacle notes something that may explain missing work. Only the first few are kept.
func (r *Report) Obstacle(what string) {
	what = text.Head(what, maxObstacle)
	if len(r.obstacles) < maxObstacles && !slices.Contains(r.obstacles, what) {
		r.obstacles = append(r.obstacles, what)
	}
}

// Denied notes a tool that the agent was not let use.
func (r *Report) Denied(tool, why string) {
	r.Obstacle("the tool " + tool + " was denied: " + why)
}

// Conclude returns the outcome. The failure may be nil.
func (r *Report) Conclude(failure *agents.Failure) agents.Outcome {
	r.Heard()
	o := agents.Outcome{Failure: failure, Message: r.Message, Obstacles: r.obstacles}
	if r.Conversation.ID != "" {
		o.Conversation = new(r.Conversation)
	}
	return o
}

// Decode reads a line into an event, and reports whether it is a JSON object.
// A field of an unexpected type is left out, so that it does not hide the rest.
func Decode(line []byte, event any) bool {
	if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) {
		return false
	}
	err := json.Unmarshal(line, event)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || mistyped
}
