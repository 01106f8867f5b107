// Package anthropic calls Claude models through the Messages API.
package anthropic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/agents/loop/internal/wire"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
)

const defaultOutputTokens = 32_000

// New returns a model. The usual variables are ANTHROPIC_API_KEY and
// ANTHROPIC_BASE_URL. A base URL does not end in "/v1".
func New(e loop.Endpoint) (loop.Model, error) {
	e, err := wire.Provider{URL: "https://api.anthropic.com", URLVariable: "ANTHROPIC_BASE_URL", KeyVariables: []string{"ANTHROPIC_API_KEY"}}.Access(e)
	if err != nil {
		return nil, err
	}
	// Unlike a client, a service takes nothing from this process's environment.
	options := []option.RequestOption{option.WithBaseURL(e.BaseURL), option.WithHTTPClient(wire.Client()), option.WithMaxRetries(0), option.WithoutOpenTelemetry()}
	if e.APIKey != "" {
		options = append(options, option.WithAPIKey(e.APIKey))
	}
	return &model{sdk.NewMessageService(options...), e.Model, int64(cmp.Or(e.MaxOutputTokens, defaultOutputTokens))}, nil
}

type model struct {
	service   sdk.MessageService
	name      string
	maxTokens int64
}

func (m *model) Name() string { return m.name }

func (m *model) Generate(ctx context.Context, request loop.Request) (loop.Reply, error) {
	stream := m.service.NewStreaming(ctx, m.params(request))
	defer stream.Close() //nolint:errcheck // It was only read.

	var message sdk.Message
	// By block. The SDK would turn arguments that are not JSON into none.
	args := map[int64][]byte{}
	for stream.Next() {
		event := stream.Current()
		if err := message.Accumulate(event); err != nil {
			return loop.Reply{Usage: usage(message.Usage)}, wire.Broken(ctx, err)
		}
		args[event.Index] = append(args[event.Index], event.Delta.PartialJSON...)
		request.Progress(event.Delta.Text)
		if event.Type == "message_stop" {
			return reply(message, args)
		}
	}
	partial := loop.Reply{Usage: usage(message.Usage)}
	if sent, ok := errors.AsType[*sdk.Error](stream.Err()); ok {
		return partial, wire.Streamed(sent.RawJSON())
	}
	return partial, wire.Broken(ctx, stream.Err())
}

func reply(message sdk.Message, args map[int64][]byte) (loop.Reply, error) {
	r := loop.Reply{Usage: usage(message.Usage)}
	switch message.StopReason {
	case sdk.StopReasonRefusal:
		return r, wire.Declined("it refused")
	case sdk.StopReasonModelContextWindowExceeded:
		return r, &loop.Error{Type: escalation.ContextOverflow, Message: "the reply ran past the model's context window"}
	case sdk.StopReasonMaxTokens:
		r.Problem = wire.Truncated
	}

	var blocks []json.RawMessage
	thought := false
	for i, block := range message.Content {
		switch block.Type {
		case "text":
			r.Text += block.Text
			if block.Text == "" {
				continue // The API refuses to be sent an empty block.
			}
		case "thinking", "redacted_thinking":
			r.Thinking, thought = r.Thinking+block.Thinking, true
		case "tool_use":
			r.Calls = append(r.Calls, loop.Call{ID: block.ID, Tool: block.Name, Args: cmp.Or(string(args[int64(i)]), string(block.Input))})
		}
		blocks = append(blocks, json.RawMessage(block.RawJSON()))
	}
	var err error
	if thought {
		r.Native, err = json.Marshal(blocks)
	}
	return r, err
}

func usage(u sdk.Usage) meter.Usage {
	return meter.Usage{
		InputTokens:      u.InputTokens + u.CacheReadInputTokens + u.CacheCreationInputTokens,
		OutputTokens:     u.OutputTokens,
		CacheReadTokens:  u.CacheReadInputTokens,
		CacheWriteTokens: u.CacheCreationInputTokens,
	}
}
