package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockgithub"
)

// These tests run the real gh against a mock of GitHub, whose remote is a real bare repository.

// builder appends to a file named after its task, and keeps each prompt. It runs $OUT/act instead, if there is one.
const builder = `
agents:
  builder:
    use: command
    command: |
      cat >> "$OUT/prompts-$RALPH_TASK"
      echo run >> "$OUT/runs-$RALPH_TASK"
      if grep -q '^<<<<<<<' *.txt; then sed -i '/^[<=>]/d' *.txt
      elif [ -e "$OUT/act" ]; then . "$OUT/act"
      else echo work >> "$RALPH_TASK.txt"; fi
      echo '{"status": "complete", "summary": "Did it for @stranger. Fixes #1"}' > "$RALPH_RESULT_FILE"
steps: {id: build, agent: builder, prompt: "Do {{task.id}}.", verify: '! grep -r broken --include=*.txt .', proof: "off"}
`

// hosted is a project whose origin is on the mock.
type hosted struct {
	*project
	*mockgithub.Server
	t *testing.T
	// out is a folder outside the repository.
	out string
	// ended gets the outcome of the command in the background.
	ended chan error
}

func onGitHub(t *testing.T, files map[string]string, test func(h hosted)) {
	t.Parallel()
	mockgithub.Run(t, func(github *mockgithub.Server) {
		p, out := newProject(t, map[string]string{"w.yaml": builder}), t.TempDir()
		p.write(".ralph/config.yaml", "defaults: {backoff: 1ms}\npoll: 200ms\n")
		for name, content := range files {
			p.write(name, content)
		}
		p.env = append(github.Env(), "OUT="+out, "REMOTE="+github.Remote)
		p.shell(commitAll + `; git remote add origin "$REMOTE"; git push -qu origin main`)
		test(hosted{p, github, t, out, make(chan error, 1)})
	})
}

// labelled opens an issue as a stranger, and has a maintainer label it.
func (h hosted) labelled(title, body string) int {
	n := h.Issue(mockgithub.Stranger, title, body)
	h.Label(n, mockgithub.Maintainer, "ralph")
	return n
}

func (h hosted) prompts(task int) string {
	return testkit.Read(filepath.Join(h.out, fmt.Sprint("prompts-", task)))
}

func (h hosted) runs(task int) int {
	return strings.Count(testkit.Read(filepath.Join(h.out, fmt.Sprint("runs-", task))), "\n")
}

func (h hosted) head(pull int) string { return h.Field(pull, "headRefOid") }

func (h hosted) remote(command string) string { return h.shell(`git --git-dir "$REMOTE" ` + command) }

// colleague runs a script in a clone that is on a branch, and pushes what it has changed.
func (h hosted) colleague(branch, script string) string {
	return strings.TrimSpace(h.shell(fmt.Sprintf(`cd "$(mkdir "$OUT/clone-$$" && echo "$OUT/clone-$$")"; git clone -qb %s "$REMOTE" .
		git config user.name colleague; git config user.email c@localhost; %s; git add -A; git commit -qm Help --allow-empty; git push -qf; git rev-parse HEAD`, branch, script)))
}

func (h hosted) await(what string, condition func() bool) {
	h.t.Helper()
	if !testkit.Poll(func() bool { return len(h.ended) > 0 || condition() }) || !condition() {
		h.t.Fatalf("gave up waiting for %s\n%s", what, h.transcript())
	}
}

// background starts a command, and starts it again as resume --wait whenever it is killed. Its process id is in $OUT/pid.
func (h hosted) background(args ...string) {
	var running sync.WaitGroup
	h.t.Cleanup(running.Wait)
	running.Go(func() {
		for ; ; args = []string{"resume", "--wait"} {
			cmd := h.command()
			cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `echo $$ >> "$OUT/pids"; echo $$ > "$OUT/pid"; exec "$@" >> "$OUT/transcript" 2>&1`, "sh", factoryPath()}, args...)
			if err := cmd.Run(); cmd.ProcessState == nil || cmd.ProcessState.Exited() || h.t.Context().Err() != nil {
				h.ended <- err
				return
			}
		}
	})
}

