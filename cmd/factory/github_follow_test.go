package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockgithub"
)

// In these tests each resume looks once, so what it has left alone shows too.

func (h hosted) act(script string) { testkit.Write(h.t, h.out+"/act", script) }

func TestOnGitHubTheSameFailureTwiceIsAnAsk(t *testing.T) {
	onGitHub(t, nil, func(h hosted) {
		issue, pull := h.labelled("Add a basket", ""), 2
		h.run(0, followIssues...)
		first := h.head(pull)
		h.Check(first, "test", "FAILURE", mockgithub.Log("--- FAIL: TestBasket (0.01s)"))
		h.Status(first, "deploy", "PENDING", "")
		h.run(0, "resume")
		h.expect("the head, while a check runs", h.head(pull), first)

		h.Status(first, "deploy", "SUCCESS", "")
		h.run(0, "resume")
		h.run(0, "resume")
		h.expect("runs, with no check on the new head", fmt.Sprint(h.runs(issue)), "2")

		h.Check(h.head(pull), "test", "FAILURE", mockgithub.Log("--- FAIL: TestBasket (0.73s)"))
		h.run(3, "resume")
		h.expect("the Ask", h.fields("step reason attempts", "asks", "--json"), "build same_error 2\n")
		h.expect("runs", fmt.Sprint(h.runs(issue)), "2")
		h.says(issue, "Paused")
		h.run(0, "answer", "1", "retry", "--note", "It is the rounding.")
		h.run(0, "resume")
		contains(t, "the prompt", h.prompts(issue), "It is the rounding.")

		// The operator may mend it by hand.
		for _, status := range []int{0, 3} {
			h.Check(h.head(pull), "test", "FAILURE", "")
			h.run(status, "resume")
		}
		h.shell("echo mended > " + strings.TrimSpace(h.run(0, "shell", "1", "--path").output()) + "/1.txt")
		h.run(0, "answer", "1", "done")
		h.run(0, "resume")
		h.expect("the file", h.remote("show "+h.head(pull)+":1.txt"), "mended\n")

		// A pull request that is closed is not answered with another, until the issue is labelled again.
		h.Close(pull)
		contains(t, "the warning", h.run(0, followIssues...).stderr.String(), "the task 1 is not started again")
		h.expect("landings", h.fields("landing", "status", "--json"), "discarded\n")
		h.says(issue, "Discarded")
		contains(t, "the refusal", h.run(1, "merge", "1").stderr.String(), "it was discarded\n")
		h.Label(issue, mockgithub.Maintainer, "ralph")
		h.run(0, followIssues...)
		h.says(issue, "/pull/3")
	})
}

func TestOnGitHubOthersCommitsAreKept(t *testing.T) {
	onGitHub(t, map[string]string{"1.txt": "start\n"}, func(h hosted) {
		issue, pull := h.labelled("Add a basket", ""), 2
		h.run(0, followIssues...)
		branch := h.Field(pull, "headRefName")

		theirs := h.colleague(branch, "echo help > help.txt")
		h.colleague("main", "echo other >> 1.txt; echo theirs > base.txt")
		h.run(0, "resume")
		h.expect("the conflict", h.Field(pull, "mergeable")+" "+h.remote("show "+branch+":1.txt"), "MERGEABLE start\nother\nwork\n")
		h.remote("merge-base --is-ancestor " + theirs + " " + branch)
		h.expect("its own files", h.fields("files.path", "review", fmt.Sprint(issue), "--json"), "1.txt,help.txt\n")

		// One push comes before the revision, and one while its agent works.
		h.colleague(branch, "echo before > help.txt")
		h.act(`cp help.txt seen.txt; (cd "$OUT"; git clone -qb ` + branch + ` "$REMOTE" late; cd late; echo late > late.txt; git add .; git -c user.name=c -c user.email=c@localhost commit -qm Late; git push -q)`)
		h.Review(pull, mockgithub.Viewer, "COMMENTED", "Please copy it.")
		h.run(0, "resume")
		h.expect("both", h.remote("show "+branch+":seen.txt "+branch+":late.txt"), "before\nlate\n")
		h.says(pull, h.head(pull))

		// A branch that they have rewritten goes on from theirs, even if it is deleted here.
		rewritten := h.colleague(branch, "git reset -q --hard origin/main; echo anew > 1.txt")
		h.act("echo more >> 1.txt")
		h.Review(pull, mockgithub.Maintainer, "CHANGES_REQUESTED", "More.")
		h.run(0, "resume")
		h.expect("the parent", h.remote("rev-parse "+branch+"^"), rewritten+"\n")
		h.shell("git branch -D " + branch)
		h.Review(pull, mockgithub.Maintainer, "CHANGES_REQUESTED", "Yet more.")
		h.run(0, "resume")
		h.expect("the file", h.remote("show "+branch+":1.txt"), "anew\nmore\nmore\n")

		// The base was red, and is mended.
		runs := h.runs(issue)
		h.Check(strings.TrimSpace(h.remote("rev-parse main")), "test", "FAILURE", "")
		h.Check(h.head(pull), "test", "FAILURE", "")
		mended := h.colleague("main", "echo mended > ci.txt")
		h.Check(mended, "test", "SUCCESS", "")
		h.run(0, "resume")
		h.remote("merge-base --is-ancestor " + mended + " " + branch)
		h.expect("runs", fmt.Sprint(h.runs(issue)), fmt.Sprint(runs))
	})
}

