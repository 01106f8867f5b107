package agents_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/agenttest"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/worker/toolloop"
)

// stillWaiting is the exit status of a recording that never came to an end.
const stillWaiting = 124

// end ends a process. A process that is still waiting after an hour of the fake clock
// is stopped, as by the idle timeout.
func end(ctx context.Context, code int) agents.Exit {
	if code != stillWaiting {
		return agenttest.Exited(code)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	return agenttest.Stopped(ctx)
}

// replay plays recordings, one for each launch.
func replay(t *testing.T, cli string, names ...string) agenttest.Launcher {
	return func(ctx context.Context, p agents.Process) agents.Exit {
		if len(names) == 0 {
			t.Fatal("it was launched once too often")
		}
		archive, err := txtar.ParseFile(filepath.Join("testdata", cli, names[0]+".txtar"))
		if err != nil {
			t.Fatal(err)
		}
		names = names[1:]
		var code int
		for _, f := range archive.Files {
			switch f.Name {
			case "exit":
				code, _ = strconv.Atoi(strings.TrimSpace(string(f.Data)))
			case "stdout":
				_, _ = p.Stdout.Write(f.Data)
			case "stderr":
				_, _ = p.Stderr.Write(f.Data)
			}
		}
		return end(ctx, code)
	}
}

// recordedTypes gives each recording's failure, whichever CLI it is of unless one is named.
var recordedTypes = map[escalation.Type]string{
	"": `success mcp resume resume_unknown rate_limit_recovered context_overflow_recovered unknown_model
		no_output no_approval mcp_broken mcp_denied`,
	escalation.ContextOverflow: "context_overflow context_overflow_midrun context_overflow_nocompact context_overflow_sse",
	escalation.ToolLoop:        "loop max_turns",
	escalation.RateLimit:       "rate_limit rate_limit_long rate_limit_sse usage_limit gemini/quota",
	escalation.Auth:            "auth auth_bad_key quota",
	escalation.Unavailable:     "overloaded overloaded_529 server_error unreachable hang",
	escalation.Setup:           "root_refused untrusted mcp_required",
	escalation.Error:           "sigint sigterm sigkill",
	escalation.Timeout:         "opencode/rate_limit_long", // It was recorded without its logs, and printed nothing.
}

func recordedType(t *testing.T, cli, name string) escalation.Type {
	for _, key := range []string{cli + "/" + name, name} {
		for want, names := range recordedTypes {
			if slices.Contains(strings.Fields(names), key) {
				return want
			}
		}
	}
	t.Fatal("the recording has no expected type")
	return ""
}

// judge gives the failure's type as a worker would.
func judge(t *testing.T, cli, name string) escalation.Type {
	a := agenttest.NewAttempt(t, replay(t, cli, name, "success"))
	if strings.HasPrefix(name, "resume") {
		a.Conversation = &agents.Conversation{ID: "earlier"}
	}
	start := time.Now()
	failure := a.Run(t, adapters[cli]).Failure
	var loops toolloop.Detector
	switch {
	case slices.ContainsFunc(a.Events, func(e agents.Event) bool { return loops.Observe(e) != "" }):
		return escalation.ToolLoop
	case time.Since(start) >= time.Hour:
		return escalation.Timeout
	case failure == nil:
		return ""
	case failure.Type == escalation.Auth && !strings.Contains(failure.Message, "To log in"):
		t.Errorf("%q does not say how to log in", failure.Message)
	}
	return failure.Type
}

func TestEveryRecordingGetsItsType(t *testing.T) {
	for cli := range adapters {
		files, _ := os.ReadDir(filepath.Join("testdata", cli))
		for _, file := range files {
			name, ok := strings.CutSuffix(file.Name(), ".txtar")
			if !ok {
				continue
			}
			t.Run(cli+"/"+name, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					if got, want := judge(t, cli, name), recordedType(t, cli, name); got != want {
						t.Errorf("got %q, want %q", got, want)
					}
				})
			})
		}
	}
}
