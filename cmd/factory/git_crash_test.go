package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

var gitCrashRounds = flag.Int("git-crashes", 2, "how many projects TestKilledAtAnyMomentOfGitsWork kills, three times each")

// tripwire is called before each git command, and by hooks and filters within
// them. At the $NTH call whose words match $TRIP it kills the factory and, if
// $WITH_GIT is set, the git command that has called it.
const tripwire = `#!/bin/sh
case "$*" in $TRIP) ;; *) exit 0 ;; esac
echo >> "$WIRE/calls"
[ "$(wc -l < "$WIRE/calls")" -ge "$NTH" ] && mkdir "$WIRE/tripped" 2>/dev/null || exit 0
echo "$*" > "$WIRE/where"
until [ -s "$WIRE/pid" ]; do sleep 0.01; done
kill -9 "$(cat "$WIRE/pid")"
[ -z "$WITH_GIT" ] || kill -9 0
`

// mergingWorkflow has a step in the pipeline's worktree, and then two in worktrees of their own.
const mergingWorkflow = `land: merge
agents: {a: {use: command, command: 'echo $RALPH_STEP | tee NAME-$RALPH_STEP > NAME-$RALPH_STEP.txt; echo "{\"status\": \"complete\"}" > "$RALPH_RESULT_FILE"'}}
steps:
  - {id: first, run: echo NAME > NAME.txt}
  - {id: left, needs: first, agent: a}
  - {id: right, needs: first, agent: a}
`

// wiredProject is a repository whose git calls the tripwire.
type wiredProject struct {
	*project
	// armed is a PATH whose git calls it before each command, too.
	armed string
}

func newWiredProject(t *testing.T) wiredProject {
	t.Helper()
	p := newProject(t, map[string]string{"a.txt": "old\n", "b.txt": "old\n", ".gitattributes": "*.txt filter=wire\n"})
	for _, name := range []string{"a", "b"} {
		p.write(name+".yaml", strings.ReplaceAll(mergingWorkflow, "NAME", name))
	}
	p.shell(commitAll + `; git config filter.wire.smudge '[ -z "$TRIP" ] || tripwire checkout %f in $PWD; cat'`)
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	const hook = "#!/bin/sh\n[ -n \"$TRIP\" ] || exit 0\n"
	bin := t.TempDir()
	for path, script := range map[string]string{
		filepath.Join(bin, "tripwire"):             tripwire,
		filepath.Join(bin, "git"):                  "#!/bin/sh\ntripwire git \"$@\"\nexec '" + git + "' \"$@\"\n",
		p.path(".git/hooks/pre-commit"):            hook + "tripwire pre-commit\n",
		p.path(".git/hooks/reference-transaction"): hook + "tripwire $1 $(cut -d ' ' -f 3) for $GIT_REFLOG_ACTION in $PWD\n",
	} {
		testkit.Write(t, path, script)
		if err := os.Chmod(path, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return wiredProject{p, bin + ":" + strings.TrimSpace(p.shell("echo $PATH"))}
}

// next returns the command that gets the two pipelines further.
func (p wiredProject) next() []string {
	if p.fields("id", "status", "--json") == "" {
		return []string{"run", "a.yaml", "b.yaml"}
	}
	return []string{"resume"}
}

// trip runs the factory until the tripwire kills it, and reports whether that happened.
func (p wiredProject) trip(pattern string, nth int, withGit bool) bool {
	return p.tripDuring(p.next(), pattern, nth, withGit)
}

// tripDuring is trip for any command.
func (p wiredProject) tripDuring(command []string, pattern string, nth int, withGit bool) bool {
	wire := p.t.TempDir()
	env := []string{"PATH=" + p.armed, "WIRE=" + wire, "TRIP=" + pattern, fmt.Sprint("NTH=", nth)}
	if withGit {
		env = append(env, "WITH_GIT=1")
	}
	defer os.Mkdir(filepath.Join(wire, "tripped"), 0o700) //nolint:errcheck // It disarms a wire that has not tripped.
	victim := p.with(env...).start(command...)
	testkit.Write(p.t, filepath.Join(wire, "pid"), fmt.Sprint(victim.cmd.Process.Pid))
	killed := victim.wait() == -1
	p.t.Logf("killed: %v, with git: %v, at: %s", killed, withGit, testkit.Read(filepath.Join(wire, "where")))
	return killed
}

func (p wiredProject) expectAllToLand() {
	p.t.Helper()
	p.run(0, p.next()...)
	p.expect("states", p.fields("state", "status", "--json"), "completed\ncompleted\n")
	p.expect("the final tree", p.shell("git grep '' main -- '*.txt' | cut -d : -f 2-"),
		"a-left.txt:left\na-right.txt:right\na.txt:a\nb-left.txt:left\nb-right.txt:right\nb.txt:b\n")
	p.expect("the checkout and its locks", p.shell("git status --porcelain; find .git/ -maxdepth 3 -name '*.lock' ! -path '.git/worktrees/*'"), "")
	p.expect("branches and worktrees", p.shell("git branch | grep -c ralph/; git worktree list | grep -c /worktrees/"), "2\n2\n")
}

func TestKilledDuringGitsWork(t *testing.T) {
	t.Parallel()
	for moment, pattern := range map[string]string{
		"making the branch":       "prepared refs/heads/ralph/*",
		"checking out":            "checkout b.txt in */worktrees/*",
		"a commit hook":           "pre-commit",
		"a commit":                "prepared HEAD refs/heads/ralph/* for in */worktrees/*",
		"merging a step":          "prepared *refs/heads/ralph/* for merge *",
		"checking a step's merge": "checkout ?-*.txt in */worktrees/????????????",
		"merging in scratch":      "checkout ?-*.txt in *-scratch-*",
		"updating the checkout":   "checkout ?-right.txt in PROJECT",
		"moving the branch":       "prepared *refs/heads/main *",
		"having moved the branch": "committed *refs/heads/main *",
	} {
		for _, withGit := range []bool{false, true} {
			t.Run(fmt.Sprint(moment, " with git ", withGit), func(t *testing.T) {
				t.Parallel()
				p := newWiredProject(t)
				if !p.trip(strings.Replace(pattern, "PROJECT", "*/"+filepath.Base(p.dir), 1), 1, withGit) {
					t.Fatal("the moment never came")
				}
				p.expectAllToLand()
			})
		}
	}
}

func TestKilledAtAnyMomentOfGitsWork(t *testing.T) {
	t.Parallel()
	for round := range *gitCrashRounds {
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			t.Parallel()
			p := newWiredProject(t)
			p.trip("*", 1+rand.N(200), true)
			victim := p.start(p.next()...)
			time.Sleep(rand.N(500 * time.Millisecond)) // The moment itself is what is varied.
			_ = victim.cmd.Process.Kill()              // It may have finished.
			victim.wait()
			p.trip("[cp]*", 1+rand.N(40), true) // Within a git command.
			p.expectAllToLand()
		})
	}
}