// succeeds waits for the command in the background, and returns what it has printed.
func (h hosted) succeeds() string {
	h.t.Helper()
	h.await("the command's end", func() bool { return len(h.ended) > 0 })
	if err := <-h.ended; err != nil {
		h.t.Fatalf("%v\n%s", err, h.transcript())
	}
	return h.transcript()
}

func (h hosted) transcript() string { return testkit.Read(filepath.Join(h.out, "transcript")) }

// says waits until an issue's one comment holds a text.
func (h hosted) says(issue int, want string) {
	h.t.Helper()
	h.await(fmt.Sprintf("%q on issue %d", want, issue), func() bool { return strings.Contains(strings.Join(h.Posted(issue), ""), want) })
	h.expect("comments", fmt.Sprint(len(h.Posted(issue))), "1")
}

// pushed waits until a pull request has a new head, and returns that.
func (h hosted) pushed(pull int, before string) string {
	h.t.Helper()
	h.await(fmt.Sprint("a push to pull request ", pull), func() bool { return h.head(pull) != before })
	return h.head(pull)
}

func lacks(t *testing.T, what, got string, unwanted ...string) {
	t.Helper()
	for _, text := range unwanted {
		if strings.Contains(got, text) {
			t.Errorf("%s holds %q:\n%s", what, text, got)
		}
	}
}

func holds(t *testing.T, what, got string, wanted ...string) {
	t.Helper()
	for _, text := range wanted {
		contains(t, what, got, text)
	}
}

const template = "<!-- Thanks! -->\r\n## Description\r\n\r\n## How was it tested?\r\n\r\n## Checklist\r\n- [ ] I have read the guide\r\n"

var followIssues = []string{"run", "w.yaml", "--tasks", "github", "--label", "ralph", "--follow"}

func TestOnGitHubAnIssueBecomesAMergedPullRequest(t *testing.T) {
	onGitHub(t, map[string]string{".github/PULL_REQUEST_TEMPLATE.md": template}, func(h hosted) {
		h.story()
		holds(t, "the transcript", h.transcript(), "the pull request's checks fail: CI / test", "a review asks for changes", "its pull request has been merged")
		h.expect("the agents' runs", fmt.Sprint(h.runs(2), h.runs(3)), "3 1")
	})
}

// The factory is killed right after each change that it makes on GitHub, before it hears of that: each comment
// and each edit of one, each pull request, each push and the move to another base. It is also killed in each kind of attempt.
func TestOnGitHubNothingIsPostedTwiceWhereverTheFactoryIsKilled(t *testing.T) {
	onGitHub(t, map[string]string{".github/PULL_REQUEST_TEMPLATE.md": template}, func(h hosted) {
		const kill = `kill -9 "$(cat "$OUT/pid")"`
		testkit.Write(t, h.Remote+"/hooks/post-receive", "#!/bin/sh\n"+kill+"\n")
		testkit.Write(t, h.out+"/act", `if [ $(($(wc -l < "$OUT/runs-$RALPH_TASK") % 2)) = 1 ]; then `+kill+`; exit; fi; echo work >> "$RALPH_TASK.txt"`)
		h.shell(`chmod +x "$REMOTE/hooks/post-receive"`)
		h.After(func(string) {
			if pid, err := strconv.Atoi(strings.TrimSpace(testkit.Read(h.out + "/pid"))); err == nil {
				_ = syscall.Kill(pid, syscall.SIGKILL) // It may be dead already.
			}
		})
		h.story()
		if starts := strings.Count(testkit.Read(h.out+"/pids"), "\n"); starts < 15 {
			t.Errorf("the factory was started only %d times", starts)
		}
	})
}

