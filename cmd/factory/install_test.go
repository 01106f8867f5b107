package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// install builds the command as a user would, and returns the folder that it is in.
func install(t *testing.T, ldflags string) string {
	t.Helper()
	bin := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "go", "install", "-ldflags="+ldflags, "./cmd/factory")
	cmd.Dir, cmd.Env = "../..", append(os.Environ(), "GOBIN="+bin)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("go install: %v\n%s", err, out)
	}
	return bin
}

func TestInstalledCommandRunsABuiltInWorkflowElsewhere(t *testing.T) {
	t.Parallel()
	// The linker ignores a variable that does not exist, so the release's own flags are tried.
	config, err := os.ReadFile("../../.goreleaser.yaml")
	if err != nil {
		t.Fatal(err)
	}
	_, flags, _ := strings.Cut(string(config), `ldflags: ["`)
	flags, _, _ = strings.Cut(flags, `"`)
	installed := filepath.Join(install(t, strings.ReplaceAll(flags, "{{ .Version }}", "1.2.3")), "factory")

	p := newProject(t, map[string]string{
		"PROMPT.md":          "Say hello.",
		".ralph/config.yaml": `agents: {builder: {use: command, command: 'cat > prompt; echo "{\"status\": \"complete\"}" > "$RALPH_RESULT_FILE"'}}`,
	}).with("FACTORY=" + installed)
	contains(t, "the version", p.shell(`"$FACTORY" version`), "factory version v1.2.3 ")
	p.shell(commitAll + `; "$FACTORY" run loop`)
	diff := p.shell(`"$FACTORY" diff loop`)
	contains(t, "the prompt", diff, "Say hello.")
	contains(t, "the prompt", diff, "You are the builder")
}

func TestEveryExampleIsRun(t *testing.T) {
	script := testkit.Read("testdata/script/examples.txtar")
	examples, err := os.ReadDir("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	for _, example := range examples {
		if !strings.Contains(script, "factory run $EXAMPLES/"+example.Name()) {
			t.Errorf("testdata/script/examples.txtar does not run examples/%s", example.Name())
		}
	}
}
