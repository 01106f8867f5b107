package openai

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/openai/openai-go/v3"

	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/agents/loop/internal/wire"
	"github.com/ralphfactory/ralph-factory/meter"
)

// completion gathers the chunks of a Chat Completions stream. The SDK's
// accumulator drops thinking, and requires servers to follow OpenAI's ids and indexes.
type completion struct {
	text   strings.Builder
	extras extras
	calls  []*partialCall
	finish string
	usage  meter.Usage
}

type partialCall struct {
	index    int64
	id, name string
	args     strings.Builder
	extras   extras
}

// add takes a chunk, and returns the text in it.
func (c *completion) add(chunk sdk.ChatCompletionChunk) string {
	if u := chunk.Usage; u.PromptTokens > 0 {
		c.usage = meter.Usage{
			// xAI counts thinking in the total alone.
			InputTokens: u.PromptTokens, OutputTokens: max(u.CompletionTokens, u.TotalTokens-u.PromptTokens),
			CacheReadTokens: u.PromptTokensDetails.CachedTokens, CacheWriteTokens: u.PromptTokensDetails.CacheWriteTokens,
		}
	}
	if len(chunk.Choices) == 0 {
		return ""
	}
	delta := chunk.Choices[0].Delta
	c.finish = cmp.Or(chunk.Choices[0].FinishReason, c.finish)
	c.extras.add(delta.JSON.ExtraFields)
	for _, piece := range delta.ToolCalls {
		call := c.call(piece.Index, piece.ID)
		call.name = cmp.Or(call.name, piece.Function.Name)
		call.args.WriteString(piece.Function.Arguments)
		call.extras.add(piece.JSON.ExtraFields)
	}
	c.text.WriteString(delta.Content + delta.Refusal)
	return delta.Content + delta.Refusal
}

// call returns the call that a piece belongs to. Some servers give every call
// the same index, so a new id starts a new call too.
func (c *completion) call(index int64, id string) *partialCall {
	for _, call := range slices.Backward(c.calls) {
		if call.index == index && (id == "" || id == call.id) {
			return call
		}
	}
	c.calls = append(c.calls, &partialCall{index: index, id: id, extras: extras{}})
	return c.calls[len(c.calls)-1]
}

func (c *completion) reply() (r loop.Reply, err error) {
	r = loop.Reply{Text: c.text.String(), Thinking: cmp.Or(c.extras.text("reasoning_content"), c.extras.text("reasoning")), Usage: c.usage}
	switch c.finish {
	case "length":
		r.Problem = wire.Truncated
	case "content_filter":
		return r, wire.Declined(c.finish)
	case "error", "insufficient_system_resource":
		return r, wire.Streamed("the server gave up on the reply: " + c.finish)
	}
	own := native{Message: c.extras}
	for _, call := range c.calls {
		r.Calls = append(r.Calls, loop.Call{ID: call.id, Tool: call.name, Args: call.args.String()})
		own.Calls = append(own.Calls, call.extras)
	}
	r.Native, err = json.Marshal(own)
	return r, err
}
