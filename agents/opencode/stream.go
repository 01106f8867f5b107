package opencode

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/agents/internal/provider"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
)

// event is one line of --format json. There is no first or final event: a run is
// a series of steps, each a reply from the model with its tool calls.
type event struct {
	Type      string
	SessionID string
	Part      part
	Error     sessionError
}

type part struct {
	Text string
	// Synthetic text is written by OpenCode, to go on after a compaction.
	Synthetic bool

	Tool, CallID string
	State        struct {
		Status, Output, Error string
		Input                 json.RawMessage
		Metadata              struct{ Exit int }
	}

	Reason string
	Cost   float64
	// None of the tokens is counted twice.
	Tokens struct {
		Input, Output, Reasoning int64
		Cache                    struct{ Read, Write int64 }
	}
}

type sessionError struct {
	Name string
	Data struct {
		Message, ResponseBody string
		StatusCode            int
		ResponseHeaders       map[string]string
	}
}

// stream gathers what the CLI's events say.
type stream struct {
	headless.Report
	getenv func(string) string
	usage  meter.Usage
	model  string

	// between is set from the end of a step to the next event, and final if no other step should follow.
	between, final bool
	// acted is set if the step under way has called a tool.
	acted bool
	// failure is the last error, unless a step of the work has ended since.
	failure *agents.Failure
	// overflows counts the context overflows since the last tool call. OpenCode answers each
	// with a compaction, for ever.
	overflows  int
	compacting bool
	// erred is set after any error. OpenCode then exits 1, even if it recovers.
	erred bool
	retry retry
	// internal is the last error of OpenCode's own. Its event says only to look in the logs.
	internal string
	// printedUsage is OpenCode's only answer to a flag that it does not know.
	printedUsage bool
}

func newStream(task agents.Task) *stream {
	return &stream{Report: headless.Report{Emit: task.Emit}, getenv: task.Getenv}
}

func (s *stream) State() headless.State {
	switch {
	case s.overflows > 1, s.retry.hopeless():
		return headless.Stuck
	case s.retry.waiting:
		return headless.Waiting
	case s.between && s.final:
		return headless.Finished
	default:
		return headless.Working
	}
}

func (s *stream) Read(line []byte) {
	var e event
	if !headless.Decode(line, &e) || e.SessionID == "" {
		return
	}
	switch e.Type {
	case "step_start":
		s.acted = false
	case "text":
		if e.Part.Synthetic {
			s.compacting = false
		} else if !s.compacting {
			s.Say(e.Part.Text)
		}
	case "reasoning":
		s.Think(e.Part.Text)
	case "tool_use":
		s.tool(e.Part)
	case "step_finish":
		s.finishStep(e.Part)
	case "error":
		s.fail(e.Error)
	default:
		return
	}
	s.Conversation.ID, s.between = e.SessionID, e.Type == "step_finish"
}

func (s *stream) tool(p part) {
	s.acted, s.compacting, s.overflows = true, false, 0
	s.Call(p.CallID, p.Tool, p.State.Input)
	s.Result(p.CallID, p.State.Output+p.State.Error, p.State.Status == "error" || p.State.Metadata.Exit != 0)
	if why := p.State.Error; strings.HasPrefix(why, "The user rejected permission") || strings.HasPrefix(why, "The user has specified a rule") {
		s.Denied(p.Tool, why)
	}
}

func (s *stream) finishStep(p part) {
	t := p.Tokens
	used := meter.Usage{
		InputTokens: t.Input + t.Cache.Read + t.Cache.Write, OutputTokens: t.Output + t.Reasoning,
		CacheReadTokens: t.Cache.Read, CacheWriteTokens: t.Cache.Write,
	}
	if p.Cost > 0 { // A price that OpenCode does not know is 0.
		used.CostUSD = &p.Cost
	}
	s.usage = s.usage.Add(used)
	s.Used(s.usage, s.model)

	s.final = p.Reason == "stop" && !s.acted && !s.compacting
	if !s.compacting {
		s.failure = nil
	}
}

func (s *stream) fail(e sessionError) {
	s.failure = provider.Error{
		Status: e.Data.StatusCode, Message: cmp.Or(e.Data.Message, e.Name), Body: e.Data.ResponseBody,
		RetryAfter: e.Data.ResponseHeaders["retry-after"],
	}.Failure(provider.Now(s.getenv))
	switch e.Name {
	case "ContextOverflowError":
		s.failure.Type, s.compacting = escalation.ContextOverflow, true
		s.overflows++
	case "ProviderAuthError", "ConfigRemoteAuthError":
		s.failure.Type = escalation.Auth
	case "ConfigInvalidError", "ConfigJsonError", "ConfigFrontmatterError", "ConfigDirectoryTypoError":
		s.failure.Type = escalation.Setup
	case "ContentFilterError", "MessageOutputLengthError", "MessageAbortedError", "StructuredOutputError":
		s.failure.Type = escalation.Error
	}
	s.erred = true
	s.Trouble(s.failure.Message)
}

func (s *stream) Outcome(ending headless.Ending) agents.Outcome {
	switch {
	case s.printedUsage && s.Conversation.ID == "":
		const message = "opencode refused one of its flags. Check its version, and the agent's args."
		return s.Conclude(&agents.Failure{Type: escalation.Setup, Message: message})
	case s.failure != nil && strings.Contains(s.failure.Message+s.internal, "Model not found"):
		message := cmp.Or(s.internal, s.failure.Message) + "\nSee `opencode models`, and log in to the model's provider."
		return s.Conclude(&agents.Failure{Type: escalation.Setup, Message: message})
	case s.failure != nil:
		if s.failure.Type == escalation.Error && s.internal != "" {
			s.failure.Message += "\n" + s.internal
		}
		return s.Conclude(s.failure)
	case s.retry.waiting && ending.Stopped:
		return s.Conclude(s.retry.failure)
	case !s.between, !s.final && ending.Stopped:
		return s.Conclude(ending.Unfinished())
	case s.final && s.erred && ending.Code == 1:
		return s.Conclude(nil)
	default:
		return s.Conclude(ending.AfterSuccess())
	}
}
