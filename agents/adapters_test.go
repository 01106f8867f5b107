package agents_test

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/agenttest"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/meter"
)

var recorded = []string{"claude", "codex", "gemini", "opencode"}

// prints is a process that prints some lines.
func prints(stdout, stderr string, code int) agenttest.Launcher {
	return func(ctx context.Context, p agents.Process) agents.Exit {
		_, _ = io.WriteString(p.Stdout, stdout+"\n")
		_, _ = io.WriteString(p.Stderr, stderr+"\n")
		return end(ctx, code)
	}
}

func describe(u meter.Usage) string {
	usd, _ := u.Cost()
	return fmt.Sprintf("%d in, %d cached, %d out, $%.5f", u.InputTokens, u.CacheReadTokens, u.OutputTokens, usd)
}

func TestAResumedConversationIsChargedOnlyForWhatItAdds(t *testing.T) {
	for cli, usd := range map[string]float64{"claude": 0.00272, "codex": 0, "gemini": 0, "opencode": 0.00213} {
		var conversation *agents.Conversation
		for _, run := range []struct {
			name    string
			replies int64
		}{{"success", 2}, {"resume", 1}} {
			a := agenttest.NewAttempt(t, replay(t, cli, run.name))
			a.Conversation = conversation
			conversation = a.Run(t, adapters[cli]).Conversation
			n := run.replies
			want := meter.Usage{InputTokens: 1000 * n, CacheReadTokens: 600 * n, OutputTokens: 50 * n, CostUSD: new(usd * float64(n))}
			if got, _ := a.Usage(); describe(got) != describe(want) || conversation == nil {
				t.Errorf("%s/%s: got %s and %v, want %s", cli, run.name, describe(got), conversation, describe(want))
			}
		}
	}
}

func TestCumulativeReports(t *testing.T) {
	for cli, c := range map[string]struct {
		earlier      meter.Usage
		stdout, want string
	}{
		"antigravity": {
			meter.Usage{InputTokens: 1_000_000},
			`{"event":"result","result":{"status":"SUCCESS","usage":{"input_tokens":1000400,"cache_read_tokens":600}}}`,
			"1000 in, 600 cached, 0 out, $0.00000",
		},
		// A version that has no figures for each model.
		"claude": {
			meter.Usage{CostUSD: new(3.0)},
			`{"type":"result","total_cost_usd":3.5,"usage":{"input_tokens":1000}}`,
			"1000 in, 0 cached, 0 out, $0.50000",
		},
	} {
		a := agenttest.NewAttempt(t, prints(c.stdout, "", 0))
		a.Conversation = &agents.Conversation{ID: "s", Reported: c.earlier}
		a.Run(t, adapters[cli])
		if got, _ := a.Usage(); describe(got) != c.want {
			t.Errorf("%s: got %s, want %s", cli, describe(got), c.want)
		}
	}
}

func TestAReplyInSeveralBlocksIsCountedOnceAndAtOnce(t *testing.T) {
	block := `{"type":"assistant","message":{"id":"m","model":"opus","content":[],"usage":{"input_tokens":7,"cache_read_input_tokens":3}}}`
	a := agenttest.NewAttempt(t, prints(block+"\n"+block, "", 137))
	a.Run(t, adapters["claude"])
	if got, model := a.Usage(); got != (meter.Usage{InputTokens: 10, CacheReadTokens: 3}) || model != "opus" {
		t.Errorf("got %+v of %q", got, model)
	}
}

func TestResultsThatComeTogetherAreCountedOnce(t *testing.T) {
	const result = `{"type":"result","usage":{"input_tokens":4},"model_usage_since_last_result":{%s}}` + "\n"
	a := agenttest.NewAttempt(t, prints(fmt.Sprintf(result+result, `"m":{"inputTokens":8}`, ""), "", 0))
	a.Run(t, adapters["claude"])
	if got, _ := a.Usage(); got.InputTokens != 8 {
		t.Errorf("got %+v", got)
	}
}

