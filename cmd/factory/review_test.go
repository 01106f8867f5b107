package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
	"github.com/ralphfactory/ralph-factory/internal/testkit/sandbox"
)

// threeTasks each write their id to a file, or the operator's note if they get one. B depends on A.
var threeTasks = map[string]string{
	"w.yaml": `workspace: worktree
steps: {id: a, run: 'grep -so louder "${RALPH_DIAGNOSTICS_FILE:-none}" > $RALPH_TASK.txt || echo $RALPH_TASK > $RALPH_TASK.txt', verify: 'true'}`,
	"stories.json": `{"userStories": [{"id": "A", "title": "Greet", "passes": false},
		{"id": "B", "title": "Wave", "dependsOn": ["A"], "passes": false}, {"id": "C", "title": "Shout", "passes": false}]}`,
}

func (p *project) branch(pipeline string) string {
	return strings.TrimSpace(p.fields("branch", "status", pipeline, "--json"))
}

// expectMorningDone follows the revision of B, the discarding of C and the merging of the rest.
func (p *project) expectMorningDone() {
	p.t.Helper()
	p.expect("landings", p.fields("task state landing", "status", "--json"), "A completed merged\nB completed merged\nC completed discarded\n")
	p.expect("main", p.shell("git grep '' main -- '?.txt' | cut -d : -f 2-"), "A.txt:A\nB.txt:louder\n")
	p.expect("what is kept", p.shell("git show $(git for-each-ref --format='%(refname)' 'refs/ralph/*/discarded'):C.txt"), "C\n")
	p.expect("ticks", fmt.Sprint(regexp.MustCompile(`true|false`).FindAllString(p.read("stories.json"), -1)), "[true true false]")
	p.expect("worktrees and branches", p.shell("git worktree list | grep -c .; git branch | grep -c ralph/"), "1\n2\n")
}

func TestReviewOnATerminal(t *testing.T) {
	t.Parallel()
	p := newProject(t, threeTasks)
	p.shell(commitAll)
	p.run(0, "run", "w.yaml", "--tasks", "stories.json")

	s := p.onTerminal(100, 24, "review").shows(`Review  w A: Greet`, `1 of 3`, `A.txt +\+1 -0`, `m merge · r revise · x discard`)
	s.press("n").shows(`w B: Wave`, `!A.txt`).press("d").shows(`\+B`, `!A.txt`)
	s.press("r").shows(`note:`).press("louder\r").shows(`from:`).press("\r").shows(`Revising w B`, `3 of 3`)
	s.press("x").shows(`cascade\?`).press("n").shows(`y discard it`).press("y").shows(`Discarded w C`, `1 of 3`)
	s.press("q").exits(0)

	s = p.onTerminal(140, 30, "watch", "B").shows(`B: Wave`, `v review`)
	s.press("v").shows(`You asked for`, `louder`).press("m").shows(`squash\?`).press("y").shows(`y merge it`).press("y")
	s.shows(`Pipelines`, `1/1  merged`).press("q").exits(0)
	p.expectMorningDone()
}

// morning is what the operator types.
var morning = [][]string{{"revise", "B", "--note", "louder"}, {"discard", "C"}, {"merge", "--all", "--squash"}}

func TestKilledInTheMorning(t *testing.T) {
	t.Parallel()
	for name, moments := range map[string][3]string{
		"early":  {"git *checkout*", "git *update-ref refs/ralph/*", "checkout ?.txt in *-scratch-*"},
		"midway": {"pre-commit", "git *commit-tree*", "prepared *refs/heads/main *"},
		"late":   {"committed *refs/heads/ralph/*", "git *update-ref -d*", "committed *refs/heads/main *"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newWiredProject(t)
			p.shell("git rm -q a.txt b.txt; git -c user.name=test -c user.email=test@localhost commit -qm tidy")
			for file, content := range threeTasks {
				p.write(file, content)
			}
			p.run(0, "run", "w.yaml", "--tasks", "stories.json")
			p.shell(fmt.Sprintf(`echo mine > "$(%s shell C --path)/unsaved"`, factoryPath()))
			for i, command := range morning {
				if !p.tripDuring(command, moments[i], 1, false) {
					t.Fatalf("%s never came to %s", command[0], moments[i])
				}
				p.run(0, "resume")
			}
			p.expectMorningDone()
			p.expect("main's commits", p.shell("git log --format=%s"), "Wave\nGreet\ntidy\nstart\n")
			p.expect("uncommitted work", p.shell("git show $(git for-each-ref --format='%(refname)' 'refs/ralph/*/discarded'):unsaved"), "mine\n")
		})
	}
}

