package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
	"github.com/ralphfactory/ralph-factory/internal/testkit/sandbox"
)

// withReal runs a test of one step, a, for a real CLI on a mock model.
func withReal(t *testing.T, cli, step string, turns []mockmodel.Turn, test func(realProject)) {
	t.Helper()
	t.Parallel()
	sandbox.Run(t, func(string) {
		test(newRealProject(t, cli, "[{id: a, prompt: Write out.txt, "+step+"}]", mockmodel.Start(t, turns...)))
	})
}

// logIn replaces Claude's API key.
func (p realProject) logIn(env ...string) {
	p.env = append(slices.DeleteFunc(p.env, func(entry string) bool { return strings.HasPrefix(entry, "ANTHROPIC_API_KEY=") }), env...)
}

// slowCommand has Claude start a server, and then end its turn while a command that has passed its time limit runs on.
func slowCommand(seconds int) []mockmodel.Turn {
	return []mockmodel.Turn{
		{Tool: "Bash", Args: map[string]any{"command": "true; sleep 600", "run_in_background": true}},
		{Tool: "Bash", Args: map[string]any{"command": fmt.Sprintf("sh -c 'sleep %d'", seconds), "timeout": 500}},
		{Text: "I will go on when it has ended."},
		{Shell: "echo two > out.txt"}, declare("Both parts."), sayDone,
	}
}

func TestRealClaudeWaitsForItsCommandButNotForItsServer(t *testing.T) {
	withReal(t, "claude", "agent: cli, attempts: 1, timeout: 2m, verify: 'true'", slowCommand(8), func(p realProject) {
		p.run(0, "run", "w.yaml")
		p.expect("out.txt", p.read("out.txt"), "two\n")
	})
}

func TestRealInteractiveWaitsForItsCommand(t *testing.T) {
	withReal(t, "claude", "agent: cli, attempts: 1, timeout: 2m, verify: 'true'", slowCommand(3), func(p realProject) {
		p.write("w.yaml", strings.Replace(p.read("w.yaml"), "use: claude", "use: claude, mode: interactive", 1))
		p.logIn("CLAUDE_CODE_OAUTH_TOKEN=dummy")
		p.run(0, "run", "w.yaml")
		p.expect("out.txt", p.read("out.txt"), "two\n")
		p.expect("the notional cost", p.fields("usage.notional_usd", "status", "--json"), p.fields("usage.cost_usd", "status", "--json"))
	})
}

func TestRealSpendingCapsAndCloudLoginsFallBack(t *testing.T) {
	t.Parallel()
	reset := time.Now().AddDate(0, 0, 3).Format(time.DateOnly)
	for name, c := range map[string]struct {
		cli, want string
		turn      mockmodel.Turn
		env       []string
	}{
		"anthropic": {cli: "claude", want: "rate_limit", turn: mockmodel.Turn{Status: 400, Body: `{"type": "error", "error": {"type": "invalid_request_error",
			"message": "You have reached your specified API usage limits. You will regain access on ` + reset + ` at 00:00 UTC."}}`}},
		"workspace": {cli: "codex", want: "auth", turn: mockmodel.Turn{
			Status: 429, Body: `{"error": {"type": "usage_limit_reached", "plan_type": "business"}}`,
			Header: map[string]string{"x-codex-rate-limit-reached-type": "workspace_member_usage_limit_reached"},
		}},
		"bedrock": {cli: "claude", want: "auth", turn: sayDone, env: []string{
			"CLAUDE_CODE_USE_BEDROCK=1", "AWS_PROFILE=p", "AWS_REGION=us-east-1", "AWS_EC2_METADATA_DISABLED=true", "CLAUDE_CODE_MAX_RETRIES=0",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sandbox.Run(t, func(string) {
				model := mockmodel.Start(t, c.turn)
				p := newRealProject(t, c.cli, "[{id: a, agent: relieved, prompt: Write, produces: out.txt}]", model)
				if c.env != nil {
					p.logIn(append(c.env, "ANTHROPIC_BEDROCK_BASE_URL="+model.URL, "AWS_ENDPOINT_URL="+model.URL)...)
					testkit.Write(t, filepath.Join(p.home, ".aws/config"), "[profile p]\ncredential_process = /bin/false\n")
				}
				p.run(0, "run", "w.yaml")
				p.expect("failures", p.fields("failure_type response", "failures", "--json"), c.want+" fallback\n")
			})
		})
	}
}

