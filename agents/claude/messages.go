package claude

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/agents/internal/provider"
	"github.com/ralphfactory/ralph-factory/meter"
)

// message is a message of the Messages API. The CLI gives a reply block by block,
// each time with the same ID and the usage so far.
type message struct {
	ID, Model string
	Content   blocks
	Usage     tokens
}

type block struct {
	Type, Text, Thinking string
	// The fields of a tool call.
	ID, Name string
	Input    json.RawMessage
	// The fields of a tool's result.
	Call    string `json:"tool_use_id"`
	Content blocks
	Failed  bool `json:"is_error"`
}

// blocks may be written as a string, which stands for one block of text.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*b = blocks{{Type: "text", Text: text}}
	} else {
		_ = json.Unmarshal(data, (*[]block)(b)) // What can be read of them is enough.
	}
	return nil
}

// String gives the text, and only the type of what is not text.
func (b blocks) String() string {
	parts := make([]string, len(b))
	for i, part := range b {
		parts[i] = part.Text
		if part.Type != "text" {
			parts[i] = "[" + part.Type + "]"
		}
	}
	return strings.Join(parts, "\n")
}

type tokens struct {
	Input      int64 `json:"input_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Output     int64 `json:"output_tokens"`
}

func (t tokens) usage() meter.Usage {
	return meter.Usage{
		InputTokens: t.Input + t.CacheRead + t.CacheWrite, OutputTokens: t.Output,
		CacheReadTokens: t.CacheRead, CacheWriteTokens: t.CacheWrite,
	}
}

// maxReplies bounds the replies that are remembered. Only the replies of subagents
// that work side by side come mixed.
const maxReplies = 1024

// reader turns a conversation's messages into events.
type reader struct {
	headless.Report
	// usage is the total of the messages so far, and model wrote the last message.
	usage meter.Usage
	model string
	// counted is how much of each recent reply is already in usage.
	counted    map[string]meter.Usage
	background background
}

// assistant reads a message from the model.
func (r *reader) assistant(m message) {
	for _, b := range m.Content {
		switch b.Type {
		case "text":
			r.Say(b.Text)
		case "thinking":
			r.Think(b.Thinking)
		case "tool_use":
			r.Call(b.ID, b.Name, b.Input)
			r.background.called(b)
		}
	}
	if r.counted == nil || len(r.counted) >= maxReplies && r.counted[m.ID].Tokens() == 0 {
		r.counted = map[string]meter.Usage{}
	}
	if used, before := m.Usage.usage(), r.counted[m.ID]; used.Tokens() > before.Tokens() {
		r.counted[m.ID], r.usage, r.model = used, r.usage.Add(used.Since(before)), m.Model
		r.Used(r.usage, r.model)
	}
}

// user reads a message to the model, for the results of tools.
func (r *reader) user(m message) {
	for _, b := range m.Content {
		if b.Type == "tool_result" {
			r.Result(b.Call, b.Content.String(), b.Failed)
		}
	}
}

// apiError is a request that the CLI has given up on.
type apiError struct {
	// kind is the CLI's word for it. Status is 0 if there was no response.
	kind    string
	status  int
	message string
	// reset is the end of a usage limit that has been reached, or zero.
	reset time.Time
}

// statuses are the HTTP statuses that the CLI's kinds of error stand for. Its other
// kinds (invalid_request, max_output_tokens and unknown) go by their own status and words.
var statuses = map[string]int{
	"authentication_failed": 401, cloudLogin: 401, "billing_error": 402,
	"oauth_org_not_allowed": 403, "account_on_hold": 403, "verification_required": 403,
	"model_not_found": 404, "rate_limit": 429, "server_error": 500, "overloaded": 529,
}

const cloudLogin = "cloud_credential_error"

func (e apiError) failure(now time.Time) *agents.Failure {
	f := provider.Error{Status: cmp.Or(statuses[e.kind], e.status), Message: e.message, Reset: e.reset}.Failure(now)
	if e.kind == cloudLogin {
		f.Message += "\nIt is set to use a cloud provider: renew that provider's credentials, or unset the CLAUDE_CODE_USE_ variable."
	}
	return f
}
