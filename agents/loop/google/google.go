// Package google calls Gemini models through the Gemini API.
package google

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"

	"google.golang.org/genai"

	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/agents/loop/internal/wire"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
)

// New returns a model. The usual variables are GOOGLE_API_KEY or else
// GEMINI_API_KEY, and GOOGLE_GEMINI_BASE_URL. A base URL has no API version.
func New(e loop.Endpoint) (loop.Model, error) {
	e, err := wire.Provider{
		URL: "https://generativelanguage.googleapis.com", URLVariable: "GOOGLE_GEMINI_BASE_URL",
		KeyVariables: []string{"GOOGLE_API_KEY", "GEMINI_API_KEY"},
	}.Access(e)
	if err != nil {
		return nil, err
	}
	// The SDK takes whatever is left empty here from this process's environment.
	// Only v1beta has the preview models and the "-latest" names.
	client, err := genai.NewClient(context.Background(), &genai.ClientConfig{
		Backend: genai.BackendGeminiAPI, APIKey: cmp.Or(e.APIKey, "none"), HTTPClient: wire.Client(),
		HTTPOptions: genai.HTTPOptions{BaseURL: e.BaseURL, APIVersion: "v1beta"},
	})
	if err != nil {
		return nil, err
	}
	return &model{client.Models, e.Model, int32(max(0, min(e.MaxOutputTokens, math.MaxInt32)))}, nil
}

type model struct {
	service   *genai.Models
	name      string
	maxTokens int32
}

func (m *model) Name() string { return m.name }

func (m *model) Generate(ctx context.Context, request loop.Request) (loop.Reply, error) {
	var (
		used   meter.Usage
		parts  []*genai.Part
		finish genai.FinishReason
	)
	for chunk, err := range m.service.GenerateContentStream(ctx, m.name, contents(request.Messages), m.config(request)) {
		if err != nil {
			return loop.Reply{Usage: used}, broken(ctx, err)
		}
		if u := chunk.UsageMetadata; u != nil {
			used = meter.Usage{
				InputTokens: int64(u.PromptTokenCount), CacheReadTokens: int64(u.CachedContentTokenCount),
				OutputTokens: int64(u.CandidatesTokenCount) + int64(u.ThoughtsTokenCount),
			}
		}
		if f := chunk.PromptFeedback; f != nil && f.BlockReason != "" {
			return loop.Reply{Usage: used}, wire.Declined(string(f.BlockReason))
		}
		var added []*genai.Part
		if len(chunk.Candidates) > 0 {
			finish = cmp.Or(chunk.Candidates[0].FinishReason, finish)
			added = cmp.Or(chunk.Candidates[0].Content, &genai.Content{}).Parts
		}
		parts = join(parts, added)
		request.Progress(text(added, false))
	}
	if finish == "" {
		return loop.Reply{Usage: used}, wire.Broken(ctx, nil)
	}
	return reply(parts, finish, used)
}

func broken(ctx context.Context, cause error) error {
	if sent, ok := errors.AsType[genai.APIError](cause); ok {
		if said, err := json.Marshal(sent); err == nil {
			return wire.Streamed(string(said))
		}
	}
	return wire.Broken(ctx, cause)
}

// join adds a chunk's parts to a reply's parts, running its pieces of text together.
// A part with a signature stays as it came.
func join(parts, added []*genai.Part) []*genai.Part {
	plain := func(p *genai.Part) bool { return p.FunctionCall == nil && p.ThoughtSignature == nil }
	for _, part := range added {
		switch last := len(parts) - 1; {
		case part == nil, plain(part) && part.Text == "":
		case last >= 0 && plain(part) && plain(parts[last]) && part.Thought == parts[last].Thought:
			parts[last] = &genai.Part{Text: parts[last].Text + part.Text, Thought: part.Thought}
		default:
			parts = append(parts, part)
		}
	}
	return parts
}

// text returns the parts' thinking, or what they say.
func text(parts []*genai.Part, thought bool) string {
	var all []byte
	for _, part := range parts {
		if part != nil && part.Thought == thought {
			all = append(all, part.Text...)
		}
	}
	return string(all)
}

func reply(parts []*genai.Part, finish genai.FinishReason, used meter.Usage) (r loop.Reply, err error) {
	r = loop.Reply{Text: text(parts, false), Thinking: text(parts, true), Usage: used}
	switch finish {
	case genai.FinishReasonStop:
	case genai.FinishReasonMaxTokens, genai.FinishReasonContinuation:
		r.Problem = wire.Truncated
	case genai.FinishReasonMalformedFunctionCall, genai.FinishReasonUnexpectedToolCall, genai.FinishReasonMalformedResponse:
		r.Problem = "Error: your tool call was malformed, and was not run. Call one of the tools with arguments that are a JSON object."
	case genai.FinishReasonPupLimitedDisabled:
		return r, &loop.Error{Type: escalation.Auth, Message: "Google has limited or disabled the account: " + string(finish)}
	default:
		return r, wire.Declined(string(finish))
	}
	for _, part := range parts {
		if call := part.FunctionCall; call != nil {
			var args []byte
			if call.Args != nil {
				args, _ = json.Marshal(call.Args) // They came as JSON.
			}
			r.Calls = append(r.Calls, loop.Call{ID: call.ID, Tool: call.Name, Args: string(args)})
		}
	}
	r.Native, err = json.Marshal(parts)
	return r, err
}