func TestMorningOnACluster(t *testing.T) {
	t.Parallel()
	p := startCluster(t, []string{}).checkout(threeTasks)
	p.run(0, "run", "w.yaml", "--tasks", "stories.json")
	p.shell("git checkout -q " + p.branch("B") + "; echo mine > mine; git add mine; git -c user.name=u -c user.email=u@localhost commit -qm mine; git checkout -q main")
	p.expect("the reviews", p.fields("landing files.path", "review", "--json"), "ready A.txt\nready B.txt,mine\nready C.txt\n")
	for _, command := range morning {
		p.run(0, command...)
	}
	p.expectMorningDone()
	p.expect("the commit that was added by hand", p.read("mine"), "mine\n")
}

func TestEveryCommandOfTheFirstNightRuns(t *testing.T) {
	t.Parallel()
	const guide = "../../docs/first-night.md"
	p := newProject(t, map[string]string{
		"bin/go":  readmeProject["bin/go"],
		"TODO.md": blocksOf(guide, "markdown")[0],
		".ralph/config.yaml": `project: {testCommand: 'true'}
agents: {builder: &scripted {use: command, command: sh -e agent.sh}, reviewer: *scripted}`,
		"agent.sh": `say() { echo "$1" > "$RALPH_RESULT_FILE"; exit; }
case "$RALPH_STEP $RALPH_TASK $(cat)" in
review*) say '{"status": "complete", "verdict": "PASS"}' ;;
*'We keep no'*) ;;
'implement T-3'*) say '{"status": "blocked", "error": "Which data do we keep?"}' ;;
esac
echo work >> $RALPH_TASK.txt; say '{"status": "complete"}'`,
	})
	p = p.with("PATH=" + strings.Join([]string{p.path("bin"), filepath.Dir(factoryPath()), strings.TrimSpace(p.shell("echo $PATH"))}, ":"))
	p.shell("chmod +x bin/go; " + commitAll)
	for line := range strings.Lines(strings.Join(blocksOf(guide, "sh"), "")) {
		p.shell("{ " + line + "} || [ $? = 3 ]") // It may wait for the operator.
	}
	p.expect("main", p.shell("grep -c . T-*; git worktree list | grep -c .; grep -c '\\[x' TODO.md"), "T-1.txt:1\nT-2.txt:2\nT-3.txt:1\n1\n3\n")
}

func TestRealClaudeHearsAnInterruptionInTheSameConversation(t *testing.T) {
	t.Parallel()
	sandbox.Run(t, func(string) {
		const first, note, mine = "I will use the walrus approach.", "Use the otter approach instead.", "This is the operator speaking."
		marks := t.TempDir()
		hang := func(mark string) string { return "echo $$ > " + filepath.Join(marks, mark) + "; sleep 100" }
		model := mockmodel.StartFunc(t, func(r mockmodel.Request) mockmodel.Turn {
			switch {
			case r.Contains(mine):
				return sayDone
			case r.Contains(note):
				return mockmodel.Turn{Shell: "echo otter >> out.txt; " + hang("second")}
			default:
				return mockmodel.Turn{Text: first, Shell: "echo walrus > out.txt; " + hang("first")}
			}
		})
		p := newRealProject(t, "claude", "[{id: a, agent: cli, attempts: 1, prompt: Write out.txt, verify: grep otter out.txt}]", model)
		p.shell(commitAll)
		heard := func(words ...string) {
			t.Helper()
			for _, r := range model.Received() {
				if r.Contains(first) && r.Contains(words[0]) && r.Contains(words[len(words)-1]) {
					return
				}
			}
			t.Fatalf("no request has %q after the agent's own first words", words)
		}

		run := p.start("run", "w.yaml")
		testkit.AwaitPID(t, filepath.Join(marks, "first"))
		p.run(0, "interrupt", "w", "--note", note)
		testkit.AwaitPID(t, filepath.Join(marks, "second"))
		heard(note)

		t.Log("the handoff page's command opens that conversation too")
		p.run(0, "interrupt", "w")
		run.exits(3)
		open := regexp.MustCompile(`(?m)^\((cd .* --resume \S+)\)$`).FindStringSubmatch(testkit.Read(strings.TrimSpace(p.fields("handoff", "asks", "--json"))))
		if open == nil {
			t.Fatal("the handoff page has no command to take over with")
		}
		p.shell("PATH=" + filepath.Dir(factoryPath()) + string(os.PathListSeparator) + "$PATH; " + open[1] + " --print '" + mine + "'")
		heard(note, mine)
		p.run(0, "answer", "w", "done")
		p.run(0, "resume")
		p.expect("the work", p.shell("git show "+p.branch("w")+":out.txt"), "walrus\notter\n")
	})
}
