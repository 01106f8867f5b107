package loop

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/meter"
)

// fake is a model whose replies a function makes. It fails the test on a request
// that a provider would refuse.
type fake struct {
	t     *testing.T
	reply func(n int, r Request) (Reply, error)
	// summarise answers the requests that have no tools.
	summarise func(Request) (Reply, error)
	// requests records each request that reply was given.
	requests []Request
}

// scripted plays replies and errors in order, and the last for ever.
func scripted(t *testing.T, turns ...any) *fake {
	return &fake{t: t, reply: func(n int, _ Request) (Reply, error) {
		turn := turns[min(n, len(turns))-1]
		if err, ok := turn.(error); ok {
			return Reply{}, err
		}
		return turn.(Reply), nil
	}}
}

func (f *fake) Name() string { return "fake" }

func (f *fake) Generate(_ context.Context, r Request) (Reply, error) {
	if fault := malformed(r.Messages); fault != "" {
		f.t.Errorf("after %d requests: %s", len(f.requests), fault)
	}
	if strings.HasPrefix(r.System, summaryInstructions[:30]) {
		if f.summarise == nil {
			return Reply{Text: "A summary."}, nil
		}
		return f.summarise(r)
	}
	f.requests = append(f.requests, r)
	return f.reply(len(f.requests), r)
}

// last returns the last message of the nth request.
func (f *fake) last(n int) Message { return f.requests[n-1].Messages[len(f.requests[n-1].Messages)-1] }

func malformed(messages []Message) string {
	if len(messages)%2 == 0 {
		return "the request does not end with the user's message"
	}
	var asked []string
	for i, m := range messages {
		var answered []string
		for _, output := range m.Outputs {
			answered = append(answered, output.CallID)
		}
		switch {
		case m.Role != []Role{User, Assistant}[i%2]:
			return "the roles do not alternate"
		case m.Text == "" && len(m.Calls)+len(m.Outputs) == 0:
			return "a message is empty"
		case fmt.Sprint(asked) != fmt.Sprint(answered):
			return fmt.Sprint("the calls ", asked, " got the outputs ", answered)
		}
		asked = nil
		for _, call := range m.Calls {
			if call.ID == "" || !isObject(call.Args) {
				return fmt.Sprint("the call is unfit: ", call)
			}
			asked = append(asked, call.ID)
		}
	}
	return ""
}

// all returns every text in a request's messages.
func all(r Request) string {
	var b strings.Builder
	for _, m := range r.Messages {
		for _, output := range m.Outputs {
			b.WriteString(output.Text)
		}
		b.WriteString(m.Text)
		for _, call := range m.Calls {
			b.WriteString(call.Args)
		}
	}
	return b.String()
}

var usual = meter.Usage{InputTokens: 100, OutputTokens: 10}

func say(text string) Reply { return Reply{Text: text, Usage: usual} }

func use(tool, args string) Reply {
	return Reply{Calls: []Call{{Tool: tool, Args: args}}, Usage: usual}
}

type echoArgs struct {
	Text  string `json:"text" jsonschema:"What to say."`
	Times int    `json:"times,omitempty"`
}

var echo = NewTool("echo", "Repeats.", func(_ context.Context, a echoArgs) (string, error) {
	return strings.Repeat(a.Text, max(a.Times, 1)), nil
})

// passAt passes the nth iteration. Zero passes none.
func passAt(n int) func(context.Context, Iteration) (Verdict, error) {
	return func(_ context.Context, it Iteration) (Verdict, error) {
		return Verdict{Passed: it.Number == n, Reason: fmt.Sprintf("check %d.", it.Number)}, nil
	}
}

func mustRun(t *testing.T, a Agent) Result {
	t.Helper()
	result, err := a.Run(t.Context(), "The task.")
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func expectIn(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in %q", want, clip(text, 500))
		}
	}
}