// story takes two issues to main. Issue 1 is a bystander, and the pull requests are 4 and 5.
func (h hosted) story() {
	t := h.t
	h.Issue(mockgithub.Maintainer, "Another matter", "")
	first := h.labelled("Add a basket; $(touch $OUT/pwned)", "It holds goods. `touch $OUT/pwned`<!-- unseen order -->")
	for i := range 3 {
		h.Comment(first, mockgithub.Stranger, "stranger's order")
		h.Comment(first, mockgithub.Maintainer, fmt.Sprint("advice ", i))
	}
	second := h.labelled("Add a checkout", "")
	h.Block(second, first)
	h.background(append(followIssues, "--wait")...)

	h.says(second, "Ready for review")
	h.says(first, "/pull/4")
	holds(t, "the prompt", h.prompts(first), "It holds goods", "advice 0", "advice 2")
	holds(t, "the body", h.Field(4, "body"), "Closes #2", "## Description\n\n> build: Did it for @\u2060stranger. Fixes issue #1",
		"## How was it tested?\n\nThese passed before this was pushed:\n\n```\n! grep -r broken", "- [ ] I have read the guide")
	h.expect("the bases", h.Field(4, "baseRefName")+" "+h.Field(5, "baseRefName"), "main "+h.Field(4, "headRefName"))

	head := h.head(4)
	h.Check(strings.TrimSpace(h.remote("rev-parse main")), "lint", "FAILURE", "")
	h.Check(head, "test", "", "")
	h.Check(head, "lint", "FAILURE", mockgithub.Log("old.go:1: lint that main has too"))
	h.Check(head, "slow", "CANCELLED", "")
	h.Check(head, "test", "FAILURE", mockgithub.Log("\x1b[31m--- FAIL: TestBasket\x1b[0m", "basket_test.go:7: got 1, want 2"))
	head = h.pushed(4, head)
	holds(t, "the prompt", h.prompts(first), "CI / test has failed", "basket_test.go:7: got 1, want 2")

	h.Check(head, "test", "SUCCESS", "")
	h.Review(4, mockgithub.Stranger, "CHANGES_REQUESTED", "stranger's order")
	h.Review(4, mockgithub.Maintainer, "CHANGES_REQUESTED", "Nearly.",
		mockgithub.Line{Path: "2.txt", Line: 1, Body: "Name it."}, mockgithub.Line{Path: "2.txt", Line: 2, Body: "Test it."}, mockgithub.Line{Path: "2.txt", Body: "Move it."})
	head = h.pushed(4, head)
	h.says(4, head)
	holds(t, "the prompt", h.prompts(first), "Nearly.", "On 2.txt:1", "Name it.", "Move it.")
	lacks(t, "the prompt", h.prompts(first), "stranger's order", "unseen order", "lint that main has too", "Syncing repository", "In progress")

	h.Squash(4)
	h.says(first, "Merged")
	h.await("the dependant to move", func() bool { return h.Field(5, "baseRefName") == "main" })
	h.expect("the dependant's changes", h.remote("diff --name-only main..."+h.head(5)), "3.txt\n")
	h.Squash(5)
	h.succeeds()
	h.says(second, "Merged")

	h.expect("main", h.remote("grep -c work main -- '*.txt'"), "main:2.txt:3\nmain:3.txt:1\n")
	h.expect("issues", h.Field(1, "state")+" "+h.Field(first, "state")+" "+h.Field(second, "state"), "OPEN CLOSED CLOSED")
	h.expect("pipelines", h.fields("task state landing", "status", "--json"), "2 completed merged\n3 completed merged\n")
	h.expect("pull requests, comments and merges", fmt.Sprint(h.Count("createPullRequest"), h.Count("addComment"), h.Count("mergePullRequest")), "2 3 0")
	h.shell(`test ! -e "$OUT/pwned"`)
}