func TestALostConversationStartsAfresh(t *testing.T) {
	for _, cli := range recorded {
		var resumed []bool
		play := replay(t, cli, "resume_unknown", "success")
		a := agenttest.NewAttempt(t, func(ctx context.Context, p agents.Process) agents.Exit {
			resumed = append(resumed, slices.Contains(p.Args, "lost"))
			return play(ctx, p)
		})
		a.Conversation = &agents.Conversation{ID: "lost", Reported: meter.Usage{InputTokens: 500}}
		got := a.Run(t, adapters[cli])
		if used, _ := a.Usage(); !slices.Equal(resumed, []bool{true, false}) || got.Conversation.ID == "lost" || used.InputTokens != 2000 {
			t.Errorf("%s: resumed %v, and got %+v with %+v", cli, resumed, got.Conversation, used)
		}
	}
}

func TestObstaclesAreNamed(t *testing.T) {
	for recording, want := range map[string]string{
		"claude/no_approval":   "the tool Bash was denied",
		"claude/mcp_broken":    "sup failed to start",
		"codex/mcp_denied":     "requires approval",
		"gemini/no_approval":   "run_shell_command",
		"opencode/no_approval": "the tool write was denied",
	} {
		cli, name, _ := strings.Cut(recording, "/")
		if got := agenttest.NewAttempt(t, replay(t, cli, name)).Run(t, adapters[cli]).Obstacles; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: got %q", recording, got)
		}
	}
}

func TestALimitGivesItsReset(t *testing.T) {
	for recording, want := range map[string]string{
		"claude/usage_limit":     "2026-12-25 12:25:43",
		"codex/usage_limit":      "2000-01-01 03:17:00", // 12:17 PM in Tokyo
		"gemini/rate_limit_long": "2000-01-01 01:00:00",
		"opencode/rate_limit":    "2000-01-01 00:00:02",
	} {
		synctest.Test(t, func(t *testing.T) {
			cli, name, _ := strings.Cut(recording, "/")
			a := agenttest.NewAttempt(t, replay(t, cli, name))
			a.Env["TZ"] = "Asia/Tokyo"
			if got := a.Run(t, adapters[cli]).Failure.Reset.UTC().Format(time.DateTime); got != want {
				t.Errorf("%s: got %s, want %s", recording, got, want)
			}
		})
	}
}

