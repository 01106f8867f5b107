package acp_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/agenttest"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
)

// fake is the agent's side of the protocol, written without the SDK.
type fake struct {
	agents.Process
	in *json.Decoder
	// last is the client's last request.
	last message
}

type message struct {
	ID, Params, Result, Error json.RawMessage
	Method                    string
}

func newFake(p agents.Process) *fake { return &fake{Process: p, in: json.NewDecoder(p.Stdin)} }

// next returns the client's next message, or an empty one once it has hung up.
func (f *fake) next() (m message) {
	if _ = f.in.Decode(&m); m.Method != "" && m.ID != nil {
		f.last = m
	}
	return m
}

func (f *fake) send(fields string) { fmt.Fprintf(f.Stdout, `{"jsonrpc":"2.0",%s}`+"\n", fields) }

func (f *fake) reply(result string) { f.send(fmt.Sprintf(`"id":%s,"result":%s`, f.last.ID, result)) }

func (f *fake) refuse(err string) { f.send(fmt.Sprintf(`"id":%s,"error":%s`, f.last.ID, err)) }

// serve answers the next request, and returns its method and parameters.
func (f *fake) serve(result string) string {
	m := f.next()
	f.reply(result)
	return m.Method + " " + string(m.Params)
}

func (f *fake) greet(capabilities string) {
	f.serve(`{"protocolVersion":1,"agentCapabilities":{` + capabilities + `},"authMethods":[{"id":"a","name":"Run fake login"}]}`)
}

// open goes as far as the prompt, and returns that.
func (f *fake) open(capabilities string) json.RawMessage {
	f.greet(capabilities)
	f.serve(`{"sessionId":"s"}`)
	return f.next().Params
}

func (f *fake) update(kind, fields string) {
	f.send(`"method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"` + kind + `",` + fields + `}}`)
}

func content(s string) string { return `"content":{"type":"text","text":` + headless.JSON(s) + `}` }

func (f *fake) say(s string) { f.update("agent_message_chunk", content(s)) }

func (f *fake) end() { f.reply(`{"stopReason":"end_turn"}`) }

// ask requests permission for a call, and returns the option chosen or "cancelled".
func (f *fake) ask(call string) string {
	f.send(`"id":"p","method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"c",` + call + `},"options":[` +
		`{"optionId":"always","name":"","kind":"allow_always"},{"optionId":"allow","name":"","kind":"allow_once"},` +
		`{"optionId":"never","name":"","kind":"reject_always"},{"optionId":"deny","name":"","kind":"reject_once"}]}`)
	var answer struct {
		Outcome struct{ Outcome, OptionID string }
	}
	for m := f.next(); json.Unmarshal(m.Result, &answer) != nil && m.Method != ""; {
		m = f.next()
	}
	return strings.TrimPrefix(answer.Outcome.Outcome+answer.Outcome.OptionID, "selected")
}

// attempt returns an attempt whose process plays a part, and then exits.
func attempt(t *testing.T, play func(*fake)) *agenttest.Attempt {
	return agenttest.NewAttempt(t, func(_ context.Context, p agents.Process) agents.Exit {
		play(newFake(p))
		return agenttest.Exited(0)
	})
}

// run is t.Run on a fake clock, where a goroutine left behind fails the test.
func run(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func wantIn(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %s in %s", part, got)
		}
	}
}
