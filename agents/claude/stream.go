package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/meter"
)

const (
	maxActivityLine = 500
	maxObstacles    = 5
)

// event is one line of --output-format stream-json.
type event struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	// Message is an object in a conversation's events, and text in a system event.
	Message  json.RawMessage `json:"message"`
	ToolName string          `json:"tool_name"`
	Servers  []struct {
		Name, Status string
	} `json:"mcp_servers"`

	// The fields of a result. An API failure has the subtype "success", so only IsError tells.
	IsError bool     `json:"is_error"`
	Result  string   `json:"result"`
	Errors  []string `json:"errors"`
	Cost    *float64 `json:"total_cost_usd"`
	Usage   struct {
		Input      int64 `json:"input_tokens"`
		CacheRead  int64 `json:"cache_read_input_tokens"`
		CacheWrite int64 `json:"cache_creation_input_tokens"`
		Output     int64 `json:"output_tokens"`
	} `json:"usage"`
}

type block struct {
	Type, Text, Name string
	Input            json.RawMessage
}

// stream gathers what the CLI's events say.
type stream struct {
	// result is the last turn's, or nil while a turn is under way.
	result    *event
	usage     meter.Usage
	emit      func(agents.Event)
	obstacles []string
}

func (s *stream) Finished() bool { return s.result != nil }

func (s *stream) Read(line []byte) {
	var e event
	if json.Unmarshal(line, &e) != nil {
		return
	}
	switch e.Type {
	case "system":
		s.system(e)
	case "assistant":
		s.result = nil
		s.assistant(e)
	case "result":
		s.result = &e
		// Tokens are the turn's own, and the cost is the session's so far.
		s.usage.InputTokens += e.Usage.Input + e.Usage.CacheRead + e.Usage.CacheWrite
		s.usage.OutputTokens += e.Usage.Output
		s.usage.CostUSD = e.Cost
		s.emit(agents.Event{Kind: agents.Usage, Usage: s.usage})
	}
}

func (s *stream) system(e event) {
	for _, server := range e.Servers {
		if server.Status == "failed" {
			s.obstacle(fmt.Sprintf("the MCP server %s failed to start", server.Name))
		}
	}
	if e.Subtype == "permission_denied" {
		var why string
		_ = json.Unmarshal(e.Message, &why) // The denial counts without its reason too.
		s.obstacle(fmt.Sprintf("the tool %s was denied: %s", e.ToolName, text.Head(why, maxActivityLine)))
	}
}

func (s *stream) obstacle(what string) {
	if len(s.obstacles) < maxObstacles {
		s.obstacles = append(s.obstacles, what)
	}
}

func (s *stream) assistant(e event) {
	var message struct{ Content []block }
	_ = json.Unmarshal(e.Message, &message) // What can be read of it is enough.
	for _, b := range message.Content {
		switch b.Type {
		case "text":
			s.emit(agents.Event{Kind: agents.Text, Text: b.Text})
		case "tool_use":
			s.emit(agents.Event{Kind: agents.ToolCall, Tool: b.Name, Text: string(b.Input)})
		}
	}
}

func (s *stream) outcome(exit agents.Exit, stderr string) agents.Outcome {
	o := agents.Outcome{Obstacles: s.obstacles}
	fail := func(message string) {
		o.Failure = &agents.Failure{Type: escalation.Error, Message: strings.TrimSpace(message)}
	}
	switch r := s.result; {
	case r == nil:
		fail("claude ended without a result: " + exit.Status + "\n" + stderr)
	case r.IsError:
		fail(cmp.Or(r.Result, strings.Join(r.Errors, "\n"), r.Subtype))
	// A CLI that had to be stopped after its result has still given one.
	case exit.Code != 0 && !exit.Stopped:
		fail("claude: " + exit.Status + "\n" + stderr)
	default:
		o.Message = r.Result
	}
	return o
}