func TestFailuresThatWereNotRecorded(t *testing.T) {
	logged := func(provider, message string) string {
		return `timestamp=0 level=INFO message=stream providerID=` + provider + " modelID=m small=false\n" +
			`timestamp=0 level=ERROR message="stream error" providerID=` + provider + ` small=false error.error="AI_APICallError: ` + message + "\"\n"
	}
	agy := func(message string) string {
		return `{"event":"result","result":{"status":"ERROR","error":"` + message + `"}}`
	}
	claude := func(kind string) string {
		return `{"type":"assistant","error":"` + kind + `","message":{}}` + "\n" + `{"type":"result","is_error":true,"result":"No."}`
	}
	const quota = "You exceeded your current quota."
	const retry = `{"type":"system","subtype":"api_retry","max_retries":%d,"retry_delay_ms":45000,"error":"rate_limit"}`
	for i, c := range []struct {
		cli, stdout, stderr string
		code                int
		want                escalation.Type
		after               time.Duration
	}{
		{"opencode", "", logged("p", "Rate limit reached. Please try again in 3600s."), stillWaiting, escalation.RateLimit, 0},
		{"opencode", "", logged("p", "This would exceed the rate limit."), stillWaiting, escalation.RateLimit, headless.Patience},
		{"opencode", "", strings.Repeat(logged("p", "Something broke."), 3), stillWaiting, escalation.Unavailable, 0},
		{"opencode", "", strings.Repeat(logged("openai", quota), 3), stillWaiting, escalation.Auth, 0},
		{"opencode", "", strings.Repeat(logged("google", quota), 3), stillWaiting, escalation.RateLimit, 0},
		{"opencode", "", logged("p", "Overloaded") + "timestamp=0 message=stream", stillWaiting, escalation.Error, time.Hour},
		{"opencode", `{"type":"error","sessionID":"s","error":{"name":"UnknownError"}}`, `timestamp=0 message=failed error="Model not found: x/y."`, 1, escalation.Setup, 0},
		{"opencode", "", "opencode run [message..]", 1, escalation.Setup, 0},
		{"gemini", "", "Attempt 1 failed: Slow down.. Retrying after 45000ms...", stillWaiting, escalation.RateLimit, 0},
		{"gemini", `{"type":"result","status":"error","error":{"message":"[API Error: terminated]"}}`, "", 1, escalation.Unavailable, 0},
		{"claude", fmt.Sprintf(retry, headless.Retries), "", stillWaiting, escalation.RateLimit, 0},
		{"claude", fmt.Sprintf(retry, 9), "", stillWaiting, escalation.Error, time.Hour},
		{"gemini", "", "Please set an Auth method", 41, escalation.Auth, 0},
		{"gemini", `{"type":"result","status":"success","stats":{"models":{}}}`, "", 0, escalation.ContextOverflow, 0},
		{"codex", `{"type":"turn.failed","error":{"message":"Missing environment variable: KEY."}}`, "", 1, escalation.Auth, 0},
		{"claude", claude("oauth_org_not_allowed"), "", 1, escalation.Auth, 0},
		{"claude", claude("account_on_hold"), "", 1, escalation.Auth, 0},
		{"claude", claude("verification_required"), "", 1, escalation.Auth, 0},
		{"claude", claude("cloud_credential_error"), "", 1, escalation.Auth, 0},
		{"claude", claude("model_not_found"), "", 1, escalation.Setup, 0},
		{"claude", claude("max_output_tokens"), "", 1, escalation.Error, 0},
		{"claude", `{"type":"result","is_error":true,"terminal_reason":"rapid_refill_breaker"}`, "", 1, escalation.ContextOverflow, 0},
		{"codex", `{"type":"turn.failed","error":{"message":"You hit your spend cap set in your workspace."}}`, "", 1, escalation.Auth, 0},
		{"codex", `{"type":"turn.failed","error":{"message":"budget reached"}}`, "", 1, escalation.Budget, 0},
		{"gemini", "", "Error authenticating: IneligibleTierError: This client is no longer supported.", 1, escalation.Auth, 0},
		{"opencode", `{"type":"error","sessionID":"s","error":{"name":"ConfigInvalidError"}}`, "", 1, escalation.Setup, 0},
		{"codex", "", "env: node: No such file or directory", 127, escalation.Setup, 0},
		{"codex", "", "thread 'main' panicked", 101, escalation.Error, 0},
		{"antigravity", agy("authentication failed or timed out"), "", 1, escalation.Auth, 0},
		{"antigravity", agy("RESOURCE_EXHAUSTED (code 429)"), "", 1, escalation.RateLimit, 0},
		{"antigravity", agy("UNAVAILABLE (code 503)"), "", 1, escalation.Unavailable, 0},
		{"antigravity", agy("something else"), "", 0, escalation.Error, 0},
		{"antigravity", "", "flag provided but not defined: -x", 2, escalation.Setup, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			got := agenttest.NewAttempt(t, prints(c.stdout, c.stderr, c.code)).Run(t, adapters[c.cli]).Failure
			if got == nil || got.Type != c.want || time.Since(start) != c.after {
				t.Errorf("%d, %s: got %+v after %v, want %s after %v", i, c.cli, got, time.Since(start), c.want, c.after)
			}
		})
	}
}

func TestUsageOfARunThatIsCutShortComesFromTheCLIsOwnRecord(t *testing.T) {
	const total = `{"type":"event_msg","payload":{"type":"token_count","info":{"total_token_usage":{"input_tokens":%d}}}}` + "\n"
	const reply = `{"id":"%s","timestamp":"%d-01-01T00:00:00Z","model":"m","tokens":{"input":%d}}` + "\n"
	for cli, c := range map[string]struct{ stdout, file, record string }{
		"codex": {
			`{"type":"thread.started","thread_id":"s"}`, ".codex/sessions/1/2/3/rollout-0-s.jsonl",
			`{"type":"turn_context","payload":{"model":"m"}}` + "\n" + fmt.Sprintf(total+total+total, 500, 570, 0),
		},
		"gemini": {
			`{"type":"init","session_id":"s"}`, ".gemini/tmp/p/chats/session-0-s.jsonl",
			fmt.Sprintf(reply+reply+reply+reply, "a", 1999, 500, "b", 2999, 30, "b", 2999, 30, "c", 2999, 40),
		},
	} {
		a := agenttest.NewAttempt(t, prints(c.stdout, "", 137))
		a.Conversation = &agents.Conversation{ID: "s", Reported: meter.Usage{InputTokens: 500}}
		testkit.Write(t, filepath.Join(a.Env["HOME"], c.file), c.record)
		a.Run(t, adapters[cli])
		if got, model := a.Usage(); got.InputTokens != 70 || model != "m" {
			t.Errorf("%s: got %+v of %q", cli, got, model)
		}
	}
}

