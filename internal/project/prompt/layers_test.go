package prompt

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// sourcesWith returns the sources of the agent "coder" in the built-in workflow "w", in a project with these files.
func sourcesWith(t *testing.T, files map[string]string) Sources {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		testkit.Write(t, filepath.Join(dir, name), content)
	}
	return Sources{
		Project: project.Project(dir), Agent: "coder", Workflow: "w", File: "built-in:workflows/w.yaml",
		BuiltIn: fstest.MapFS{"agents/coder/AGENTS.md": {Data: []byte("built-in agent")}, "workflows/w.md": {Data: []byte("built-in workflow")}},
	}
}

func standing(t *testing.T, s Sources, l Layers) string {
	t.Helper()
	text, err := s.Standing(l)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

// headings lists the headings that start with the marks.
func headings(text, marks string) string {
	var found []string
	for _, m := range regexp.MustCompile(`(?m)^`+marks+` (.*)$`).FindAllStringSubmatch(text, -1) {
		found = append(found, m[1])
	}
	return strings.Join(found, ", ")
}

var facts = map[string]string{"language": "Go", "testCommand": "make test"}

func TestLayersComeInOrder(t *testing.T) {
	s := sourcesWith(t, nil)
	request := Request(Parts{Codebase: "a.go", Task: "Do it.", Diagnostics: "# Retry"})
	expect(t, "layers", headings(Whole(standing(t, s, Layers{Project: facts}), request), "#"),
		"System, Methodology, Roles, Project, Rules, Codebase, Task, How this step ends, Retry")
	expect(t, "a first attempt's request", headings(Request(Parts{Task: "Do it."}), "#"), "Task, How this step ends")
	expect(t, "without some", headings(standing(t, s, Layers{Without: []string{"system", "roles"}}), "#"), "Methodology, Rules")
}

func TestRulesGoFromTheProjectsToTheWorkflows(t *testing.T) {
	s := sourcesWith(t, map[string]string{
		"docs/prompts/rules.md": "project <!-- for\npeople -->", ".ralph/AGENTS.md": "factory", ".ralph/workflows/w.md": "workflow",
		".ralph/agents/coder/AGENTS.md": "agent", ".ralph/agents/other/AGENTS.md": "another agent",
	})
	expect(t, "rules", standing(t, s, Layers{Without: []string{"system", "methodology", "roles"}}),
		"# Rules\n\nproject\n\nfactory\n\nbuilt-in agent\n\nagent\n\nbuilt-in workflow\n\nworkflow")
}

func TestExtensionsFollowTheBuiltInText(t *testing.T) {
	for name, layer := range map[string]func(Sources) (string, error){
		"system": Sources.System, "methodology": Sources.Methodology, "boot": Sources.Boot,
		"roles": func(s Sources) (string, error) { return s.Roles("") },
	} {
		own, _ := layer(Sources{})
		for content, want := range map[string]string{
			"\n<!-- nothing -->\n":    own,
			"One.\nTwo.\n":            own + "\n\n--- Project Extensions ---\n\nOne.\nTwo.",
			"\ufeffOne.\r\nTwo.\r\n":  own + "\n\n--- Project Extensions ---\n\nOne.\nTwo.",
			"\xff\xfeO\x00n\x00e\x00": own + "\n\n--- Project Extensions ---\n\nOne",
		} {
			got, err := layer(sourcesWith(t, map[string]string{promptFile(name): content}))
			expect(t, name, got, want)
			if err != nil || own == "" {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestFieldsAreFilledOnce(t *testing.T) {
	s := sourcesWith(t, map[string]string{
		"docs/prompts/system.md": "[{{ project.rules }}] [{{config.testCommand}}] [{{.Go}}]", "docs/prompts/rules.md": "Write {{config.language}}.",
	})
	got := standing(t, s, Layers{Project: map[string]string{"language": "Go", "testCommand": "echo {{config.language}}"}})
	if want := "[Write Go.] [echo {{config.language}}] [{{.Go}}]"; !strings.Contains(got, want) {
		t.Errorf("%s\nlacks %s", got, want)
	}
}

func TestStandingLayersRefuseWhatChanges(t *testing.T) {
	files := []string{
		"docs/prompts/system.md", "docs/prompts/methodology.md", "docs/prompts/roles.md", "docs/prompts/rules.md",
		".ralph/AGENTS.md", ".ralph/agents/coder/AGENTS.md", ".ralph/workflows/w.md",
	}
	for _, file := range files {
		for _, field := range []string{"task.id", "retryContext", "codebaseIndex", "inputs.goal", "steps.a.output", "unit.id", "pipeline.id"} {
			err := sourcesWith(t, map[string]string{file: "<!-- {{task.title}} -->\r\nSee {{" + field + "}}"}).Check()
			if want := file + ":2:5: {{" + field + "}} changes"; err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "\n") {
				t.Errorf("got %v, want one error: %s", err, want)
			}
		}
	}
}

func TestOtherFaultsOfPromptFiles(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"system.md", "{{config.langauge}}", `did you mean "language"`},
		{"rules.md", "{{project.rules}}", "in the rules themselves"},
		{"boot.md", "{{task.name}}", `unknown field "name"`},
		{"boot.md", "{{steps.a.output}}", "belongs to one workflow"},
		{"system.md", strings.Repeat("x", MaxFile+1), "at most 256 KiB"},
		{"system.md/inside", "", "must be a file"},
		{"roles.md", "## Add: Engineer", `use "## Override:"`},
		{"roles.md", "## Disable: Securit", `did you mean "Security"`},
		{"roles.md", "## Add: Lawyer\nPhases: revew", `did you mean "review"`},
	} {
		if err := sourcesWith(t, map[string]string{"docs/prompts/" + c.file: c.content}).Check(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.file, err, c.want)
		}
	}
}

func TestBriefLeavesOutEmptySections(t *testing.T) {
	boot, _ := sourcesWith(t, map[string]string{"docs/prompts/boot.md": "Mind {{task.id}}."}).Boot()
	task := &beads.Task{ID: "T-1", Title: "Log in", Description: "Keep {{task.id}}.", Hints: "Be brief."}
	expect(t, "a task", Brief(boot, fold.Facts(nil, task, nil)),
		"# Task T-1: Log in\n\nKeep {{task.id}}.\n\n## Hints\n\nBe brief.\n\n--- Project Extensions ---\n\nMind T-1.")
	expect(t, "no task", Brief(builtInText("boot"), nil), "")
}

func TestCommentsAreLeftOutUnlessTheyAreCode(t *testing.T) {
	const code = "Keep `<!-- a -->`.\n```html\n<!-- b -->\n```\n"
	if got := uncommented("One <!-- `note`\n-->\n" + code + "Two <!-- note -->"); got != "One\n"+code+"Two" {
		t.Errorf("got %q", got)
	}
}
