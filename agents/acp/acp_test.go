package acp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/acp"
	"github.com/ralphfactory/ralph-factory/agents/internal/agenttest"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/meter"
)

var agent = acp.Agent{Bin: "fake"}

func TestSuite(t *testing.T) {
	agenttest.Suite(t, agenttest.Subject{Agent: agent, Play: func(p agents.Process, scene agenttest.Scene) string {
		f := newFake(p)
		var params struct{ Prompt []struct{ Text string } }
		_ = json.Unmarshal(f.open(""), &params)
		scene.Noise()
		f.update("tool_call", `"toolCallId":"c","title":"x","kind":"execute"`)
		f.update("tool_call_update", `"toolCallId":"c","status":"completed","content":[{"type":"content",`+content(scene.Output)+`}]`)
		f.say(scene.Message)
		if !scene.Cut {
			f.end()
		}
		return params.Prompt[0].Text
	}})
}

func summary(events []agents.Event) (lines []string) {
	for _, e := range events {
		if e.Kind != agents.Usage {
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(e.Kind, " ", e.Tool, " ", e.Text)), " "))
		}
	}
	return lines
}

func TestRecordings(t *testing.T) {
	for name, want := range map[string]struct {
		Events []string
		Usage  meter.Usage
		Model  string
	}{
		"opencode": {[]string{
			`tool_call execute {"command":"echo hello > out.txt","cwd":"/repo"}`, "tool_result (no output)",
			`tool_call sup_declare_complete {"summary":"Wrote out.txt."}`, "tool_result Recorded.", "text Done.",
		}, meter.Usage{InputTokens: 1000, CacheReadTokens: 600, OutputTokens: 50, CostUSD: new(0.00639)}, "mock/model"},
		"gemini": {[]string{
			"tool_call execute echo hello > out.txt [current working directory /repo]", "tool_result",
			`tool_call declare_complete (sup MCP Server) declare_complete (sup MCP Server) {"summary":"Wrote out.txt."}`, "tool_result Recorded.", "text Done.",
		}, meter.Usage{InputTokens: 3000, OutputTokens: 150}, "gemini-2.5-pro"},
	} {
		run(t, name, func(t *testing.T) {
			a := attempt(t, func(f *fake) {
				f.next()
				for line := range strings.Lines(testkit.Read(filepath.Join("testdata", name+".jsonl"))) {
					var m message
					_, _ = io.WriteString(f.Stdout, line)
					if _ = json.Unmarshal([]byte(line), &m); m.ID != nil {
						f.next()
					}
				}
			})
			if o := a.Run(t, agent); o.Failure != nil || o.Message != "Done." || o.Conversation == nil {
				t.Errorf("got %+v", o)
			}
			got := want
			got.Events = summary(a.Events)
			got.Usage, got.Model = a.Usage()
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestChunksBecomeBlocks(t *testing.T) {
	const flood = 5000 // more than the SDK would queue
	a := attempt(t, func(f *fake) {
		f.open("")
		f.update("agent_thought_chunk", content("Hm"))
		f.update("agent_thought_chunk", content("m."))
		f.update("novel", `"x":1`)
		for range flood {
			f.say("a")
		}
		f.update("agent_message_chunk", `"messageId":"2",`+content("Done."))
		f.send(`"id":9,"method":"fs/read_text_file","params":{}`)
		wantIn(t, string(f.next().Error), "-32601")
		f.end()
	})
	a.Run(t, agent)
	if diff := cmp.Diff([]string{"thinking Hmm.", "text " + strings.Repeat("a", flood), "text Done."}, summary(a.Events)); diff != "" {
		t.Error(diff)
	}
}

func TestPromptSuitsTheAgent(t *testing.T) {
	for capabilities, want := range map[string][]string{
		`"image":true,"embeddedContext":true`: {`"data":"cG5n"`, `"blob":"cGRm"`, "application/pdf"},
		`"image":true`:                        {`"data":"cG5n"`, `"name":"b.pdf"`},
		``:                                    {`"name":"a.png"`, `"name":"b.pdf"`, "resource_link", "file:///"},
	} {
		a := attempt(t, func(f *fake) {
			wantIn(t, string(f.open(`"promptCapabilities":{`+capabilities+`}`)), append(want, `"Your task:\n\n /init"`)...)
			f.end()
		})
		a.Prompt = " /init"
		for _, name := range []string{"a.png", "b.pdf"} {
			testkit.Write(t, filepath.Join(a.Scratch, name), name[2:])
			a.Attachments = append(a.Attachments, agents.Attachment(filepath.Join(a.Scratch, name)))
		}
		a.Run(t, agent)
	}
}

func TestConversationIsCarriedOnWhereOffered(t *testing.T) {
	const server = `"mcpServers":[{"args":[],"command":"/bin/x","env":[],"name":"ralph"}]`
	earlier := meter.Usage{InputTokens: 100, OutputTokens: 10, CostUSD: new(1.0)}
	total := meter.Usage{InputTokens: 300, OutputTokens: 30, CostUSD: new(1.5)}
	added := meter.Usage{InputTokens: 200, OutputTokens: 20, CostUSD: new(0.5)}
	for name, c := range map[string]struct {
		capabilities, method, id string
		forgotten                bool
		usage                    meter.Usage
	}{
		"load":      {`"loadSession":true`, "session/load", "old", false, added},
		"resume":    {`"loadSession":true,"sessionCapabilities":{"resume":{}}`, "session/resume", "old", false, added},
		"neither":   {"", "session/new", "s", false, total},
		"forgotten": {`"loadSession":true`, "session/new", "s", true, total},
	} {
		run(t, name, func(t *testing.T) {
			a := attempt(t, func(f *fake) {
				f.greet(c.capabilities)
				if c.forgotten {
					f.next()
					f.refuse(`{"code":-32002,"message":"Resource not found"}`)
				}
				f.say("History.")
				wantIn(t, f.serve(`{"sessionId":"s"}`), c.method, server)
				wantIn(t, string(f.next().Params), `"sessionId":"`+c.id)
				f.update("usage_update", `"used":1,"size":2,"cost":{"amount":1.5,"currency":"USD"}`)
				f.reply(`{"stopReason":"end_turn","usage":{"inputTokens":300,"outputTokens":20,"thoughtTokens":10,"totalTokens":330}}`)
			})
			a.Servers = []agents.Server{{Name: "ralph", Program: "/bin/x"}}
			a.Conversation = &agents.Conversation{ID: "old", Reported: earlier}
			if diff := cmp.Diff(agents.Outcome{Conversation: &agents.Conversation{ID: c.id, Reported: total}}, a.Run(t, agent)); diff != "" {
				t.Error(diff)
			}
			if got, _ := a.Usage(); !cmp.Equal(got, c.usage) {
				t.Error(cmp.Diff(c.usage, got))
			}
		})
	}
}

func TestModelIsChosen(t *testing.T) {
	for offer, want := range map[string][]string{
		`"models":{"currentModelId":"a"}`: {"session/set_model", `"modelId":"b"`},
		`"configOptions":[{"id":"m","name":"","category":"model","type":"select","currentValue":"a","options":[]}]`: {
			"session/set_config_option", `"configId":"m"`, `"value":"b"`,
		},
	} {
		a := attempt(t, func(f *fake) {
			f.greet("")
			f.serve(`{"sessionId":"s",` + offer + `}`)
			wantIn(t, f.serve(`{}`), want...)
			f.serve(`{"stopReason":"end_turn"}`)
		})
		if f := a.Run(t, acp.Agent{Bin: "fake", Model: "b"}).Failure; f != nil {
			t.Error(f)
		}
	}
}

func TestCancellationIsToldToTheAgent(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	a := attempt(t, func(f *fake) {
		f.open("")
		stop()
		wantIn(t, f.next().Method, "session/cancel")
		wantIn(t, f.ask(`"kind":"read"`), "cancelled")
		f.reply(`{"stopReason":"end_turn","usage":{"inputTokens":7,"outputTokens":1,"totalTokens":8}}`)
	})
	o, err := agent.Run(ctx, a.Task)
	if used, _ := a.Usage(); err != nil || o.Failure == nil || o.Conversation == nil || used.Tokens() != 8 {
		t.Errorf("got %+v, %v and %+v", o, err, used)
	}
}
