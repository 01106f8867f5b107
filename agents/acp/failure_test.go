package acp_test

import (
	"fmt"
	"io"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/acp"
	"github.com/ralphfactory/ralph-factory/escalation"
)

func typeOf(o agents.Outcome) escalation.Type {
	if o.Failure == nil {
		return ""
	}
	return o.Failure.Type
}

func TestStopReasons(t *testing.T) {
	for reason, want := range map[string]escalation.Type{
		"end_turn": "", "novel": "", "max_tokens": escalation.ContextOverflow, "max_turn_requests": escalation.ToolLoop,
		"refusal": escalation.Error, "cancelled": escalation.Error,
	} {
		a := attempt(t, func(f *fake) { f.open(""); f.reply(`{"stopReason":"` + reason + `"}`) })
		if got := typeOf(a.Run(t, agent)); got != want {
			t.Errorf("%s: got %q, want %q", reason, got, want)
		}
	}
}

func TestErrorsOfAPrompt(t *testing.T) {
	const internal = -32603
	for i, c := range []struct {
		code          int
		message, data string
		want          escalation.Type
		wait          time.Duration
	}{
		{-32000, "Authentication required", "null", escalation.Auth, 0},
		{401, "Request had invalid credentials.", "null", escalation.Auth, 0},
		{400, "The input token count (1100000) exceeds the maximum number of tokens allowed (1048576).", "null", escalation.ContextOverflow, 0},
		{429, "You exceeded your current quota. Please retry in 30s.", "null", escalation.RateLimit, 30 * time.Second},
		{503, "Try later.", "null", escalation.Unavailable, 0},
		{internal, "Internal error: Incorrect API key provided: dummy.", `{"errorName":"APIError"}`, escalation.Auth, 0},
		{internal, "Internal error: You exceeded your current quota, please check your plan.", "null", escalation.Auth, 0},
		{internal, "Internal error: Rate limit reached: Limit 500, Used 401. Please try again in 2s.", "null", escalation.RateLimit, 2 * time.Second},
		{internal, "Internal error: Our servers are currently overloaded.", "null", escalation.Unavailable, 0},
		{internal, "Internal error: Cannot connect to API", "null", escalation.Unavailable, 0},
		{internal, "Internal error: too large", `{"errorName":"ContextOverflowError"}`, escalation.ContextOverflow, 0},
		{internal, "Internal error", `{"details":"API Error: 529"}`, escalation.Unavailable, 0},
		{internal, "Internal error: x is undefined at line 429", "null", escalation.Error, 0},
	} {
		run(t, fmt.Sprint(i), func(t *testing.T) {
			var at time.Time
			o := attempt(t, func(f *fake) {
				f.open("")
				at = time.Now()
				f.refuse(fmt.Sprintf(`{"code":%d,"message":%q,"data":%s}`, c.code, c.message, c.data))
			}).Run(t, agent)
			if typeOf(o) != c.want || max(0, o.Failure.Reset.Sub(at)) != c.wait {
				t.Fatalf("got %+v, want %s and a wait of %v", o.Failure, c.want, c.wait)
			}
			wantIn(t, o.Failure.Message, c.message)
			if c.want == escalation.Auth {
				wantIn(t, o.Failure.Message, "To log in", "Run fake login")
			}
		})
	}
}

func TestAgentThatCannotStartIsASetupFailure(t *testing.T) {
	const invalid = `{"code":-32602,"message":"No."}`
	for want, play := range map[string]func(*fake){
		"unknown flag":                     func(f *fake) { fmt.Fprintln(f.Stderr, "unknown flag") },
		"no answer in 3m":                  func(f *fake) { _, _ = io.Copy(io.Discard, f.Stdin) },
		"version 7":                        func(f *fake) { f.serve(`{"protocolVersion":7}`) },
		"refused session/new: No.":         func(f *fake) { f.greet(""); f.next(); f.refuse(invalid) },
		`did not accept the model "m": No`: func(f *fake) { f.open(""); f.refuse(invalid) },
	} {
		run(t, want, func(t *testing.T) {
			o := attempt(t, play).Run(t, acp.Agent{Bin: "fake", Model: "m"})
			if typeOf(o) != escalation.Setup {
				t.Fatalf("got %+v", o.Failure)
			}
			wantIn(t, o.Failure.Message, want)
		})
	}
}

func TestEndlessCompactionIsAnOverflow(t *testing.T) {
	for _, c := range []struct {
		agent string
		tools bool
		want  escalation.Type
	}{{"OpenCode", false, escalation.ContextOverflow}, {"OpenCode", true, ""}, {"another", false, ""}} {
		a := attempt(t, func(f *fake) {
			f.serve(`{"protocolVersion":1,"agentInfo":{"name":"` + c.agent + `","version":"1"}}`)
			f.serve(`{"sessionId":"s"}`)
			f.next()
			for i := range 10 {
				f.update("agent_message_chunk", fmt.Sprintf(`"messageId":"%d",%s`, i, content("Summary.")))
				if c.tools {
					f.update("tool_call", fmt.Sprintf(`"toolCallId":"%d","title":"x"`, i))
				}
			}
			f.end()
		})
		if got := typeOf(a.Run(t, agent)); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
