package models

import (
	"context"
	"encoding/base64"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
	"github.com/ralphfactory/ralph-factory/meter"
)

type turn = mockmodel.Turn

// dialect is a provider, with what it speaks and what its base URL ends in.
type dialect struct {
	provider string
	protocol mockmodel.Protocol
	path     string
}

var dialects = []dialect{
	{"anthropic", mockmodel.Anthropic, ""},
	{"openai-responses", mockmodel.Responses, "/v1"},
	{"openai", mockmodel.Chat, "/v1"},
	{"google", mockmodel.Gemini, ""},
}

func eachDialect(t *testing.T, test func(*testing.T, dialect)) {
	for _, d := range dialects {
		t.Run(d.provider, func(t *testing.T) { test(t, d) })
	}
}

func noVariables(string) string { return "" }

type echoArgs struct {
	Text string `json:"text"`
}

// at returns an agent with the tool "echo", whose model is at an address.
func (d dialect) at(t *testing.T, url string) loop.Agent {
	t.Helper()
	model, err := Open(loop.Endpoint{Model: d.provider + "/m", BaseURL: url + d.path, APIKey: "dummy", Getenv: noVariables})
	if err != nil {
		t.Fatal(err)
	}
	echo := loop.NewTool("echo", "Repeats.", func(_ context.Context, a echoArgs) (string, error) { return "echo: " + a.Text, nil })
	return loop.Agent{Model: model, Instructions: "Be brief.", Tools: []loop.Tool{echo}, Retry: loop.Retry{Backoff: time.Microsecond}}
}

// agent is at for a mock, all of whose requests must turn out to be well formed.
func (d dialect) agent(t *testing.T, mock *mockmodel.Server) loop.Agent {
	t.Helper()
	t.Cleanup(func() {
		for i, r := range mock.Received() {
			if err := r.Check(); err != nil || r.Protocol != d.protocol {
				t.Fatalf("request %d, in %s: %v\n%s", i+1, r.Protocol, err, r.Body)
			}
		}
	})
	return d.at(t, mock.URL)
}

func verified(t *testing.T, agent loop.Agent, files ...loop.File) loop.Result {
	t.Helper()
	result, err := agent.Run(t.Context(), "The task.", files...)
	if err != nil || result.Stop != loop.Verified {
		t.Fatalf("%s: %v", result.Stop, err)
	}
	return result
}

func expectIn(t *testing.T, r mockmodel.Request, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !r.Contains(want) {
			t.Errorf("no %q in %s", want, r.Body)
		}
	}
}

func TestAFailingTestIsFixedOverTwoIterations(t *testing.T) {
	const complaint = "add 2 3 gave 6, want 5"
	edit := func(from, to string) turn {
		return turn{Tool: "edit", Args: map[string]any{"path": "add.sh", "old": from, "new": to}}
	}
	eachDialect(t, func(t *testing.T, d dialect) {
		repo, env := t.TempDir(), testkit.Env(t)
		sh := func(ctx context.Context, script string) ([]byte, error) {
			cmd := exec.CommandContext(ctx, "/bin/sh", "-c", script)
			cmd.Dir, cmd.Env = repo, env
			return cmd.CombinedOutput()
		}
		testkit.Write(t, filepath.Join(repo, "add.sh"), "add() { echo $(($1 - $2)); }\n")
		testkit.Write(t, filepath.Join(repo, "test.sh"), `. ./add.sh; [ "$(add 2 3)" = 5 ] || { echo "add 2 3 gave $(add 2 3), want 5"; exit 1; }`)
		if out, err := sh(t.Context(), "git init -q && git add . && ! sh test.sh"); err != nil {
			t.Fatalf("%v: %s", err, out)
		}

		// The right edit comes only to a request that contains the test's output.
		mock := mockmodel.StartFunc(t, func(r mockmodel.Request) turn {
			switch {
			case r.N == 1:
				return edit(" - ", " * ")
			case r.N == 3 && r.Contains(complaint):
				return edit(" * ", " + ")
			default:
				return turn{Text: "Done."}
			}
		})
		agent := d.agent(t, mock)
		agent.Workspace = &loop.Workspace{Dir: repo}
		agent.Verify = func(ctx context.Context, _ loop.Iteration) (loop.Verdict, error) {
			out, err := sh(ctx, "sh test.sh")
			return loop.Verdict{Passed: err == nil, Reason: string(out)}, nil
		}
		result := verified(t, agent)

		want := meter.Usage{InputTokens: 4 * mockmodel.InputTokens, CacheReadTokens: 4 * mockmodel.CachedTokens, OutputTokens: 4 * mockmodel.OutputTokens}
		if len(result.Iterations) != 2 || result.Text != "Done." || result.Usage != want {
			t.Errorf("%+v", result)
		}
		expectIn(t, mock.Received()[0], "The task.", "Be brief.", "Replace every occurrence.")
	})
}

