package main

import (
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
)

func TestTaskFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	// Each lists a task that is done, and two open ones of which the first depends on the second.
	formats := map[string]struct{ open, done, content string }{
		"list.md": {"[ ]", "[x]", "- [x] T-1: Old\n- [ ] T-2: Late\n  - Depends: T-3\n- [ ] T-3: Early\n"},
		"tasks/all.md": {"TODO", "DONE", "# T-1: Old\n- **Status**: DONE\n\n# T-2: Late\n- **Status**: TODO\n- **Depends**: T-3\n\n" +
			"# T-3: Early\n- **Status**: TODO\n"},
		"prd.json": {"false", "true", `{"userStories": [
  {"id": "T-1", "title": "Old", "passes": true},
  {"id": "T-2", "title": "Late", "dependsOn": ["T-3"], "passes": false},
  {"id": "T-3", "title": "Early", "passes": false}]}`},
		"issues.jsonl": {`"open"`, `"closed"`, `{"id":"T-1","title":"Old","status":"closed"}
{"id":"T-2","title":"Late","status":"open","dependencies":[{"issue_id":"T-2","depends_on_id":"T-3","type":"blocks"}]}
{"id":"T-3","title":"Early","status":"open"}
`},
	}
	habits := strings.NewReplacer("- ", "* ", "[x] T-1", "[X] T-1", "**Status**", "**status**", "Depends", "DEPENDS", ": T-3\n", ": t-3\n")
	for name, format := range formats {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			save := func(content string) string {
				if strings.HasSuffix(name, ".md") {
					content = "# This week\n\n" + habits.Replace(content)
				}
				return "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
			}
			p := newProject(t, map[string]string{name: save(format.content), "w.yaml": `steps: {id: a, run: echo $RALPH_TASK >> ran}`})
			source, _, _ := strings.Cut(name, "/")
			p.run(0, "run", "w.yaml", "--tasks", source)
			p.expect("the tasks that ran", p.read("ran"), "T-3\nT-2\n")
			p.expect(name, p.read(name), save(strings.ReplaceAll(format.content, format.open, format.done)))
		})
	}
}

func TestRealCLIDoesATaskWithNoSetUp(t *testing.T) {
	eachCLI(t, func(t *testing.T, cli string) {
		turns := map[bool][]mockmodel.Turn{
			false: {{Shell: "echo hello > greeting.txt"}, declare("Greet"), sayDone},
			true:  {{Tool: "declare_complete", Args: map[string]any{"summary": "Reviewed.", "verdict": "PASS", "findings": "None."}}, sayDone},
		}
		model := mockmodel.StartFunc(t, func(r mockmodel.Request) mockmodel.Turn {
			reviews := r.Contains("You are the reviewer.")
			next := turns[reviews]
			if len(next) > 1 {
				turns[reviews] = next[1:]
			}
			return next[0]
		})
		p := newRealProject(t, cli, "{id: a, run: 'true'}", model)
		p.write("prd.json", `{"userStories": [{"id": "US-1", "title": "Greet", "acceptanceCriteria": ["It says hello"], "passes": false}]}`)
		p.shell("rm -r .ralph; " + commitAll)
		p.run(0, "init")
		use := map[string]string{"gemini": "gemini, model: gemini-2.5-pro"}[cli]
		if use == "" {
			use = cli
		}
		edits := strings.NewReplacer("{use: claude}", "{use: "+use+"}", `testCommand: ""`, "testCommand: grep hello greeting.txt")
		p.write(".ralph/config.yaml", edits.Replace(p.read(".ralph/config.yaml")))

		p.run(0, "run", "task", "--tasks", "prd.json")
		p.expect("status", p.fields("state beads.attempts", "status", "--json"), "completed 1,1\n")
		p.expect("the branch", p.shell(`git diff --name-only main $(git branch --list --format='%(refname)' 'ralph/*')`), "greeting.txt\n")
		requests := model.Received()
		for what, ok := range map[string]bool{
			"the builder got the criteria": requests[0].Contains("It says hello"),
			"the reviewer got the change":  requests[len(requests)-1].Contains("+hello"),
			"the task is ticked":           strings.Contains(p.read("prd.json"), `"passes": true`),
		} {
			if !ok {
				t.Errorf("not true: %s", what)
			}
		}
	})
}
