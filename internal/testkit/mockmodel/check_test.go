package mockmodel

import (
	"strings"
	"testing"
)

func TestCheckPairsCallsWithResults(t *testing.T) {
	const user = `{"role": "user", "content": "Go."}`
	for _, c := range []struct{ field, user, call, result string }{
		{"messages", user, `{"role": "assistant", "content": [{"type": "tool_use", "id": "a"}]}`, `{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]}`},
		{"messages", user, `{"role": "assistant", "tool_calls": [{"type": "function", "id": "a"}]}`, `{"role": "tool", "tool_call_id": "a"}`},
		{"input", user, `{"type": "function_call", "call_id": "a"}`, `{"type": "function_call_output", "call_id": "a"}`},
		{"contents", `{"role": "user", "parts": [{"text": "Go."}]}`, `{"role": "model", "parts": [{"functionCall": {"name": "a"}}]}`, `{"role": "user", "parts": [{"functionResponse": {"name": "a"}}]}`},
	} {
		// User, Call, Result and Empty.
		spell := strings.NewReplacer("U", c.user, "C", c.call, "R", c.result, "E", `{"role": "user"}`, " ", ",")
		for messages, sound := range map[string]bool{
			"U": true, "U C R": true, "U C C R R U C R": true,
			"": false, "E": false, "C R": false, "U C": false, "U R": false, "U C U R": false, "U C C R": false, "U C C R C R R": false,
		} {
			body := `{"` + c.field + `": [` + spell.Replace(messages) + `]}`
			if err := (Request{Body: body}).Check(); (err == nil) != sound {
				t.Errorf("%v for %s", err, body)
			}
		}
	}
}
