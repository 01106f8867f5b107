package agents_test

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/agenttest"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestClaudeWithATaskInTheBackground(t *testing.T) {
	const (
		detach = `{"type":"assistant","message":{"content":[{"type":"tool_use","input":{"command":"serve","run_in_background":true}}]}}` + "\n"
		live   = `{"type":"system","subtype":"background_tasks_changed","tasks":[{"description":"serve"}]}` + "\n"
		none   = `{"type":"system","subtype":"background_tasks_changed","tasks":[]}` + "\n"
		result = `{"type":"result"}` + "\n"
	)
	for name, c := range map[string]struct {
		stdout, signal string
		stopped        time.Duration
		fails          bool
	}{
		"a command that never ends is half-done work": {live + result, "", time.Hour, true},
		"so is one that no turn takes up":             {live + result + none, "", headless.Patience, true},
		"the next turn's result is final":             {live + result + none + result, "", headless.Linger, false},
		"an idle server is left to the evidence":      {detach + live + result, "", time.Hour, false},
		"an agent that has signalled waits for none":  {live + result, "{}", headless.Linger, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			a, start := agenttest.NewAttempt(t, prints(c.stdout, "", stillWaiting)), time.Now()
			a.Env["RALPH_RESULT_FILE"] = filepath.Join(a.Scratch, "result.json")
			testkit.Write(t, a.Env["RALPH_RESULT_FILE"], c.signal)
			if got := a.Run(t, adapters["claude"]).Failure; (got != nil) != c.fails || time.Since(start) != c.stopped {
				t.Errorf("%s: got %+v after %v", name, got, time.Since(start))
			}
		})
	}
}

func TestThePiecesOfAReplyAreNotLogged(t *testing.T) {
	const kept = "{}\n" + `{"type":"result"}` + "\nend"
	a := agenttest.NewAttempt(t, func(_ context.Context, p agents.Process) agents.Exit {
		for _, c := range []byte(`{"type":"stream_event","event":{}}` + "\n" + kept) {
			_, _ = p.Stdout.Write([]byte{c})
		}
		return agenttest.Exited(0)
	})
	var log strings.Builder
	a.Log = &log
	if failure := a.Run(t, adapters["claude"]).Failure; failure != nil || log.String() != kept {
		t.Errorf("got %+v, and the log %q", failure, log.String())
	}
}

func TestSubscriptionsAreMarked(t *testing.T) {
	const (
		keyless  = `{"type":"system","subtype":"init","apiKeySource":"none"}` + "\n"
		limits   = `{"type":"rate_limit_event","rate_limit_info":{"isUsingOverage":false}}` + "\n"
		claude   = `{"type":"result","usage":{"input_tokens":9}}`
		gemini   = `{"type":"result","status":"success","stats":{"input_tokens":9}}`
		opencode = `{"type":"step_finish","sessionID":"s","part":{"reason":"stop","tokens":{"input":9}}}`
		logins   = ".local/share/opencode/auth.json"
	)
	for i, c := range []struct {
		cli, stdout, file, content string
		want                       bool
	}{
		{cli: "claude", stdout: keyless + limits + claude, want: true},
		{cli: "claude", stdout: keyless + claude},
		{cli: "claude", stdout: limits + claude},
		{cli: "claude", stdout: keyless + strings.Replace(limits, "false", "true", 1) + claude},
		{"gemini", gemini, ".gemini/settings.json", `{"security": {"auth": {"selectedType": "oauth-personal"}}}`, true},
		{"gemini", gemini, ".gemini/settings.json", `{"security": {"auth": {"selectedType": "vertex-ai"}}}`, false},
		{"opencode", opencode, logins, `{"p": {"type": "oauth"}}`, true},
		{"opencode", opencode, logins, `{"p": {"type": "api"}, "q": {"type": "oauth"}}`, false},
	} {
		a := agenttest.NewAttempt(t, func(ctx context.Context, p agents.Process) agents.Exit {
			_, _ = p.Stderr.Write([]byte("timestamp=0 message=stream providerID=p modelID=m\n"))
			return prints(c.stdout, "", 0)(ctx, p)
		})
		if c.file != "" {
			testkit.Write(t, filepath.Join(a.Env["HOME"], c.file), c.content)
		}
		a.Run(t, adapters[c.cli])
		if used := a.Of(agents.Usage); len(used) == 0 || used[len(used)-1].Subscription != c.want {
			t.Errorf("%d, %s: got %+v, want a subscription: %v", i, c.cli, used, c.want)
		}
	}
}
