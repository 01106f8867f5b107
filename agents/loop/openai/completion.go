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

// thinkingFields are what compatible servers call a model's thinking. DeepSeek
// wants it sent back, under the same name.
var thinkingFields = []string{"reasoning_content", "reasoning"}

// completion gathers the chunks of a Chat Completions stream. The SDK's
// accumulator drops thinking, and requires servers to follow OpenAI's ids and indexes.
type completion struct {
	text, thinking strings.Builder
	thinkingField  string
	calls          []*partialCall
	finish         string
	usage          meter.Usage
}

type partialCall struct {
	index    int64
	id, name string
	args     strings.Builder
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
	for _, field := range thinkingFields {
		var thought string
		if json.Unmarshal([]byte(delta.JSON.ExtraFields[field].Raw()), &thought) == nil && thought != "" {
			c.thinkingField = field
			c.thinking.WriteString(thought)
			break
		}
	}
	for _, piece := range delta.ToolCalls {
		call := c.call(piece.Index, piece.ID)
		call.name = cmp.Or(call.name, piece.Function.Name)
		call.args.WriteString(piece.Function.Arguments)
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
	c.calls = append(c.calls, &partialCall{index: index, id: id})
	return c.calls[len(c.calls)-1]
}

func (c *completion) reply() (r loop.Reply, err error) {
	r = loop.Reply{Text: c.text.String(), Thinking: c.thinking.String(), Usage: c.usage}
	switch c.finish {
	case "length":
		r.Problem = wire.Truncated
	case "content_filter":
		return r, wire.Declined(c.finish)
	case "error", "insufficient_system_resource":
		return r, wire.Streamed("the server gave up on the reply: " + c.finish)
	}
	for _, call := range c.calls {
		r.Calls = append(r.Calls, loop.Call{ID: call.id, Tool: call.name, Args: call.args.String()})
	}
	if r.Thinking != "" {
		r.Native, err = json.Marshal(map[string]string{c.thinkingField: r.Thinking})
	}
	return r, err
}