func TestEditsOfOneFileAreNoRepeat(t *testing.T) {
	const edit = `{"type":"item.completed","item":{"id":"%d","type":"file_change","changes":[{"path":"a"}],"status":"completed"}}` + "\n"
	a := agenttest.NewAttempt(t, prints(fmt.Sprintf(edit+edit, 1, 2), "", 0))
	a.Run(t, adapters["codex"])
	if got := a.Of(agents.ToolResult); len(got) != 2 || got[0].Text == got[1].Text {
		t.Errorf("got %+v", got)
	}
}

func TestTheUsersOwnSettingsAreKept(t *testing.T) {
	for _, c := range []struct {
		cli string
		// own contains variables, and files in the home folder.
		own        map[string]string
		want, lack []string
	}{
		{cli: "claude", want: []string{"CLAUDE_CODE_MAX_RETRIES=2"}},
		{cli: "claude", own: map[string]string{"CLAUDE_CODE_MAX_RETRIES": "9"}, lack: []string{"CLAUDE_CODE_MAX_RETRIES"}},
		{cli: "codex", want: []string{"unbounded_connection_retries=false"}},
		{
			cli:  "codex",
			own:  map[string]string{".codex/config.toml": "developer_instructions = 'Mine.'\nfeatures.unbounded_connection_retries = true"},
			want: []string{`developer_instructions="Mine.\n\nOurs."`}, lack: []string{"unbounded"},
		},
		{cli: "gemini", want: []string{`"maxAttempts":3`}},
		{
			cli: "gemini",
			own: map[string]string{
				".gemini/settings.json":    `{"general": {"maxAttempts": 9}, "mcp": {"allowed": ["mine"]}, "mcpServers": {"mine": {}}} // why`,
				".gemini/GEMINI.md":        "Mine.",
				".gemini/oauth_creds.json": "my login",
			},
			want: []string{`"maxAttempts":9`, `["mine","ralph"]`, `"mine":{}`, "Mine.\n\nOurs.", "my login"},
		},
		{
			cli:  "opencode",
			own:  map[string]string{"OPENCODE_CONFIG_CONTENT": `{"instructions": ["mine.md"], "permission": {"z": "allow", "a": "deny"}, "mcp": {"mine": {}}}`},
			want: []string{`["mine.md","`, `{"z":"allow","a":"deny"}`, `"mine":{},"ralph":{`},
		},
	} {
		var given string
		var a *agenttest.Attempt
		a = agenttest.NewAttempt(t, func(_ context.Context, p agents.Process) agents.Exit {
			given = strings.Join(slices.Concat(p.Args, p.Env), "\n")
			files, _ := filepath.Glob(filepath.Join(a.Scratch, "*", ".gemini", "*"))
			for _, file := range files {
				given += testkit.Read(file)
			}
			return agenttest.Exited(0)
		})
		a.System, a.Servers = "Ours.", []agents.Server{{Name: "ralph", Program: "factory"}}
		for name, value := range c.own {
			a.Env[name] = value
			if strings.HasPrefix(name, ".") {
				testkit.Write(t, filepath.Join(a.Env["HOME"], name), value)
			}
		}
		a.Run(t, adapters[c.cli])
		for _, text := range slices.Concat(c.want, c.lack) {
			if want := slices.Contains(c.want, text); strings.Contains(given, text) != want {
				t.Errorf("%s: whether it is given %q should be %v:\n%s", c.cli, text, want, given)
			}
		}
	}
}

func TestUnreadableSettingsAreNamed(t *testing.T) {
	for cli, want := range map[string]string{"gemini": "settings.json", "opencode": "OPENCODE_CONFIG_CONTENT"} {
		a := agenttest.NewAttempt(t, prints("", "", 0))
		a.Env["OPENCODE_CONFIG_CONTENT"] = "{"
		testkit.Write(t, filepath.Join(a.Env["HOME"], ".gemini/settings.json"), "null")
		if _, err := adapters[cli].Run(t.Context(), a.Task); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", cli, err)
		}
	}
}
