package main

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// readmeShell stands in for go, since install_test.go installs and this is go test,
// and lets a command end by waiting for the operator.
const readmeShell = `
go() {
	case "$*" in
	'run ./cmd/factory '*) shift 2; factory "$@" ;;
	'install ./cmd/factory' | 'test ./...') ;;
	*) echo "no test runs: go $*"; exit 1 ;;
	esac
}
factory() { "$FACTORY" "$@" || [ $? = 3 ]; }
`

// readmeProject has a script in the place of every agent.
var readmeProject = map[string]string{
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
func blocks(language string) (found []string) {
	for _, m := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(testkit.Read("../../README.md"), -1) {
		found = append(found, m[1])
	}
	return found
}

func TestEveryCommandInTheREADMERuns(t *testing.T) {
	t.Parallel()
	p := newProject(t, readmeProject).with("FACTORY=" + factoryPath())
	if err := os.CopyFS(p.path("examples"), os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	p.write(".gitignore", testkit.Read("../../.gitignore"))
	p.write(".ralph/workflows/feature.yaml", blocks("yaml")[0])
	p.shell(commitAll)
	p.run(0, "validate", "feature")

	commands := strings.ReplaceAll(strings.Join(blocks("sh"), ""), "\\\n", "")
	if !strings.Contains(commands, "factory run") {
		t.Fatal("found no commands")
	}
	for line := range strings.Lines(commands) {
		if !strings.HasPrefix(line, "factory serve") {
			p.shell(readmeShell + line)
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