func TestRealSubscriptionIsNotStoppedForDollars(t *testing.T) {
	t.Parallel()
	plan := map[string]string{"x-codex-primary-used-percent": "12.5", "x-codex-primary-window-minutes": "300"}
	for name, c := range map[string]struct {
		cli, login string
		exit       int
	}{
		"claude":  {"claude", "CLAUDE_CODE_OAUTH_TOKEN=dummy", 0},
		"gateway": {"claude", "ANTHROPIC_AUTH_TOKEN=dummy", 3},
		"codex":   {"codex", "UNUSED=", 0},
	} {
		t.Run(name, func(t *testing.T) {
			turns := []mockmodel.Turn{{Shell: "echo 1", Header: plan}, {Shell: "echo x > out.txt", Header: plan}, {Text: "Done.", Header: plan}}
			withReal(t, c.cli, "agent: cli, produces: out.txt}, {id: b, run: 'true'", turns, func(p realProject) {
				p.write(".ralph/config.yaml", "budget: {usd: 0.0001, daily_usd: 0.0001, billed_only: true}")
				p.logIn(c.login)
				p.run(c.exit, "run", "w.yaml")
				if status := p.run(0, "status").stdout.String(); strings.Contains(status, "notional") != (c.exit == 0) {
					t.Errorf("status says:\n%s", status)
				}
			})
		})
	}
}

func TestRealCLIIsNotIdleWhileItWorks(t *testing.T) {
	t.Parallel()
	const idle = 12 // seconds, which must outlast a CLI's start on a busy machine
	prints := strings.Repeat("echo .; sleep 1; ", idle+1) + "echo x > out.txt"
	for cli, turns := range map[string][]mockmodel.Turn{
		"claude": {{Shell: "echo x > out.txt"}, {Text: "A slow reply.", Pace: idle * time.Second / 4}},
		"codex":  {{Tool: "exec_command", Args: map[string]any{"cmd": prints, "yield_time_ms": 30_000}}, sayDone},
	} {
		t.Run(cli, func(t *testing.T) {
			withReal(t, cli, fmt.Sprintf("agent: cli, attempts: 1, produces: out.txt, idle_timeout: %ds", idle), turns, func(p realProject) {
				p.run(0, "run", "w.yaml")
				if strings.Contains(p.run(0, "logs", "w", "a").stdout.String(), "stream_event") {
					t.Error("the log has the pieces of the replies")
				}
			})
		})
	}
}

func TestRealClaudeSubagentsAreNoLoop(t *testing.T) {
	t.Parallel()
	sandbox.Run(t, func(string) {
		started := 0
		model := mockmodel.StartFunc(t, func(r mockmodel.Request) mockmodel.Turn {
			switch main := r.Contains("Delegate it"); {
			case !main && !strings.Contains(r.Body, `"tool_result"`):
				return mockmodel.Turn{Shell: "echo the same"}
			case main && started < 5:
				started++
				return mockmodel.Turn{Tool: "Agent", Args: map[string]any{"description": fmt.Sprint("Part ", started), "prompt": "Look.", "run_in_background": true}}
			default:
				return sayDone
			}
		})
		p := newRealProject(t, "claude", "[{id: a, agent: cli, prompt: Delegate it, attempts: 1}]", model)
		p.run(3, "run", "w.yaml")
		p.expect("the Ask", p.fields("failure_type", "asks", "--json"), "lost_result\n")
		if n := strings.Count(p.run(0, "logs", "w", "a").stdout.String(), `"command":"echo the same"`); n < 5 {
			t.Errorf("the subagents made %d calls", n)
		}
	})
}

func TestRealDoctorTriesAnAgent(t *testing.T) {
	withReal(t, "claude", "agent: cli", []mockmodel.Turn{{Shell: "echo ready > ready.txt"}, sayDone}, func(p realProject) {
		p.write(".ralph/config.yaml", "agents: {good: {use: claude}, changed: {use: claude, args: [--no-such-flag]}}")
		said := p.run(1, "doctor", "--try").stdout.String()
		for _, want := range []string{"ok       try good: did the step", "PROBLEM  try changed: setup: claude refused to start"} {
			if !strings.Contains(said, want) {
				t.Errorf("%q is not in:\n%s", want, said)
			}
		}
	})
}

func TestComposeBuildsOnceAndPassesEveryLogin(t *testing.T) {
	var file struct {
		Services map[string]struct {
			Build       any
			Environment map[string]any
		}
	}
	if err := yaml.Unmarshal([]byte(testkit.Read("../../docker-compose.yml")), &file); err != nil {
		t.Fatal(err)
	}
	for name, service := range file.Services {
		if builds := service.Build != nil; builds != (name == "worker") {
			t.Errorf("%s builds: %v", name, builds)
		}
	}
	for _, login := range []string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "CODEX_API_KEY", "GEMINI_API_KEY", "OPENAI_API_KEY"} {
		if _, passed := file.Services["worker"].Environment[login]; !passed {
			t.Errorf("workers do not get %s", login)
		}
	}
}