func TestTwoHundredIterationsStayWithinTheContextLimit(t *testing.T) {
	const iterations, limit = 200, 6000
	eachDialect(t, func(t *testing.T, d dialect) {
		t.Parallel()
		mock := mockmodel.StartFunc(t, func(r mockmodel.Request) turn {
			// Now and then a reply is larger than the whole limit.
			words := strings.Repeat(fmt.Sprint("word", r.N, " "), []int{20, 150, 60, 90, 5, 40, 120, 10, 70, 30, 3000}[r.N%11])
			if r.N%2 == 0 {
				return turn{Thinking: "Is that all?", Text: "Done."}
			}
			return turn{Thinking: "Two calls.", Shell: "true", Tool: "echo", Args: map[string]any{"text": words}}
		})
		agent := d.agent(t, mock)
		agent.Context.MaxTokens, agent.Limits.Iterations = limit, iterations
		agent.Verify = func(_ context.Context, it loop.Iteration) (loop.Verdict, error) {
			return loop.Verdict{Passed: it.Number == iterations, Reason: strings.Repeat("Not yet. ", it.Number)}, nil
		}
		verified(t, agent)

		requests := mock.Received()
		for i, r := range requests {
			// The whole body, with its JSON, at the usual four bytes to a token.
			if tokens := len(r.Body) / 4; tokens > limit {
				t.Fatalf("request %d has %d tokens", i+1, tokens)
			}
		}
		expectIn(t, requests[len(requests)-1], "The task.", mockmodel.Summary)
	})
}

func TestMistakesWithToolsGoBackToTheModel(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		mock := mockmodel.Start(t, turn{Thinking: "Hmm.", Tool: "echo", RawArgs: `{"text": "unend`}, turn{Tool: "teleport"}, turn{Tool: "panics"}, turn{Text: "Sorry."})
		agent := d.agent(t, mock)
		agent.Tools = append(agent.Tools, loop.NewTool("panics", "", func(context.Context, struct{}) (string, error) { panic("out of cheese") }))
		verified(t, agent)
		for i, want := range []string{"a JSON object", `no tool "teleport"`, "panicked: out of cheese"} {
			expectIn(t, mock.Received()[i+1], want)
		}
	})
}

func TestAStreamCutInTheMiddleIsRetried(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		spoilt := func(fault mockmodel.Fault) turn {
			return turn{Text: "Half.", Tool: "echo", Args: map[string]any{"text": "half"}, Fault: fault}
		}
		mock := mockmodel.Start(t, spoilt(mockmodel.Cut), spoilt(mockmodel.EndEarly), turn{Text: "Whole."})
		result, requests := verified(t, d.agent(t, mock)), mock.Requests()
		if result.Text != "Whole." || result.Iterations[0].ToolCalls != 0 || len(requests) != 3 || requests[2] != requests[0] {
			t.Errorf("%+v after %q", result, requests)
		}
	})
}

func TestCancellingAHungCallReturnsTheWorkSoFar(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		mock := mockmodel.StartFunc(t, func(r mockmodel.Request) turn {
			if r.N == 1 {
				return turn{Text: "So far.", Tool: "echo", Args: map[string]any{"text": "hi"}}
			}
			cancel()
			return turn{Fault: mockmodel.Hang} // It lasts as long as the test.
		})
		result, err := d.agent(t, mock).Run(ctx, "The task.")
		if err != nil || result.Stop != loop.Cancelled || result.Text != "So far." || result.Usage.InputTokens != mockmodel.InputTokens {
			t.Errorf("%+v, %v", result, err)
		}
	})
}

func TestThinkingIsStreamedAndSentBack(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		mock := mockmodel.Start(t, turn{Thinking: "Let me see.", Text: "Calling. ", Tool: "echo", Args: map[string]any{"text": "hi"}}, turn{Text: "Done."})
		texts := map[loop.EventKind]string{}
		for event, err := range d.agent(t, mock).Stream(t.Context(), "The task.") {
			if err != nil {
				t.Fatal(err)
			}
			texts[event.Kind] += event.Text
		}
		if texts[loop.Thought] != "Let me see." || texts[loop.Delta] != "Calling. Done." || texts[loop.Said] != texts[loop.Delta] {
			t.Errorf("%q", texts)
		}
		second := mock.Received()[1]
		expectIn(t, second, "Let me see.", "Calling. ", "echo: hi")
		if d.protocol != mockmodel.Chat {
			expectIn(t, second, mockmodel.Signature)
		}
	})
}

func TestAnthropicIsAskedToCacheAndGetsNoThinkingFromBeforeASummary(t *testing.T) {
	call := func(text string) turn {
		return turn{Thinking: "Hmm.", Tool: "echo", Args: map[string]any{"text": text}}
	}
	mock := mockmodel.Start(t, call(strings.Repeat("long ", 2000)), call("kept"), turn{Fault: mockmodel.ContextOverflow}, turn{Text: "Done."})
	verified(t, dialects[0].agent(t, mock))
	var got []string
	for _, r := range mock.Received() {
		got = append(got, fmt.Sprint(strings.Count(r.Body, "cache_control"), strings.Count(r.Body, mockmodel.Signature), strings.Count(r.Body, `"tool_use"`)))
	}
	if want := "2 0 0, 3 1 1, 3 2 2, 0 0 0, 3 0 1"; strings.Join(got, ", ") != want {
		t.Errorf("marks, signatures and calls: got %q, want %s", got, want)
	}
}

func TestImagesAndPDFsGoWithThePrompt(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		mock := mockmodel.Start(t, turn{Text: "Seen."})
		files := []loop.File{{Name: "a.png", MIMEType: "image/png", Data: []byte("picture")}, {Name: "b.pdf", MIMEType: "application/pdf", Data: []byte("pages")}}
		verified(t, d.agent(t, mock), files...)
		for _, file := range files {
			expectIn(t, mock.Received()[0], "The task.", file.MIMEType, base64.StdEncoding.EncodeToString(file.Data))
		}
	})
}
