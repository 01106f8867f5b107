package serve_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/worker/mcpserver"
	"github.com/ralphfactory/ralph-factory/internal/worker/mcpserver/serve"
)

// TestMain lets the test binary stand in for the server's process.
func TestMain(m *testing.M) {
	if dir := os.Getenv("SERVE_DIR"); dir != "" {
		_ = serve.Tools(context.Background(), &mcp.StdioTransport{}, dir, "test")
		return
	}
	os.Exit(m.Run())
}

// attempt is a client that is connected through the relay.
type attempt struct {
	*mcp.ClientSession
	t   *testing.T
	dir string
	// servers gives each server as it starts, calls each tool call once a
	// server has been sent it, and ended the relay's result.
	servers chan *os.Process
	calls   chan struct{}
	ended   chan error
}

func connect(t *testing.T, protocol string) *attempt {
	a := &attempt{t: t, dir: t.TempDir(), servers: make(chan *os.Process, 100), calls: make(chan struct{}, 100), ended: make(chan error, 1)}
	ours, theirs := mcp.NewInMemoryTransports()
	go func() { a.ended <- serve.Relay(t.Context(), theirs, a.dir, func() mcp.Transport { return child{a} }) }()
	var err error
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	if a.ClientSession, err = client.Connect(t.Context(), ours, &mcp.ClientSessionOptions{ProtocolVersion: protocol}); err != nil {
		t.Fatal(err)
	}
	return a
}

type child struct{ *attempt }

func (c child) Connect(ctx context.Context) (mcp.Connection, error) {
	cmd := exec.CommandContext(ctx, os.Args[0])
	cmd.Env = []string{"SERVE_DIR=" + c.dir, "GORACE=atexit_sleep_ms=0"}
	conn, err := (&mcp.CommandTransport{Command: cmd}).Connect(ctx)
	c.servers <- cmd.Process
	return watched{conn, c.calls}, err
}

type watched struct {
	mcp.Connection
	calls chan<- struct{}
}

func (w watched) Write(ctx context.Context, message jsonrpc.Message) error {
	err := w.Connection.Write(ctx, message)
	if request, ok := message.(*jsonrpc.Request); ok && request.Method == "tools/call" {
		w.calls <- struct{}{}
	}
	return err
}

type args = map[string]any

// call returns the tool's error, or "".
func (a *attempt) call(tool string, arguments args) string {
	result, err := a.CallTool(a.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		a.t.Errorf("%s: %v", tool, err)
		return err.Error()
	}
	if !result.IsError {
		return ""
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func (a *attempt) wantResult(want string) {
	a.t.Helper()
	if diff := cmp.Diff(want+"\n", testkit.Read(filepath.Join(a.dir, "result.json"))); diff != "" {
		a.t.Errorf("result file (-want +got):\n%s", diff)
	}
}

func TestLastCallWins(t *testing.T) {
	a := connect(t, "")
	for _, c := range []struct {
		tool string
		args args
		want string
	}{
		{"declare_complete", args{"summary": "a <b>"}, `{"status":"complete","summary":"a <b>"}`},
		{"declare_blocked", args{"question": "Which?"}, `{"status":"blocked","error":"Which?"}`},
		{"submit_chunks", args{"chunks": []string{"a", "b"}}, `{"status":"complete","chunks":["a","b"]}`},
		{"declare_complete", args{"summary": "s", "verdict": "FAIL\n", "findings": "f", "status": "x"}, `{"status":"complete","summary":"s","verdict":"FAIL","findings":"f"}`},
	} {
		if refusal := a.call(c.tool, c.args); refusal != "" {
			t.Errorf("%s was refused: %s", c.tool, refusal)
		}
		a.wantResult(c.want)
	}
	if entries, _ := os.ReadDir(a.dir); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestRefusalsReachTheModelAndChangeNothing(t *testing.T) {
	a := connect(t, "")
	a.call("declare_complete", args{"summary": "kept"})
	for _, c := range []struct {
		tool string
		args args
		want string
	}{
		{"submit_chunks", args{"chunks": []string{"a"}}, "between 2 and 8 chunks, not 1"},
		{"submit_chunks", args{"chunks": slices.Repeat([]string{"a"}, 9)}, "not 9"},
		{"submit_chunks", args{"chunks": []string{"a", " \n"}}, "chunk 2 is empty"},
		{"submit_chunks", args{"chunks": "a, b"}, "array"},
		{"declare_blocked", args{"question": " "}, "empty"},
		{"declare_complete", args{}, "summary"},
		{"declare_complete", args{"summary": ""}, "say what you did"},
		{"declare_complete", args{"summary": strings.Repeat("x", 1<<20)}, "less text"},
	} {
		if got := a.call(c.tool, c.args); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q in it", c.tool, got, c.want)
		}
		a.wantResult(`{"status":"complete","summary":"kept"}`)
	}
}

func TestAnEndedAttemptsFolderIsNotMadeAgain(t *testing.T) {
	a := connect(t, "")
	if err := os.Remove(a.dir); err != nil {
		t.Fatal(err)
	}
	if got := a.call("declare_complete", args{"summary": "late"}); !strings.Contains(got, "the attempt is over") {
		t.Errorf("got %q", got)
	}
}

func TestToolsSuitReadOnlyAgents(t *testing.T) {
	list, err := connect(t, "").ListTools(t.Context(), nil)
	if err != nil || len(list.Tools) != 3 {
		t.Fatalf("got %v, %v", list, err)
	}
	for _, tool := range list.Tools {
		if !tool.Annotations.ReadOnlyHint {
			t.Errorf("%s is not marked read-only", tool.Name)
		}
	}
}

func TestKilledServerIsReplaced(t *testing.T) {
	// The older protocol has a handshake to replay, and the newer has none.
	for _, protocol := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(protocol, func(t *testing.T) {
			a := connect(t, protocol)
			_ = (<-a.servers).Kill()
			server := <-a.servers
			a.call("declare_complete", args{"summary": "between"})
			<-a.calls
			a.wantResult(`{"status":"complete","summary":"between"}`)

			_ = server.Signal(syscall.SIGSTOP)
			testkit.Await(t, "the server to stop", func() bool { return strings.HasPrefix(testkit.State(server.Pid), "T") })
			go func() {
				<-a.calls
				_ = server.Kill()
			}()
			a.call("declare_complete", args{"summary": "during"})
			a.wantResult(`{"status":"complete","summary":"during"}`)

			_ = a.Close()
			if err := <-a.ended; err != nil || mcpserver.Restarts(a.dir) != 2 {
				t.Errorf("ended with %v after %d restarts, want 2", err, mcpserver.Restarts(a.dir))
			}
			if last := <-a.servers; testkit.Alive(last.Pid) {
				t.Error("the server outlived the relay")
			}
		})
	}
}

func TestRestartsAreBounded(t *testing.T) {
	a := connect(t, "")
	for range mcpserver.MaxRestarts + 1 {
		_ = (<-a.servers).Kill()
	}
	if err := <-a.ended; !strings.Contains(fmt.Sprint(err), "gave up after 5 restarts") {
		t.Errorf("ended with %v", err)
	}
	if n := mcpserver.Restarts(a.dir); n != mcpserver.MaxRestarts || len(a.servers) > 0 {
		t.Errorf("counted %d restarts, and %d more servers were started", n, len(a.servers))
	}
	if _, err := a.ListTools(t.Context(), nil); err == nil {
		t.Error("the client was not hung up on")
	}
}
