package mockmodel

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// piece is a message or a part of one, with the fields of every protocol.
type piece struct {
	Type, Role, ID, Text string
	Content              json.RawMessage
	Parts                []piece

	ToolUseID                      string                 `json:"tool_use_id"`  // Anthropic
	CallID                         string                 `json:"call_id"`      // Responses
	ToolCallID                     string                 `json:"tool_call_id"` // Chat
	ToolCalls                      []piece                `json:"tool_calls"`   // Chat
	FunctionCall, FunctionResponse *struct{ Name string } // Gemini
}

// Check returns what a provider would refuse the conversation for: a tool call
// that is not directly answered, a result without a call, an empty message, or
// a start or an end that is not the user's. The Server does not call it.
func (r Request) Check() error {
	var body struct{ Messages, Input, Contents []piece }
	if err := json.Unmarshal([]byte(r.Body), &body); err != nil {
		return err
	}
	var c conversation
	for i, message := range slices.Concat(body.Messages, body.Input, body.Contents) {
		if err := c.message(message); err != nil {
			return fmt.Errorf("message %d: %w", i, err)
		}
	}
	if !c.users || len(c.open) > 0 {
		return fmt.Errorf("the conversation does not end with the user's turn; unanswered calls: %q", c.open)
	}
	return nil
}

type conversation struct {
	// users reports that the last message was the user's, or a tool's.
	users, begun bool
	open         []string
}

func (c *conversation) message(m piece) error {
	if m.Role == "system" || m.Role == "developer" {
		return nil
	}
	users := m.Role == "user" || m.Role == "tool" || m.Type == "function_call_output"
	if !users && (!c.begun || c.users && len(c.open) > 0) {
		return fmt.Errorf("the model speaks out of turn; unanswered calls: %q", c.open)
	}
	c.users, c.begun = users, true

	parts := m.parts()
	if len(parts) == 0 {
		return errors.New("it is empty")
	}
	for _, part := range parts {
		call, result := part.ids()
		switch i := slices.Index(c.open, result); {
		case call != "":
			c.open = append(c.open, call)
		case i >= 0:
			c.open = slices.Delete(c.open, i, i+1)
		case result != "":
			return fmt.Errorf("the result %q has no call", result)
		case users && len(c.open) > 0:
			return fmt.Errorf("the calls %q have no result", c.open)
		case part.Type == "text" && part.Text == "":
			return errors.New("a text is empty")
		}
	}
	return nil
}

func (m piece) parts() []piece {
	if m.Role == "" || m.Role == "tool" {
		return []piece{m}
	}
	var blocks []piece
	var text string
	if json.Unmarshal(m.Content, &blocks) != nil && json.Unmarshal(m.Content, &text) == nil && text != "" {
		blocks = []piece{{Text: text}}
	}
	return slices.Concat(blocks, m.Parts, m.ToolCalls)
}

// ids returns the id of the call that a part makes, or of the one that it answers.
func (m piece) ids() (call, result string) {
	switch {
	case m.FunctionCall != nil:
		return m.FunctionCall.Name, ""
	case m.FunctionResponse != nil:
		return "", m.FunctionResponse.Name
	case m.Type == "tool_use", m.Type == "function":
		return m.ID, ""
	case m.Type == "function_call":
		return m.CallID, ""
	default:
		return "", cmp.Or(m.ToolUseID, m.CallID, m.ToolCallID)
	}
}
