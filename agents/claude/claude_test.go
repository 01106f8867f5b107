package claude

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// replay plays a run of the real CLI, recorded against a mock model.
type replay struct {
	stdout, stderr string
	code           int
	// lingers keeps the process until it is stopped.
	lingers bool
}

func recording(name string) replay {
	read := func(ext string) string { return testkit.Read("testdata/" + name + ext) }
	code, _ := strconv.Atoi(strings.TrimSpace(read(".exit")))
	return replay{stdout: read(".stdout"), stderr: read(".stderr"), code: code}
}

func (r replay) Launch(ctx context.Context, p agents.Process) (agents.Exit, error) {
	_, _ = io.Copy(p.Stdout, struct{ io.Reader }{strings.NewReader(r.stdout)})
	_, _ = io.WriteString(p.Stderr, r.stderr)
	if r.lingers {
		<-ctx.Done()
		return agents.Exit{Code: 143, Status: "exit status 143", Stopped: true}, nil
	}
	return agents.Exit{Code: r.code, Status: fmt.Sprint("exit status ", r.code)}, nil
}

func (r replay) outcome(t *testing.T) agents.Outcome {
	t.Helper()
	outcome, err := Agent{}.Run(t.Context(), agents.Task{Launcher: r, Emit: func(agents.Event) {}})
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func TestRecordings(t *testing.T) {
	for name, want := range map[string]string{
		"success": "", "no_output": "", "rate_limit_recovered": "", "context_overflow_recovered": "",
		"auth":         "Invalid API key",
		"quota":        "Credit balance is too low",
		"max_turns":    "maximum number of turns",
		"root_refused": "cannot be used with root",
		"sigterm":      "without a result: exit status 143",
	} {
		switch failure := recording(name).outcome(t).Failure; {
		case failure == nil && want != "", failure != nil && (want == "" || !strings.Contains(failure.Message, want)):
			t.Errorf("%s: got %+v, want %q", name, failure, want)
		}
	}
}

func TestObstaclesAreNamed(t *testing.T) {
	for name, want := range map[string]string{"no_approval": "the tool Bash was denied", "mcp_broken": "sup failed to start"} {
		if got := recording(name).outcome(t).Obstacles; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestResultCountsWhenTheCLINeverExits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := recording("success")
		r.lingers = true
		if got := r.outcome(t); got.Failure != nil {
			t.Errorf("got %+v", got.Failure)
		}
	})
}

func TestGarbledAndHugeLinesAreSkipped(t *testing.T) {
	r := recording("success")
	r.stdout = "not json\n{\"type\":\"novel\"}\n" + strings.Repeat("x", 3*headless.MaxEvent) + "\n" + r.stdout
	if got := r.outcome(t); got.Failure != nil {
		t.Errorf("got %+v", got.Failure)
	}
}
