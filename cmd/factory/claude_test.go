package main

import (
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
	"github.com/ralphfactory/ralph-factory/internal/testkit/sandbox"
)

// withClaude runs a test of one step for the real Claude Code CLI, on a mock model.
func withClaude(t *testing.T, step string, turns []mockmodel.Turn, test func(*project, *mockmodel.Server)) {
	t.Helper()
	sandbox.Run(t, func(bin string) {
		model := mockmodel.Start(t, turns...)
		test(newProject(t, map[string]string{
			"w.yaml": "agents: {claude: {bin: " + bin + "/claude}}\nsteps: {id: a, agent: claude, prompt: Write out.txt, " + step + "}",
		}).with(
			"SHELL=/bin/bash", "ANTHROPIC_BASE_URL="+model.URL, "ANTHROPIC_API_KEY=dummy",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1",
		), model)
	})
}

func TestRealClaudeMendsWhatVerifyRejected(t *testing.T) {
	t.Parallel()
	turns := []mockmodel.Turn{{Shell: "echo helo > out.txt"}, {Text: "Done."}, {Shell: "echo hello > out.txt"}, {Text: "Mended."}}
	withClaude(t, `verify: 'grep hello out.txt || { echo "found $(cat out.txt)"; exit 1; }'`, turns, func(p *project, model *mockmodel.Server) {
		p.run(0, "run", "w.yaml")
		p.expect("out.txt", p.read("out.txt"), "hello\n")
		p.expect("status", p.fields("beads.attempts usage.input_tokens usage.output_tokens", "status", "--json"), "2 4000 200\n")
		if requests := model.Requests(); strings.Contains(requests[0], "found helo") || !strings.Contains(requests[2], "found helo") {
			t.Error("the second attempt, and only that, should have seen the first one's error")
		}
	})
}

func TestRealClaudeThatOnlySaysDoneIsALostResult(t *testing.T) {
	t.Parallel()
	withClaude(t, "attempts: 2, verify: test -s out.txt", []mockmodel.Turn{{Text: "done"}}, func(p *project, _ *mockmodel.Server) {
		p.run(3, "run", "w.yaml")
		p.expect("failures", p.fields("agent failure_type response", "failures", "--json"), "claude lost_result respawn\nclaude lost_result escalate\n")
	})
}

func TestRealClaudeSignalsCompletionAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	turns := []mockmodel.Turn{
		{Shell: `nohup sleep 300 > /dev/null 2>&1 & echo $! > pid; echo '{"status": "complete"}' > "$RALPH_RESULT_FILE"`},
		{Text: "Done."},
	}
	withClaude(t, "attempts: 1", turns, func(p *project, _ *mockmodel.Server) {
		p.run(0, "run", "w.yaml")
		if testkit.Alive(p.pid("pid")) {
			t.Error("the tool's background process is still there")
		}
	})
}