func TestOnGitHubWhatOthersHaveDroppedStaysOut(t *testing.T) {
	onGitHub(t, nil, func(h hosted) {
		issue, pull := fmt.Sprint(h.labelled("Add a basket", "")), 2
		h.run(0, followIssues...)
		branch := h.Field(pull, "headRefName")
		files := func(name string) string { return h.remote("ls-tree --name-only " + name + " -- 1.txt a b c") }

		h.colleague(branch, "git reset -q --hard origin/main; touch a")
		h.act("cp a b")
		h.run(0, "revise", issue, "--note", "Copy it.")
		h.expect("the revision", files(branch), "a\nb\n")

		h.act(`touch c; git -C "$REMOTE" update-ref refs/heads/` + branch + " " + branch + "^")
		h.run(3, "revise", issue, "--note", "More.")
		contains(t, "the Ask", h.fields("error", "asks", "--json"), "someone has rewritten")
		h.shell("git -C " + strings.TrimSpace(h.run(0, "shell", issue, "--path").stdout.String()) + " reset -q --hard HEAD~2")
		h.run(0, "answer", issue, "retry")
		h.run(0, "resume")

		h.Check(h.colleague(branch, "git reset -q --hard origin/main; touch c"), "test", "FAILURE", "")
		contains(t, "the warning", h.run(0, "merge", issue).stderr.String(), "failed checks: ")
		h.expect("main", files("main"), "c\n")
	})
}

func TestOnGitHubADependantOfClosedWorkIsStranded(t *testing.T) {
	onGitHub(t, nil, func(h hosted) {
		first, second := h.labelled("First", ""), h.labelled("Second", "")
		h.Block(second, first)
		h.run(0, followIssues...)

		h.Review(3, mockgithub.Maintainer, "COMMENTED", "", mockgithub.Line{Path: "1.txt", Line: 1, Body: "Mind this line."})
		h.Review(3, mockgithub.Maintainer, "CHANGES_REQUESTED", "See above.")
		h.run(0, "resume")
		contains(t, "the revision", h.fields("revisions", "review", "1", "--json"), "Mind this line.")

		h.Close(3)
		h.run(0, "resume")
		h.says(second, "Stranded")
	})
}

func TestOnGitHubAStackIsMerged(t *testing.T) {
	onGitHub(t, nil, func(h hosted) {
		for n := 1; n <= 3; n++ {
			h.labelled(fmt.Sprint("Part ", n), "")
		}
		h.Block(2, 1)
		h.Block(3, 2)
		h.act(`echo "part $RALPH_TASK" > all.txt`) // Each rewrites the line, so a plain merge of the squash would conflict.
		h.run(0, followIssues...)

		h.SquashAndDelete(4)
		h.run(0, "resume")
		h.expect("the pull request in place of 5", h.Field(5, "state")+" "+h.Field(7, "baseRefName")+" "+h.Field(7, "mergeable"), "CLOSED main MERGEABLE")
		h.says(2, "/pull/7")

		h.run(0, "merge", "3", "--squash")
		h.expect("main", h.remote("log --format=%s main")+h.remote("show main:all.txt"), "Part 3\nPart 2\nPart 1\nstart\npart 3\n")
		h.expect("landings", h.fields("landing", "status", "--json"), "merged\nmerged\nmerged\n")
		h.expect("runs", fmt.Sprint(h.runs(1), h.runs(2), h.runs(3)), "1 1 1")
		h.expect("the checkout", h.shell("git log --format=%s"), "start\n")
		h.says(3, "Merged")

		// A revision of merged work, and a new issue, both start from what GitHub has.
		h.act(`cat all.txt > "after-$RALPH_TASK.txt"`)
		h.run(0, "revise", "3", "--note", "Copy it.")
		h.expect("the revision", h.remote("diff --name-only main..."+h.head(8)), "after-3.txt\n")
		h.labelled("Later", "")
		h.run(0, followIssues...)
		h.expect("the new issue's work", h.remote("show "+h.head(10)+":after-9.txt"), "part 3\n")
	})
}

