package workflows

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestLoadWorkspaceGatesAndUnits(t *testing.T) {
	w, err := load(t, `land: merge
land_check: make test
setup: [make deps]
copy: ./.env
protect: [tests/**, "!docs/prompts/notes.md"]
steps:
  - {id: plan, agent: claude, prompt: p, phase: plan, without: roles, produces: {path: u.json, schema: {type: array}}}
  - {id: build, agent: codex, prompt: p, units: {from: u.json}}
  - {id: qa, agent: claude, prompt: p, qa: {start: make run}, gate: {file: qa.md, fail: [needs work, ready]}, on_reject: {goto: build}}
  - {id: lint, needs: build, run: make lint, units: {id: a, allowed_directories: src/a/**}}
  - {id: ok, needs: [], approve: Go on}
`, "project: {test_command: make test, language: ''}", nil)
	if err != nil {
		t.Fatal(err)
	}
	var isolated []string
	for _, s := range w.Steps {
		if s.Isolated {
			isolated = append(isolated, s.ID)
		}
	}
	plan, build, qa, lint := w.Steps[0], w.Steps[1], w.Steps[2], w.Steps[3]
	for what, pair := range map[string][2]any{
		"project":    {w.Project, map[string]string{"testCommand": "make test"}},
		"preparing":  {append(w.Copy, w.Setup...), []string{".env", "make deps"}},
		"protect":    {w.Protect, []string{".ralph/{config.yaml,config.yml,AGENTS.md}", ".ralph/{agents,workflows,state,worktrees}/**", "docs/prompts/**", "tests/**", "!docs/prompts/notes.md"}},
		"land_check": {w.Landing.Verify, []string{"make test"}},
		"resolver":   {w.Landing.Agent, "codex"},
		"isolated":   {isolated, []string{"qa", "lint"}},
		"layers":     {append(plan.Without, plan.Phase), []string{"roles", "plan"}},
		"schema":     {string(plan.Schemas["u.json"]), `{"type":"array"}`},
		"units from": {build.UnitsFrom, "u.json"},
		"units":      {lint.Units, []Unit{{ID: "a", AllowedDirectories: []string{"src/a"}}}},
		"qa":         {*qa.QA, QA{Start: "make run", CRUD: true}},
		"gate":       {*qa.Gate, Gate{File: "qa.md", Pass: []string{"PASS", "PASS-WITH-FOLLOWUPS", "SHIP"}, Fail: []string{"NEEDS-WORK", "READY"}}},
		"on_reject":  {*qa.OnReject, Rework{Goto: "build", Max: 3}},
	} {
		if diff := cmp.Diff(pair[1], pair[0]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", what, diff)
		}
	}
}

func TestKeysThatDoNotGoTogether(t *testing.T) {
	const step, agent = "\nsteps: {id: a, run: x}", "steps: {id: a, agent: claude, prompt: p, "
	for workflow, want := range map[string]string{
		"workspace: shared\nland: pr" + step:           "land: pr needs workspace: worktree",
		"workspace: shared\nsetup: x" + step:           `"setup" does not apply to a shared workspace`,
		"land: marge" + step:                           `did you mean "merge"`,
		"land_check: x" + step:                         "land_check needs land: merge or land: pr",
		"copy: ../.env" + step:                         "must be a path within the project",
		"protect: '[a'" + step:                         "not a valid glob",
		"steps: {id: (land), run: x}":                  "the factory's own",
		"steps: {id: a, run: x, phase: plan}":          "does not apply to a run step",
		agent + "without: task}":                       "unknown layer",
		agent + "qa: {start: x}}":                      `qa needs a "gate"`,
		agent + "on_reject: {goto: a}}":                `on_reject needs a "gate"`,
		agent + "gate: g, on_reject: {goto: a}}":       "goto must name a step that this one needs",
		agent + "gate: {file: g, pass: a, fail: A}}":   "both passes and fails",
		agent + "gate: g, units: {from: u}}":           "does not apply to a step with units",
		agent + "produces: {path: a, schema: absent}}": "the schema cannot be used",
	} {
		if _, err := load(t, workflow, "", nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", workflow, err, want)
		}
	}
}

func TestFactsAreDetectedOnlyWithoutAProjectSection(t *testing.T) {
	for config, want := range map[string]string{"slots: 2": "detected", "project: {language: Go}": "Go", "project: {}": ""} {
		dir := t.TempDir()
		testkit.Write(t, filepath.Join(dir, "config.yaml"), config)
		testkit.Write(t, filepath.Join(dir, "w.yaml"), "steps: {id: a, run: x}")
		loaded, err := Load([]string{filepath.Join(dir, "w.yaml")}, Options{
			ConfigFile: filepath.Join(dir, "config.yaml"),
			Detect:     func() map[string]string { return map[string]string{"language": "detected"} },
		})
		if err != nil {
			t.Fatal(err)
		}
		if got := loaded[0].Project["language"]; got != want {
			t.Errorf("%s: got %q, want %q", config, got, want)
		}
	}
}

func loadUnits(t *testing.T, content string) ([]Unit, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "units.json")
	testkit.Write(t, file, content)
	return LoadUnits(file)
}

func TestLoadUnits(t *testing.T) {
	want := []Unit{{"a", "The API", []string{"src/a"}}, {"2", "", []string{"src/ab", "docs"}}}
	const list = `[{"id": "a", "description": "The API", "allowed_directories": "./src/a/", "size": 3},
	{"id": 2, "allowed_directories": ["src/ab/**", "docs"]}]`
	for _, content := range []string{
		list,
		strings.ReplaceAll(list, "src/", `src\/`),
		"\ufeff{\r\n\t\"why\": \"\\ud83d\\ude00\",\r\n\t\"units\": " + list + "}",
		"units:\n- {id: a, description: The API, allowed_directories: src/a}\n- {id: 2, allowed_directories: [src/ab, docs]}",
	} {
		if got, err := loadUnits(t, content); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s\ngot %v, %v", content, got, err)
		}
	}
}

func TestLoadUnitsRefuses(t *testing.T) {
	const first = "[{id: a, allowed_directories: src/a}, "
	for content, want := range map[string]string{
		"":                 "1 to 256 units, not 0",
		"[]":               "1 to 256 units, not 0",
		`[{"id": "a",`:     "invalid YAML",
		first + "{id: b}]": "allowed_directories",
		first + "{id: a, allowed_directories: b}]":             "duplicate unit id",
		first + "{id: ../b, allowed_directories: b}]":          "must be made of letters",
		first + "{id: b, allowed_directories: []}]":            "is empty",
		first + "{id: b, allowed_directories: src}]":           "overlaps",
		first + "{id: b, allowed_directories: .}]":             "overlaps",
		first + "{id: b, allowed_directories: b/../src/a/c}]":  "overlaps",
		first + "{id: b, allowed_directories: b/../../c}]":     "leaves the workspace",
		first + "{id: b, allowed_directories: /etc}]":          "leaves the workspace",
		first + "{id: b, allowed_directories: .git/hooks}]":    "leaves the workspace",
		first + "{id: b, allowed_directories: 'lib/*/tests'}]": "not a glob",
	} {
		if _, err := loadUnits(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", content, err, want)
		}
	}
}
