package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// readmeProject has a script in the place of every agent, and of go: install_test.go
// installs for real, and this is go test.
var readmeProject = map[string]string{
	"bin/go": `#!/bin/sh
case "$*" in
'run ./cmd/factory '*) shift 2; exec factory "$@" ;;
'install ./cmd/factory' | 'test ./...' | 'vet ./...') ;;
*) echo "no test runs: go $*"; exit 1 ;;
esac`,
	"prd.json": `{"userStories": [{"id": "A", "title": "Greet", "passes": false}]}`,
	".ralph/config.yaml": `agents:
  claude: &scripted {use: command, command: sh -e agent.sh}
  planner: *scripted
  builder: *scripted
  reviewer: *scripted`,
	"agent.sh": `case $RALPH_STEP in
plan) mkdir -p docs/plans; echo plan > docs/plans/$RALPH_PIPELINE.md ;;
*review* | accept) ;;
*) echo $RALPH_PIPELINE $RALPH_STEP > $RALPH_PIPELINE.txt ;;
esac
echo '{"status": "complete", "verdict": "PASS"}' > "$RALPH_RESULT_FILE"`,
}

// blocks returns the README's code blocks in one language.
func blocks(language string) []string { return blocksOf("../../README.md", language) }

func blocksOf(page, language string) (found []string) {
	for _, m := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(testkit.Read(page), -1) {
		found = append(found, m[1])
	}
	return found
}

func TestEveryCommandInTheREADMERuns(t *testing.T) {
	t.Parallel()
	p := newProject(t, readmeProject)
	p = p.with("PATH=" + strings.Join([]string{p.path("bin"), filepath.Dir(factoryPath()), strings.TrimSpace(p.shell("echo $PATH"))}, ":"))
	if err := os.CopyFS(p.path("examples"), os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	p.write(".gitignore", testkit.Read("../../.gitignore"))
	p.write(".ralph/workflows/feature.yaml", blocks("yaml")[0])
	p.shell("chmod +x bin/go; " + commitAll)

	commands := strings.ReplaceAll(strings.Join(blocks("sh"), ""), "\\\n", "")
	if !strings.Contains(commands, "factory run") {
		t.Fatal("found no commands")
	}
	for _, m := range regexp.MustCompile("`(factory [^`]+)`").FindAllStringSubmatch(testkit.Read("../../README.md"), -1) {
		commands += strings.ReplaceAll(m[1], "\n", " ") + "\n"
	}
	for line := range strings.Lines(commands) {
		if !strings.HasPrefix(line, "factory serve") {
			p.shell("{ " + line + "} || [ $? = 3 ]") // It may wait for the operator.
			continue
		}
		server, first := p.serve()
		contains(t, line, first, "Dashboard: http")
		server.signal(syscall.SIGINT)
		server.wait()
	}
	if states := p.fields("name state", "status", "--json"); strings.Contains(states, "aborted") || p.fields("kind", "asks", "--json") != strings.Repeat("approval\n", strings.Count(states, "paused")) {
		t.Errorf("a pipeline is stuck:\n%s%s", states, p.run(0, "asks").stdout.String())
	}
}