func TestOnGitHubAForkGetsTheBranch(t *testing.T) {
	doubted := strings.Replace(builder, `proof: "off"`, "proof: report", 1)
	onGitHub(t, map[string]string{"w.yaml": doubted, "a_test.go": "package a\n\nfunc TestA(t *testing.T) {\n}\n"}, func(h hosted) {
		issue, pull := h.labelled("Add a basket", ""), 2
		for env, want := range map[string]string{"GH_ENTERPRISE_TOKEN=": "gh is not logged in", "GH_ENTERPRISE_TOKEN=expired": "gh is not logged in", "PATH=" + h.withoutGh(): "gh is not on the PATH"} {
			contains(t, env, h.with(env).run(2, "run", "w.yaml", "--tasks", "github").stderr.String(), want)
		}
		h.expect("runs", fmt.Sprint(h.runs(issue)), "0")

		h.shell("git remote rename origin upstream; git remote add mine " + h.Fork(mockgithub.Viewer) + "; git config remote.pushDefault mine")
		h.act(`printf 'package a\n\nfunc TestA(t *testing.T) {\n\tt.Skip()\n}\n' > a_test.go`)
		h.run(0, followIssues...)
		h.expect("the branches upstream", h.remote("branch"), "* main\n")
		h.expect("the pull request", h.Field(pull, "isCrossRepository")+" "+h.Field(pull, "isDraft"), "true true")
		holds(t, "the body", h.Field(pull, "body"), "**Proof:** doubted", "Doubt: a_test.go")

		h.act(`printf 'package a\n\nfunc TestB(t *testing.T) {\n\tt.Skip()\n}\n' > b_test.go`)
		h.run(0, "revise", "1", "--note", "More.")
		h.says(pull, "The revision up to "+h.head(pull)+" needs a second look.")
	})
}

func (h hosted) withoutGh() string {
	dir := h.t.TempDir()
	if err := testkit.Toolbox(dir); err != nil {
		h.t.Fatal(err)
	}
	return dir
}

func TestOnGitHubLimitsAndOutagesAreWaitedOut(t *testing.T) {
	onGitHub(t, nil, func(h hosted) {
		issue, pull := h.labelled("Add a basket", ""), 2
		h.Fail(
			mockgithub.Fault{Match: "issues(", Status: 200, Body: `{"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded for user ID 1."}]}`},
			mockgithub.Fault{Match: "/permission", Status: 403, Header: map[string]string{"Retry-After": "1"}, Body: `{"message": "You have exceeded a secondary rate limit."}`},
			mockgithub.Fault{Match: "addComment", Status: 504, Applied: true},
			mockgithub.Fault{Match: "createPullRequest", Status: 502, Applied: true},
			mockgithub.Fault{Match: "reviews(", Status: 503},
		)
		h.background(append(followIssues, "--wait")...)
		h.says(issue, "Ready for review")
		h.await("every fault to be met", func() bool { return h.Faults() == 0 })
		h.Squash(pull)
		holds(t, "the transcript", h.succeeds(), "trying again in 1s: gh api graphql: exit status 1: API rate limit exceeded")
		h.says(issue, "Merged")
		h.expect("pull requests and failures", fmt.Sprint(h.Count("createPullRequest"))+h.fields("error", "failures", "--json"), "1")
	})
}

func TestOnGitHubALabelStartsTheWork(t *testing.T) {
	onGitHub(t, nil, func(h hosted) {
		h.Edit(h.labelled("Held", ""), mockgithub.Stranger, "stranger's order")
		h.background("serve", "--listen", "127.0.0.1:0", "--tasks", "github", "--label", "ralph", "--workflow", "w.yaml", "--follow")
		h.await("the first look", func() bool { return strings.Contains(h.transcript(), "is left out") })
		issue := h.labelled("Add a basket", "")
		h.says(issue, "/pull/3")
		h.Review(3, mockgithub.Maintainer, "CHANGES_REQUESTED", "More.")
		h.says(3, "has been worked on")
		h.Squash(3)
		h.says(issue, "Merged")
		h.expect("tasks", h.fields("task", "status", "--json"), "2\n")
		h.expect("warnings", fmt.Sprint(strings.Count(h.transcript(), "it has been edited by stranger")), "1")
	})
}

func TestOnGitHubTheNightlyRecipeWorks(t *testing.T) {
	recipe := regexp.MustCompile("(?s)```sh nightly\n(.*?)```").FindStringSubmatch(testkit.Read("../../docs/github.md"))[1]
	onGitHub(t, map[string]string{".ralph/workflows/task.yaml": builder}, func(h hosted) {
		testkit.Write(t, h.out+"/nightly.sh", recipe)
		night := func() string {
			return h.shell(`project=$PWD; cd /; PATH=$PATH:$(dirname "` + factoryPath() + `") sh "$OUT/nightly.sh" "$project"`)
		}
		first := h.labelled("Add a basket", "")
		contains(t, "the report", night(), "/pull/2")

		h.Review(2, mockgithub.Maintainer, "CHANGES_REQUESTED", "More.")
		second := h.labelled("Add a checkout", "")
		night()
		h.says(2, h.head(2))
		h.says(second, "/pull/4")

		h.Squash(2)
		night()
		h.says(first, "Merged")
		h.expect("runs", fmt.Sprint(h.runs(first), h.runs(second)), "2 1")
	})
}
