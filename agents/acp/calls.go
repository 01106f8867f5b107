package acp

import (
	"cmp"
	"encoding/json"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// maxCalls bounds the tool calls that are remembered.
const maxCalls = 1024

// call is a tool call, as far as the agent's updates have described it.
type call struct {
	id            sdk.ToolCallId
	name, title   string
	kind          sdk.ToolKind
	status        sdk.ToolCallStatus
	locations     []sdk.ToolCallLocation
	input, output json.RawMessage
	content       []sdk.ToolCallContent
	// announced and finished report that its call and its result have been emitted.
	announced, finished bool
}

func asUpdate(c *sdk.SessionUpdateToolCall) sdk.ToolCallUpdate {
	return sdk.ToolCallUpdate{
		ToolCallId: c.ToolCallId, Name: sdk.PatchFromPtr(c.Name), Title: sdk.PatchSet(c.Title), Kind: sdk.PatchSet(c.Kind), Status: sdk.PatchSet(c.Status),
		Locations: sdk.PatchSet(c.Locations), RawInput: sdk.PatchSet(c.RawInput), RawOutput: sdk.PatchSet(c.RawOutput), Content: sdk.PatchSet(c.Content),
	}
}

// track applies an update to its call, which it may be the first to tell of.
func (t *turn) track(u sdk.ToolCallUpdate) *call {
	c := t.calls[u.ToolCallId]
	if c == nil {
		if len(t.calls) >= maxCalls {
			clear(t.calls)
		}
		c = &call{id: u.ToolCallId}
		t.calls[c.id], t.repliesWithoutCall = c, 0
		t.flush()
	}
	patch(&c.name, u.Name)
	patch(&c.title, u.Title)
	patch(&c.kind, u.Kind)
	patch(&c.status, u.Status)
	patch(&c.locations, u.Locations)
	patch(&c.input, u.RawInput)
	patch(&c.output, u.RawOutput)
	patch(&c.content, u.Content)
	return c
}

func patch[T any](field *T, p sdk.Patch[T]) {
	if value, ok := p.Value(); ok {
		*field = value
	}
}

// advance emits what has become known of a call. While it is pending, its input may be incomplete.
func (t *turn) advance(c *call) {
	switch c.status {
	case sdk.ToolCallStatusInProgress:
		if len(c.input) > 0 {
			t.announce(c, "")
		}
	case sdk.ToolCallStatusCompleted:
		if t.task.Permissions == agents.ReadOnly && !c.finished && c.writes() && !t.inScratch(c) {
			t.halt(failed(escalation.AgentBug, "the agent is read-only, and changed a file without asking: %s\n"+
				"Configure it to ask before it edits or runs commands.", text.Head(c.title, maxError)))
		}
		t.finish(c, c.result(), false)
	case sdk.ToolCallStatusFailed:
		t.finish(c, c.result(), true)
	}
}

// announce emits the call. The details stand in for the input if the agent gave none.
func (t *turn) announce(c *call, details string) {
	if !c.announced {
		c.announced = true
		t.report.Call(string(c.id), c.tool(), []byte(cmp.Or(string(c.input), strings.TrimSpace(c.title+"\n"+details))))
	}
}

func (t *turn) finish(c *call, output string, failed bool) {
	if !c.finished {
		t.announce(c, "")
		t.report.Result(string(c.id), output, failed)
	}
	*c = call{id: c.id, announced: true, finished: true}
}

// tool returns the best name that there is. A title is for people, and often the command itself.
func (c *call) tool() string {
	if c.kind == "" || c.kind == sdk.ToolKindOther {
		return cmp.Or(c.name, c.title, string(sdk.ToolKindOther))
	}
	return cmp.Or(c.name, string(c.kind))
}

func (c *call) result() string { return cmp.Or(c.shown(), string(c.output)) }

// shown returns the call's content as text.
func (c *call) shown() string {
	var parts []string
	for _, part := range c.content {
		switch {
		case part.Content != nil:
			parts = append(parts, describe(part.Content.Content))
		case part.Diff != nil:
			parts = append(parts, part.Diff.Path, part.Diff.NewText)
		}
	}
	return strings.Join(parts, "\n")
}
