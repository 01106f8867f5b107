package loader

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// newLoader returns the loader of a new project with these files. Its PATH has no agent.
func newLoader(t *testing.T, files map[string]string) Loader {
	t.Helper()
	folder, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root := project.Project(folder)
	for name, content := range files {
		testkit.Write(t, root.Path(name), content)
	}
	bin := root.Path("bin")
	return Loader{
		Project: root, Dir: string(root), Store: store.Dir(root.Path("state")), Env: testkit.Env(t),
		Agents: Agents{Project: root, Getenv: func(string) string { return bin }},
	}
}

func TestWhereAPipelineWorks(t *testing.T) {
	const (
		script   = "steps: {id: a, run: 'true'}"
		agent    = "agents: {x: {use: command, command: 'true'}}\nsteps: {id: a, agent: x}"
		commit   = "git init -qb main; git -c user.name=t -c user.email=t@localhost commit -q --allow-empty -m start"
		detached = commit + "; git checkout -q --detach"
	)
	for _, c := range []struct {
		name, workflow, prepare string
		onCluster               bool
		want                    string
	}{
		{"scripts share the folder", script, commit, false, "shared"},
		{"an agent gets a worktree", agent, commit, false, "from main"},
		{"so does a script on a cluster", script, commit, true, "from main"},
		{"unless the workflow says otherwise", "workspace: shared\n" + agent, commit, false, "shared"},
		{"or there is no repository", agent, "true", false, "shared"},
		{"a merge needs a repository", "land: merge\n" + script, "true", false, "needs a git repository"},
		{"and a branch", "land: merge\n" + script, detached, false, "HEAD is detached"},
		{"a branch named ralph is in the way", agent, commit + "; git branch ralph", false, "rename it"},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := newLoader(t, map[string]string{"w.yaml": c.workflow})
			l.OnCluster = c.onCluster
			prepare := exec.CommandContext(t.Context(), "sh", "-ec", c.prepare)
			prepare.Dir, prepare.Env = l.Dir, l.Env
			if out, err := prepare.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			got := "shared"
			definitions, err := l.Definitions(t.Context(), Request{Workflows: []string{"w.yaml"}})
			if errors.Is(err, protocol.ErrInvalid) {
				got = err.Error()
			} else if definitions[0].Git != nil {
				got = "from " + definitions[0].Git.Target
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestTheFirstInstalledCLIPlaysTheBuiltInAgents(t *testing.T) {
	l := newLoader(t, nil)
	for _, c := range []struct{ install, want string }{{"other", "claude"}, {"gemini", "gemini"}, {"codex", "codex"}} {
		program := filepath.Join(l.Dir, "bin", c.install)
		testkit.Write(t, program, "")
		if err := os.Chmod(program, 0o700); err != nil {
			t.Fatal(err)
		}
		definitions, err := l.Validate(t.Context(), Request{Workflows: []string{"task"}})
		if err != nil {
			t.Fatal(err)
		}
		if got := definitions[0].Workflow.Agents["builder"].Use; got != c.want {
			t.Errorf("with %s installed the builder is %s, want %s", c.install, got, c.want)
		}
	}
	if got := fmt.Sprint(l.Agents.Missing()); got != "[claude opencode antigravity]" {
		t.Errorf("missing: %s", got)
	}
}

func TestEachOpenTaskIsSubmittedAfterItsDependencies(t *testing.T) {
	l := newLoader(t, map[string]string{
		"w.yaml": "steps: {id: a, run: 'true'}",
		"prd.json": `{"userStories": [
			{"id": "C", "title": "c", "priority": 1, "passes": false, "dependsOn": ["B"]},
			{"id": "B", "title": "b", "priority": 2, "passes": false, "dependsOn": ["A"]},
			{"id": "A", "title": "a", "priority": 3, "passes": true}]}`,
	})
	request := Request{Workflows: []string{"w.yaml"}, Tasks: "prd.json"}
	definitions, err := l.Definitions(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	submissions, err := l.Submissions(t.Context(), request, definitions)
	var got []string
	for _, s := range submissions {
		got = append(got, fmt.Sprint(s.Definition.Task.ID, s.Depends))
	}
	if want := "B[A] C[B]"; err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s: %v", got, want, err)
	}
}
