package acp

import (
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/escalation"
)

const (
	// maxBlock is how much streamed text is buffered before it is emitted.
	maxBlock = 1 << 20
	// maxRepliesWithoutCall is how many replies in a row OpenCode may give without a tool call.
	// Such a reply would end its turn, unless it is a summary for compaction,
	// which OpenCode repeats for ever when the context cannot be made to fit.
	maxRepliesWithoutCall = 5
)

// turn turns what the agent sends into events. It is safe for concurrent use.
type turn struct {
	task agents.Task
	// cancelled is closed once the turn is to end, and cancel brings that about.
	cancelled <-chan struct{}
	cancel    func()

	mu     sync.Mutex
	report headless.Report
	// live is set from the prompt on. What comes before is a loaded session's history.
	live     bool
	openCode bool
	block    block
	calls    map[sdk.ToolCallId]*call
	usage    tally
	// repliesWithoutCall counts the replies since the last tool call.
	repliesWithoutCall int
	// halted is why the turn was cancelled from here.
	halted *verdict
}

// block is the text or the thinking that is being streamed.
type block struct {
	kind agents.EventKind
	id   sdk.MessageId
	text strings.Builder
}

func newTurn(task agents.Task, cancelled <-chan struct{}, cancel func()) *turn {
	t := &turn{task: task, cancelled: cancelled, cancel: cancel, report: headless.Report{Emit: task.Emit}, calls: map[sdk.ToolCallId]*call{}}
	if task.Conversation != nil {
		t.report.Conversation = *task.Conversation // It is kept if no other is begun.
	}
	return t
}

func (t *turn) begin(conversation agents.Conversation, model string, agent *sdk.Implementation) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.live, t.report.Conversation = true, conversation
	t.usage = tally{earlier: conversation.Reported, model: model}
	t.openCode = agent != nil && agent.Name == "OpenCode"
}

func (t *turn) update(u sdk.SessionUpdate) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case !t.live:
	case u.AgentMessageChunk != nil:
		t.stream(agents.Text, u.AgentMessageChunk.MessageId, u.AgentMessageChunk.Content)
	case u.AgentThoughtChunk != nil:
		t.stream(agents.Thinking, u.AgentThoughtChunk.MessageId, u.AgentThoughtChunk.Content)
	case u.ToolCall != nil:
		t.advance(t.track(asUpdate(u.ToolCall)))
	case u.ToolCallUpdate != nil:
		c := u.ToolCallUpdate
		t.advance(t.track(sdk.ToolCallUpdate{
			ToolCallId: c.ToolCallId, Name: c.Name, Title: c.Title, Kind: c.Kind, Status: c.Status,
			Locations: c.Locations, RawInput: c.RawInput, RawOutput: c.RawOutput, Content: c.Content,
		}))
	case u.UsageUpdate != nil:
		t.countCost(u.UsageUpdate.Cost)
	}
}

func (t *turn) stream(kind agents.EventKind, id *sdk.MessageId, content sdk.ContentBlock) {
	another := id != nil && *id != t.block.id
	if another || kind != t.block.kind || t.block.text.Len() >= maxBlock {
		t.flush()
	}
	t.block.kind = kind
	if another {
		t.block.id = *id
		t.repliesWithoutCall++
		if t.openCode && t.repliesWithoutCall > maxRepliesWithoutCall {
			t.halt(failed(escalation.ContextOverflow, "the context did not fit after %d compactions in a row", maxRepliesWithoutCall))
		}
	}
	t.block.text.WriteString(describe(content))
}

func (t *turn) flush() {
	if t.block.kind == agents.Thinking {
		t.report.Think(t.block.text.String())
	} else {
		t.report.Say(t.block.text.String())
	}
	t.block.text.Reset()
}

// describe gives a block's text, and only the type of what is not text.
func describe(b sdk.ContentBlock) string {
	switch {
	case b.Text != nil:
		return b.Text.Text
	case b.ResourceLink != nil:
		return b.ResourceLink.Uri
	case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
		return b.Resource.Resource.TextResourceContents.Text
	default:
		return "[media]"
	}
}

func (t *turn) halt(why *verdict) {
	if t.halted == nil {
		t.halted = why
		t.cancel()
	}
}

// conclude returns the outcome. No event comes after it.
func (t *turn) conclude(failure *agents.Failure) agents.Outcome {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.flush()
	t.live = false
	if t.halted != nil {
		failure = (*agents.Failure)(t.halted)
	}
	return t.report.Conclude(failure)
}
