package openai

import (
	"encoding/json"
	"regexp"

	"github.com/openai/openai-go/v3/packages/respjson"
)

// native is what a compatible server wants back with its own message.
type native struct {
	Message extras `json:"message,omitempty"`
	// Calls has an entry for each tool call, in their order.
	Calls []extras `json:"calls,omitempty"`
}

// extras are the fields that a server adds to OpenAI's, such as its model's thinking or a signature for it.
type extras map[string]any

// aboutThinking matches the names of the text fields that go back. Other text,
// such as the name of a channel, labels one chunk, and strict servers refuse it.
var aboutThinking = regexp.MustCompile(`reasoning|thinking|thought|signature`)

// add takes the fields of one chunk. Text and lists come in pieces, and an object comes whole.
func (e extras) add(fields map[string]respjson.Field) {
	for name, field := range fields {
		var value any
		_ = json.Unmarshal([]byte(field.Raw()), &value) // What cannot be read cannot be sent back.
		switch piece := value.(type) {
		case string:
			if aboutThinking.MatchString(name) {
				e[name] = e.text(name) + piece
			}
		case []any:
			if list, _ := e[name].([]any); len(piece) > 0 {
				e[name] = append(list, piece...)
			}
		case map[string]any:
			e[name] = piece
		}
	}
}

func (e extras) text(name string) string {
	text, _ := e[name].(string)
	return text
}
