package main

import (
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
	"github.com/ralphfactory/ralph-factory/internal/testkit/sandbox"
)

// withClaude runs a test of one step for the real Claude Code CLI, on a mock model.
func withClaude(t *testing.T, step string, turns []mockmodel.Turn, test func(*project)) {
	t.Helper()
	sandbox.Run(t, func(string) {
		test(newRealProject(t, "claude", "[{id: a, agent: cli, prompt: Write out.txt, "+step+"}]", mockmodel.Start(t, turns...)).project)
	})
}

func TestRealClaudeThatOnlySaysDoneIsALostResult(t *testing.T) {
	t.Parallel()
	withClaude(t, "attempts: 2, verify: test -s out.txt", []mockmodel.Turn{{Text: "done"}}, func(p *project) {
		p.run(3, "run", "w.yaml")
		p.expect("failures", p.fields("agent failure_type response", "failures", "--json"), "cli lost_result respawn\ncli lost_result escalate\n")
	})
}

func TestRealClaudeSignalsCompletionAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	turns := []mockmodel.Turn{
		{Shell: `nohup sleep 300 > /dev/null 2>&1 & echo $! > pid; echo '{"status": "complete"}' > "$RALPH_RESULT_FILE"`},
		{Text: "Done."},
	}
	withClaude(t, "attempts: 1", turns, func(p *project) {
		p.run(0, "run", "w.yaml")
		if testkit.Alive(p.pid("pid")) {
			t.Error("the tool's background process is still there")
		}
	})
}

func TestRealClaudeOutOfTurnsIsAToolLoop(t *testing.T) {
	t.Parallel()
	withClaude(t, "attempts: 1, max_turns: 2", []mockmodel.Turn{{Shell: "date +%N"}}, func(p *project) {
		p.run(3, "run", "w.yaml")
		p.expect("the Ask", p.fields("failure_type", "asks", "--json"), "tool_loop\n")
	})
}
