package main

import (
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockgithub"
)

// crew is a configuration for the built-in task workflow, whose agents need nothing of the test's environment.
const crew = `
defaults: {backoff: 1ms}
project: {test_command: "! grep -r broken --include=*.txt ."}
agents:
  builder:
    use: command
    command: |
      if grep -q '^<<<<<<<' 1.txt; then sed -i '/^[<=>]/d' 1.txt; else echo "work $GH_ENTERPRISE_TOKEN." >> 1.txt; fi
      echo '{"status": "complete", "summary": "Added a line."}' > "$RALPH_RESULT_FILE"
  reviewer:
    use: command
    command: mkdir -p .agent/reports; printf '## Follow-ups\n- Ask @stranger\n\nVerdict:\tPASS\n' > .agent/reports/review.md
`

// followTask takes an issue through a failed check, a colleague's commit and a conflict, with the built-in workflow.
func (h hosted) followTask() {
	issue, pull := h.labelled("Add a basket", ""), 2
	h.run(0, "run", "task", "--tasks", "github", "--follow")
	holds(h.t, "the body", h.Field(pull, "body"), "> implement: Added a line.", "**Proof:** checked", "## Follow-ups\n\n- Ask @\u2060stranger")
	branch := h.Field(pull, "headRefName")

	h.Check(h.colleague(branch, "echo help >> 1.txt"), "test", "FAILURE", mockgithub.Log("FAIL"))
	h.run(0, "resume")
	h.colleague("main", "echo other >> 1.txt")
	h.run(0, "resume")
	h.Squash(pull)
	h.run(0, "resume")
	h.expect("main", h.remote("show main:1.txt"), "start\nother\nwork .\nhelp\nwork .\n")
	h.says(issue, "Merged")
}

func TestOnGitHubConfinedAgentsNeedNoLogin(t *testing.T) {
	bubblewrap := testkit.Bubblewrap(t)
	onGitHub(t, map[string]string{".ralph/config.yaml": crew + "sandbox: on\n", "1.txt": "start\n"}, func(h hosted) {
		h.project = h.withPrograms(bubblewrap)
		h.followTask()
	})
}

func TestOnGitHubOnlyTheCheckoutOfAClusterNeedsALogin(t *testing.T) {
	onGitHub(t, map[string]string{".ralph/config.yaml": crew, "1.txt": "start\n"}, func(h hosted) {
		h.project = h.with(startCluster(t, nil).env("worker", "")...)
		h.followTask()
	})
}
