package step

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/agenttest"
	"github.com/ralphfactory/ralph-factory/agents/loop/anthropic"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
	"github.com/ralphfactory/ralph-factory/internal/worker/mcpserver/serve"
	"github.com/ralphfactory/ralph-factory/meter"
)

type (
	turn = mockmodel.Turn
	args = map[string]any
)

// completionTools stands for the factory's MCP server, which the launcher runs in this process.
var completionTools = agents.Server{Name: "ralph", Program: "in-process"}

type fixture struct {
	*agenttest.Attempt
	agent Agent
	mock  *mockmodel.Server
	log   strings.Builder
}

func newFixture(t *testing.T, turns ...turn) *fixture {
	t.Helper()
	f := &fixture{mock: mockmodel.Start(t, turns...)}
	f.agent = Agent{Model: "claude-sonnet-4-5", BaseURL: f.mock.URL, Open: anthropic.New}
	env, peers := testkit.Env(t), &proc.Peers{}
	f.Attempt = agenttest.NewAttempt(t, func(ctx context.Context, p agents.Process) agents.Exit {
		if p.Program == completionTools.Program {
			_ = serve.Tools(ctx, &mcp.IOTransport{Reader: p.Stdin.(io.ReadCloser), Writer: unclosed{p.Stdout}}, f.Scratch, "1")
			return agenttest.Exited(0)
		}
		c := proc.Command{Owner: proc.NewOwner(f.Dir), Peers: peers, Dir: f.Dir, Env: env, Script: p.Script, Stdin: p.Stdin, Stdout: p.Stdout, Stderr: p.Stderr}
		if p.Program != "" {
			c.Script, c.Args = `exec "$@"`, append([]string{p.Program}, p.Args...)
		}
		exit, err := proc.Run(ctx, c)
		if err != nil {
			t.Error(err)
		}
		return agents.Exit{Code: exit.Code, Status: exit.String(), Stopped: exit.Stopped}
	})
	f.Log, f.Servers, f.Env["ANTHROPIC_API_KEY"] = &f.log, []agents.Server{completionTools}, "the-tasks-key"
	return f
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

func (f *fixture) results() (texts []string) {
	for _, e := range f.Of(agents.ToolResult) {
		texts = append(texts, fmt.Sprint(e.Failed, " ", e.Text))
	}
	return texts
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprintf("%+v", got) != fmt.Sprintf("%+v", want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestAStepGoesOnUntilItsEvidenceHolds(t *testing.T) {
	f := newFixture(t,
		turn{Thinking: "Easy.", Shell: "false; echo helo > out.txt; exit 3"}, turn{Text: "Done."},
		turn{Tool: "edit", Args: args{"path": "out.txt", "old": "helo", "new": "hello"}},
		turn{Tool: "declare_complete", Args: args{"summary": "Spelt it."}}, turn{Text: "Mended."},
	)
	f.System = "House rules."
	f.Verify = func(context.Context) string {
		if got := testkit.Read(filepath.Join(f.Dir, "out.txt")); got != "hello\n" {
			return "verify failed\nfound " + got
		}
		return ""
	}
	expect(t, "outcome", f.Run(t, f.agent), agents.Outcome{Message: "Mended."})

	requests := f.mock.Received()
	expect(t, "key, system prompt, feedback", []any{requests[0].Header.Get("Authorization"), requests[0].Contains("House rules."), requests[2].Contains("found helo")}, "[Bearer the-tasks-key true true]")
	expect(t, "tools", requests[0].Tools, "[read list search write edit shell declare_blocked declare_complete submit_chunks]")
	expect(t, "the summary was recorded", strings.Contains(testkit.Read(filepath.Join(f.Scratch, "result.json")), "Spelt it."), true)
	expect(t, "thinking, texts and calls", []int{len(f.Of(agents.Thinking)), len(f.Of(agents.Text)), len(f.Of(agents.ToolCall))}, "[1 2 3]")
	usage, model := f.Usage()
	expect(t, "usage of "+model, usage, meter.Usage{InputTokens: 5000, OutputTokens: 250, CacheReadTokens: 3000})
	expect(t, "log", strings.ReplaceAll(f.log.String(), "(the model is replying)\n", ""), `== iteration 1
~ Easy.
> shell {"command":"false; echo helo \u003e out.txt; exit 3"}
  Error: exit status 3
Done.
== not done: verify failed
== iteration 2
> edit {"new":"hello","old":"helo","path":"out.txt"}
  edited out.txt at line 1
> declare_complete {"summary":"Spelt it."}
  `+strings.TrimPrefix(f.results()[2], "false ")+`
Mended.
`)
}

func TestTheLoopEndsWhenGoingOnIsOfNoUse(t *testing.T) {
	done := turn{Text: "Done."}
	for _, c := range []struct {
		name     string
		turns    []turn
		maxTurns int
		want     string
	}{
		{"only talk", []turn{done}, 0, "<nil> after 2"},
		{"work to no effect", slices.Repeat([]turn{{Tool: "list"}, done}, 20), 0, "<nil> after 20"},
		{"a question", []turn{{Tool: "declare_blocked", Args: args{"question": "Which?"}}, done, {Tool: "list"}}, 0, "<nil> after 2"},
		{"a split", []turn{{Tool: "submit_chunks", Args: args{"chunks": []string{"a", "b"}}}, done, {Tool: "list"}}, 0, "<nil> after 2"},
		{"out of turns", []turn{{Tool: "list"}}, 3, "tool_loop after 3"},
		{"finished on the last turn", []turn{{Tool: "list"}, done}, 2, "<nil> after 2"},
		{"refused", []turn{{Fault: mockmodel.Unauthorized}}, 0, "auth after 1"},
	} {
		f := newFixture(t, c.turns...)
		f.MaxTurns, f.Verify = c.maxTurns, func(context.Context) string { return "out.txt is missing" }
		var failure any
		if outcome := f.Run(t, f.agent); outcome.Failure != nil {
			failure = outcome.Failure.Type
		}
		expect(t, c.name, fmt.Sprintf("%v after %d", failure, len(f.mock.Requests())), c.want)
	}
}

func TestALongRateLimitIsLeftToTheLadder(t *testing.T) {
	f := newFixture(t, turn{Fault: mockmodel.RateLimit, RetryAfter: time.Hour})
	failure := f.Run(t, f.agent).Failure
	expect(t, "type and reset", []any{failure.Type, time.Until(failure.Reset).Round(10 * time.Minute)}, "[rate_limit 1h0m0s]")
}

func TestPermissionsBoundTheTools(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "file")
	write := func(path string) turn { return turn{Tool: "write", Args: args{"path": path, "content": "x"}} }
	for permissions, want := range map[agents.Permissions]string{
		agents.ReadOnly: "[list declare_complete]",
		agents.Edit:     "[list src/a shell declare_complete]",
		agents.Full:     "[list src/a outside shell declare_complete]",
	} {
		f := newFixture(t, turn{Tool: "list"}, write("src/a"), write("docs/a"), write(outside), turn{Shell: "true"},
			turn{Tool: "declare_complete", Args: args{"summary": "."}}, turn{Text: "Done."})
		f.Permissions, f.Writable = permissions, []string{"src"}
		f.Run(t, f.agent)
		var allowed []string
		for i, name := range strings.Fields("list src/a docs/a outside shell declare_complete") {
			if !f.Of(agents.ToolResult)[i].Failed {
				allowed = append(allowed, name)
			}
		}
		expect(t, string(permissions), allowed, want)
	}
}

func TestAttachmentsAreSentOrCanBeRead(t *testing.T) {
	scratch := t.TempDir()
	image, notes := filepath.Join(scratch, "a.png"), filepath.Join(scratch, "notes.txt")
	testkit.Write(t, image, "picture")
	testkit.Write(t, notes, "the notes")
	f := newFixture(t, turn{Tool: "read", Args: args{"path": notes}}, turn{Text: "Seen."})
	f.Scratch, f.Attachments = scratch, []agents.Attachment{agents.Attachment(image)}
	f.Run(t, f.agent)
	expect(t, "the image was sent", f.mock.Received()[0].Contains("cGljdHVyZQ=="), true)
	expect(t, "results", f.results(), "[false the notes]")
}

func TestTheShellBoundsOutputAndTime(t *testing.T) {
	f := newFixture(t, turn{Shell: "echo first; yes | head -c 3000000; echo last >&2"},
		turn{Tool: "shell", Args: args{"command": "sleep 300", "timeout_seconds": 1}}, turn{Text: "Done."})
	f.Run(t, f.agent)
	long := f.results()[0]
	if !strings.HasPrefix(long, "false first\n") || !strings.HasSuffix(long, "last") || !strings.Contains(long, "2970011 bytes left out") || len(long) > 31_000 {
		t.Errorf("%d bytes: %.100s", len(long), long)
	}
	expect(t, "the slow one", f.results()[1], "true Error: the command was stopped; its time limit was 1 second")
}

func TestAStoppedStepOutlastsItsProcesses(t *testing.T) {
	f := newFixture(t, turn{Text: "Waiting.", Shell: "echo $$ > pid; exec sleep 300"})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	outcomes := make(chan agents.Outcome)
	go func() {
		outcome, _ := f.agent.Run(ctx, f.Task)
		outcomes <- outcome
	}()
	pid := testkit.AwaitPID(t, filepath.Join(f.Dir, "pid"))
	cancel()
	outcome := <-outcomes
	expect(t, "alive, message, failed", []any{testkit.Alive(pid), outcome.Message, outcome.Failure != nil}, "[false Waiting. true]")
}

// fragileServer is an MCP server whose one tool answers once, and dies the second time.
const fragileServer = `
while read -r line; do
	id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
	case $line in
	*'"initialize"'*) answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}' ;;
	*tools/list*) answer='"result":{"tools":[{"name":"find","inputSchema":{"type":"object"}}]}' ;;
	*tools/call*) [ -z "$called" ] || { echo "out of memory" >&2; exit 7; }; called=1; answer='"result":{"content":[{"type":"text","text":"found"}]}' ;;
	*) answer='"error":{"code":-32601,"message":"no such method"}' ;;
	esac
	[ -z "$id" ] || echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$answer}"
done`

func TestAUsersServerGivesToolsAndItsDeathIsExplained(t *testing.T) {
	f := newFixture(t, turn{Tool: "docs_find"}, turn{Shell: "echo between"}, turn{Tool: "docs_find"}, turn{Text: "Done."})
	f.agent.Servers = []agents.Server{{Name: "docs", Program: "sh", Args: []string{"-c", fragileServer}}}
	f.Run(t, f.agent)
	expect(t, "results", f.results(), []string{"false found", "false between\n", "true Error: the server has ended (exit status 7): out of memory"})
}

func TestWhatCannotStartSaysWhy(t *testing.T) {
	f := newFixture(t, turn{Text: "Done."})
	f.agent.Servers = []agents.Server{{Name: "docs", Program: "sh", Args: []string{"-c", "echo no token >&2; exit 2"}}}
	_, err := f.agent.Run(t.Context(), f.Task)
	expect(t, "error", err, "the MCP server docs: the server has ended (exit status 2): no token")

	f.agent.Servers, f.Prompt = nil, strings.Repeat("long ", 100_000)
	expect(t, "a prompt that does not fit", f.Run(t, f.agent).Failure.Type, escalation.ContextOverflow)
	expect(t, "requests", len(f.mock.Received()), 0)
}

func TestToolNamesAreMadeFitAndKeptApart(t *testing.T) {
	long := strings.Repeat("x", 70)
	seen := map[string]bool{}
	for _, name := range []string{"a_b", "a.b", "a/b", long + "1", long + "2"} {
		fit := fitName(name)
		if seen[fit] || len(fit) > maxToolName || unfitInName.MatchString(fit) {
			t.Errorf("%s became %s", name, fit)
		}
		seen[fit] = true
	}
}

func TestTheLogCutsNoSecretInHalf(t *testing.T) {
	start := strings.Repeat("x", maxLogged-10) + " "
	expect(t, "abridged", abridge(start+"KEY=sk-0123456789"), start+"…")
}
