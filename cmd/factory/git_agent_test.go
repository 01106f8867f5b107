package main

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

var agentSeeds = flag.Int("agent-seeds", 6, "how many random agents TestAnyGitCommandsLoseNothing runs")

// gitProject is a repository whose agent, a, runs a script and says that it is done.
// The folder $OUT lies outside it, and $OUT/calls has a line for each of the agent's attempts.
type gitProject struct{ *project }

const (
	oneStep  = "land: merge\nsteps: {id: work, agent: a}\n"
	twoSteps = "land: merge\nsteps: [{id: one, run: echo one | tee first.txt >> hours.txt}, {id: work, agent: a}]\n"
)

// newGitProject runs before in the folder, and commits all that is there.
func newGitProject(t *testing.T, workflow, before, agent string) gitProject {
	t.Helper()
	out := t.TempDir()
	testkit.Write(t, out+"/agent", agent+"\n")
	p := newProject(t, map[string]string{"w.yaml": workflow, "hours.txt": "9\n", ".ralph/config.yaml": `defaults: {backoff: 1ms}
agents:
  a:
    use: command
    command: |
      echo >> "$OUT/calls"; . "$OUT/agent"
      echo '{"status": "complete", "summary": "Added loans"}' > "$RALPH_RESULT_FILE"
`}).with("OUT="+out, "GIT_EDITOR=true")
	p.shell("git config --global user.name test; git config --global user.email test@localhost; git init -qb main\n" + hookWriter + before + "\ngit add -A; git commit -qm start --no-verify")
	return gitProject{p}
}

// hookWriter defines "hook FILE SCRIPT" for a shell.
const hookWriter = `hook() { mkdir -p "$(dirname "$1")"; printf '#!/bin/sh\n%s\n' "$2" > "$1"; chmod +x "$1"; }
`

// prints fails the test unless a script prints what is wanted. In it $BRANCH is the branch of the only pipeline.
func (p gitProject) prints(script, want string) {
	p.t.Helper()
	p.expect(script, strings.TrimSpace(p.shell(hookWriter+"BRANCH=$(git for-each-ref --format='%(refname:short)' refs/heads/ralph)\n"+script)), want)
}

func (p gitProject) asks(t *testing.T, want string) {
	p.t.Helper()
	contains(t, "the Ask", p.fields("failure_type error", "asks", "--json"), want)
}

// gitCase is a run of w.yaml, which is oneStep unless it is given.
type gitCase struct {
	// before is run ahead of the first commit, and after behind it.
	workflow, before, after, agent string
	// ask is part of the Ask that the run must end with, or "" if it must complete. Said is part of its transcript.
	ask, said string
	// check must print want at the end.
	check, want string
}

func runGitCases(t *testing.T, cases map[string]gitCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newGitProject(t, cmp.Or(c.workflow, oneStep), c.before, c.agent)
			p.shell(hookWriter + c.after)
			run := p.start("run", "w.yaml")
			if c.ask == "" {
				run.exits(0)
			} else {
				run.exits(3)
				p.asks(t, c.ask)
			}
			contains(t, "the transcript", run.stdout.String(), c.said)
			gitProject{p.with("F=" + factoryPath())}.prints(c.check, c.want)
		})
	}
}

const (
	withSubmodule = `git init -qb main $OUT/lib; echo code > $OUT/lib/code; git -C $OUT/lib add .; git -C $OUT/lib commit -qm lib
		git -c protocol.file.allow=always submodule add -q $OUT/lib lib`
	withWinter = "git checkout -qb winter; echo 10 > hours.txt; git commit -qam winter; git checkout -q main"
	onlyRef    = "$(git for-each-ref --format='%(refname)' refs/ralph)"
	// keptAfterGC prints a file of the worktree, once the pipeline has been cancelled and collected.
	keptAfterGC = "$F cancel w > /dev/null; $F gc --older-than 0s > /dev/null; cat $($F shell w --path)/"
	// keptAside prints a file of a folder that was moved aside when the step was skipped.
	keptAside = "$F answer w skip > /dev/null; $F resume > /dev/null; $F gc --older-than 0s > /dev/null; cat ~/.local/state/ralph/*/worktrees/lost-*/"
)

func TestAgentsGitLosesNoWork(t *testing.T) {
	t.Parallel()
	const nested = "mkdir -p web; cd web; git init -q; echo app > app.js; git add .; git commit -qm own || true; cd ..; git add -A"
	runGitCases(t, map[string]gitCase{
		"a nested repository":          {agent: nested, ask: "web/ is a git repository of its own", check: keptAfterGC + "web/app.js", want: "app"},
		"a nested repository, skipped": {agent: nested, ask: "web/", check: keptAside + "web/app.js", want: "app"},
		"a submodule that git is told to overlook": {
			before: withSubmodule + "; git config -f .gitmodules submodule.lib.ignore dirty", agent: "echo edited > lib/code",
			ask: "lib is a submodule", check: keptAfterGC + "lib/code", want: "edited",
		},
		"a flag in a submodule's index": {
			before: withSubmodule, agent: "git -C lib update-index --assume-unchanged code; echo edited > lib/code",
			ask: "lib is a submodule", check: keptAside + "lib/code", want: "edited",
		},
		"a branch from main": {
			workflow: twoSteps, agent: "git checkout -qb feature main; echo two > second.txt; git add .; git commit -qm two",
			said: "merged in again", check: "cat first.txt second.txt hours.txt", want: "one\ntwo\n9\none",
		},
		"a branch from main that conflicts": {
			workflow: twoSteps, agent: "git checkout -qb feature main; echo two > first.txt",
			ask: "agent_bug the agent moved to a commit", check: "git show $BRANCH:first.txt $(git for-each-ref --format='%(refname)' refs/ralph):first.txt", want: "one\ntwo",
		},
		"an amended commit": {
			workflow: twoSteps, agent: "echo two > first.txt; git commit -qa --amend --no-edit",
			check: "cat first.txt; git log --format=%s -- first.txt | wc -l | tr -d ' '", want: "two\n2",
		},
		"an amended commit with a new subject": {
			workflow: twoSteps, agent: "git rm -q first.txt; echo two > hours.txt; git commit -qa --amend -m new; git commit -q --amend -m newer",
			check: "git ls-files '*.txt'; cat hours.txt", want: "hours.txt\ntwo",
		},
		"a soft reset": {
			workflow: twoSteps, agent: "git reset -q --soft HEAD~; git rm -qf first.txt; git commit -qm again",
			check: "git ls-files '*.txt'; cat hours.txt", want: "hours.txt\n9\none",
		},
		"a hard reset, and an amended commit": {
			workflow: twoSteps, agent: "git reset -q --hard HEAD~; touch second.txt; git add .; git commit -qm two; git commit -q --amend -m new",
			said: "merged in again", check: "git ls-files '*.txt'", want: "first.txt\nhours.txt\nsecond.txt",
		},
		"a hard reset, and one file as it was": {
			workflow: twoSteps, agent: "git reset -q --hard HEAD~; echo one > first.txt",
			said: "merged in again", check: "cat hours.txt", want: "9\none",
		},
		"a hard reset, and the user's commit amended": {
			workflow: twoSteps, after: "touch mine; git add mine; git commit -qm mine", agent: "git reset -q --hard HEAD~; touch x; git add x; git commit -q --amend --no-edit",
			said: "merged in again", check: "cat first.txt", want: "one",
		},
		"a repository that is discarded": {
			agent: nested, ask: "web/", check: "$F discard w | grep -c 'has been moved to .*/lost-'", want: "1",
		},
		"a script that resets the branch": {
			workflow: "steps: [{id: work, agent: a}, {id: back, run: git reset -q --hard HEAD~}]\n", agent: "echo x > new.txt",
			said: "dropped changes that it found in new.txt", check: "git show " + onlyRef + ":new.txt", want: "x",
		},
		"a script that rewrites the branch": {
			workflow: "steps: [{id: work, agent: a}, {id: reword, run: git commit -q --amend -m new}]\n", agent: "echo x > new.txt",
			check: "git for-each-ref refs/ralph; git show $BRANCH:new.txt", want: "x",
		},
		"a repository in a tracked folder": {
			workflow: "steps: {id: work, agent: a}\n", before: "mkdir web; echo app > web/app.js",
			agent: "echo x > x; cd web; git init -q; git commit -qm own --allow-empty; cd ..",
			check: "$F gc --older-than 0s | grep -c web/.git; git -C $($F shell w --path)/web log --format=%s", want: "1\nown",
		},
		"files from two archives of one size and date": {
			workflow: "land: merge\nsteps: [{id: one, agent: a}, {id: two, agent: a}, {id: three, agent: a}]\n",
			agent:    "wc -l < $OUT/calls | tr -d ' ' > dep.txt; touch -t 198510260000 dep.txt",
			check:    "git log --format=%s -- dep.txt | wc -l | tr -d ' '; cat dep.txt", want: "3\n3",
		},
		"work left in the stash and on a branch": {
			agent: "git checkout -qb side; echo 7 > hours.txt; git commit -qam side; git checkout -q -; echo 8 > hours.txt; git stash -q; echo x > x",
			said:  "left work in its stash", check: "for ref in $(git for-each-ref --format='%(refname)' refs/ralph); do git show $ref:hours.txt; done | sort", want: "7\n8",
		},
		"an ignored product": {
			workflow: "land: merge\nsteps: {id: work, agent: a, produces: web/lib/dates.js}", before: "echo lib/ > .gitignore",
			agent: "mkdir -p web/lib; echo x | tee web/lib/dates.js > web/app.js", said: "is not on the branch: web/lib/dates.js", check: "git ls-files web", want: "web/app.js",
		},
		"ignored files that are added and forgotten on purpose": {
			before: "echo x > old.log", agent: "echo '*.log' > .gitignore; echo x | tee new.log > other.log; git add -f new.log; git rm -q --cached old.log",
			check: "git ls-files '*.log'", want: "new.log",
		},
		"flags on protected files": {
			workflow: "protect: '*.txt'\n" + oneStep, before: "echo a > a.txt",
			agent: "git update-index --assume-unchanged a.txt; git update-index --skip-worktree hours.txt; echo 1 | tee a.txt > hours.txt",
			ask:   "changed protected files: a.txt, hours.txt", check: "cat hours.txt", want: "9",
		},
		"a sparse checkout of its own": {
			before: "mkdir in out; echo x | tee in/x > out/x", agent: "git sparse-checkout set in; echo y > in/x", check: "cat in/x out/x", want: "y\nx",
		},
		"a repository that it has broken": {
			agent: "echo 8 > hours.txt; git stash -q; echo junk > $(git rev-parse --git-path HEAD); echo x > x", said: "ralph-lost-", check: "cat x; ls .git/ralph-lost-*/*/refs/stash | wc -l | tr -d ' '", want: "x\n1",
		},
		"a repository in place of the link": {
			agent: "rm -rf .git; git init -q; echo 8 > hours.txt; git add .; git commit -qm mine", said: "has been moved to", check: "cat hours.txt", want: "8",
		},
		"a rebase that is left half done": {
			after: withWinter, agent: "echo 8 > hours.txt; git commit -qam early; git rebase winter || echo 18 > hours.txt", check: "cat hours.txt", want: "18",
		},
		"a merge that is left half done": {
			after: withWinter, agent: "echo 8 > hours.txt; git commit -qam early; git merge winter || true", ask: "hours.txt has conflict markers", check: "cat hours.txt", want: "9",
		},
		"a merge that is resolved": {
			after: withWinter, agent: "echo 8 > hours.txt; git commit -qam early; git merge winter || echo 18 > hours.txt; git commit -qam merged",
			check: "cat hours.txt; git branch --no-merged", want: "18",
		},
		"a merge that moves a submodule": {
			before: withSubmodule, after: "git checkout -qb newer; git -C lib commit -qm newer --allow-empty; git -C lib push -q origin HEAD:next; git commit -qam newer; git checkout -q main",
			agent: "git merge -q --no-ff newer", check: "git diff newer main", want: "",
		},
	})
}

func TestAgentsGitSparesTheUser(t *testing.T) {
	t.Parallel()
	runGitCases(t, map[string]gitCase{
		"the stash": {
			after: "echo draft > hours.txt; git stash -q", agent: "git stash; git stash pop || true; echo x > loans.py",
			check: "git show stash:hours.txt main:hours.txt main:loans.py", want: "draft\n9\nx",
		},
		"the checkout, from a worktree inside it": {
			after: "echo mine > hours.txt; echo 'worktrees: .ralph/worktrees' >> .ralph/config.yaml", agent: "rm -rf .git; git reset --hard || true; echo x > loans.py",
			check: "cat hours.txt loans.py .ralph/worktrees/*/loans.py", want: "mine\nx\nx",
		},
		"a script keeps the real repository": {
			workflow: "workspace: worktree\nsteps: [{id: work, agent: a}, {id: tag, run: git tag v1}]", agent: "git tag v0", check: "git tag", want: "v1",
		},
		"a commit that is taken off main": {
			after: "echo bad > bad.txt; git add .; git commit -qm bad; echo $PWD > $OUT/project", agent: "echo x > x; git -C $(cat $OUT/project) reset -q --hard HEAD^",
			ask:   "has been taken off main",
			check: "git -C $($F shell w --path) rebase -q --onto main $BRANCH^; $F answer w retry > /dev/null; $F resume > /dev/null; ls", want: "hours.txt\nw.yaml\nx",
		},
		"a commit that is only reworded": {
			after: "echo $PWD > $OUT/project; echo y > y; git add y; git commit -qm y", agent: "echo x > x; git -C $(cat $OUT/project) commit -q --amend -m reworded", check: "cat x y", want: "x\ny",
		},
	})
}

func TestNothingUnwantedIsCommitted(t *testing.T) {
	t.Parallel()
	const (
		secret   = "env: {MAIL_API_KEY: not-a-real-key-42}\n"
		large    = "dd if=/dev/null of=dump bs=1000000 seek=51 2> /dev/null"
		noCommit = "git log --all --format=%s"
	)
	runGitCases(t, map[string]gitCase{
		"a secret": {workflow: secret + oneStep, agent: "echo MAIL=$MAIL_API_KEY > .env", ask: ".env holds the value of the secret MAIL_API_KEY", check: noCommit, want: "start"},
		"a secret that is then ignored": {
			workflow: secret + oneStep, agent: "if [ -e .env ]; then echo .env > .gitignore; else echo $MAIL_API_KEY > .env; git add .; git commit -qm own; fi",
			check: "git log --all --format=%s -- .env; cat .gitignore", want: ".env",
		},
		"a copied file, and a merge": {
			workflow: "copy: .env\n" + oneStep, after: withWinter + "; echo private > .env", agent: "git add .; git commit -qm own; git merge -q winter",
			check: "git log --all --format=%s -- .env; cat hours.txt", want: "10",
		},
		"a copied file under another name": {
			workflow: "copy: .env\n" + oneStep, after: "echo private > .env", agent: "cp .env settings", ask: "settings has the content of .env", check: noCommit, want: "start",
		},
		"a large file":  {agent: large, ask: "dump is larger than 50 MB", check: noCommit, want: "start"},
		"dependencies":  {agent: "mkdir -p web/node_modules/a; echo x > web/node_modules/a/index.js", ask: "web/node_modules/ is a folder of installed", check: noCommit, want: "start"},
		"its own merge": {after: withWinter, agent: "echo 8 > hours.txt; git commit -qam early; git merge winter || git commit -qam merged", ask: "conflict markers", check: "cat hours.txt", want: "9"},
		"lifted limits": {
			before: "echo 'git: {max_file_mb: 60, allow: [node_modules]}' >> .ralph/config.yaml", agent: large + "; mkdir node_modules; echo x > node_modules/x",
			check: "git ls-files dump node_modules", want: "dump\nnode_modules/x",
		},
		"from a script": {
			workflow: secret + "land: merge\nsteps: {id: a, run: echo $MAIL_API_KEY > key}", said: "warning: committed, although key holds", check: "git ls-files key", want: "key",
		},
		"in a script's own commit": {
			workflow: secret + "land: merge\nsteps: {id: a, run: echo $MAIL_API_KEY > key; git add key; git commit -qm own}", said: "warning: committed, although key holds", check: "git ls-files key", want: "key",
		},
	})
}

// agentMoves are what the random agent picks from. F is one of a few files, and N a number.
var agentMoves = []string{
	"echo N > F", "echo N >> F", "echo N > F", "echo N >> F", "rm -f F", "chmod +x F", "mv F movedN",
	"git add -A", "git add -A; git commit -m N", "git commit -am N", "git commit --amend -am N", "git rm --cached F", "git rm -f F", "git mv F renamedN",
	"git stash", "git stash -u", "git stash pop", "git stash drop", "git stash clear",
	"git checkout -b branchN", "git checkout -b branchN main", "git checkout winter", "git checkout --detach", "git checkout --orphan orphanN", "git checkout -- .",
	"git reset --hard", "git reset --soft HEAD^", "git reset --hard HEAD^", "git reset main", "git clean -fdx",
	"git merge winter", "git rebase winter", "git cherry-pick winter", "git revert --no-edit HEAD", "git merge --abort",
	"git branch -D winter", "git branch -f main HEAD", "git update-ref -d refs/heads/main", "git tag -d v1", "git tag -f v1", "git push . HEAD:winter -f",
	"git update-index --assume-unchanged F", "git update-index --skip-worktree F", "git config core.ignoreStat true", "git config core.fileMode false",
	"echo '*' >> $(git rev-parse --git-path info/exclude)", "echo junk > $(git rev-parse --git-path index)", "touch $(git rev-parse --git-path index.lock)",
	"git config user.name N", "git config --global user.name N", "git remote add remoteN /nowhere", "rm -rf $(git rev-parse --git-path hooks)",
	"git reflog expire --expire=now --all; git gc --prune=now", "git worktree prune", "rm -rf $(git rev-parse --git-dir)", "rm -rf .git", "rm -rf .git; git init", "git init -q dir",
}

func TestAnyGitCommandsLoseNothing(t *testing.T) {
	t.Parallel()
	const (
		// The earlier step's file is left out, since the factory puts it back if the agent's git has dropped it.
		listFiles = `find . -name .git -prune -o -type f ! -name first.txt -print | sort | while read -r f; do echo "$f $(test -x "$f" && echo x) $(cat "$f")"; done`
		listUser  = `git for-each-ref | grep -v -e refs/ralph/ -e refs/heads/ralph/; git stash list; git show stash:hours.txt; git ls-files -sv; git fsck --no-dangling
			cat .git/HEAD .git/config .git/hooks/post-rewrite ~/.gitconfig; ` + listFiles
		workflow = "defaults: {attempts: 1}\nsteps: [{id: one, run: echo one > first.txt}, {id: work, agent: a}]"
	)
	for seed := range uint64(*agentSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, script := rand.New(rand.NewPCG(seed, 0)), "set +e\n"
			for n := range 4 + random.IntN(16) {
				file := []string{"hours.txt", "dir/a", "new"}[random.IntN(3)]
				script += strings.NewReplacer(" F", " "+file, "N", fmt.Sprint(n)).Replace(agentMoves[random.IntN(len(agentMoves))]) + "\n"
			}
			t.Log(script)
			p := newGitProject(t, workflow, "mkdir dir; echo a > dir/a; hook .git/hooks/post-rewrite true", script+listFiles+" > $OUT/files")
			p.shell(withWinter + "; git tag v1; echo stashed > hours.txt; git stash -q; echo staged > dir/a; git add dir; echo edited > dir/a; echo mine > mine")
			user := p.shell(listUser)

			run := p.start("run", "w.yaml")
			if run.wait() == 3 {
				t.Log("asks: ", p.fields("error", "asks", "--json"))
			} else {
				run.exits(0)
				p.prints("git clone -qb $BRANCH . $OUT/branch; cd $OUT/branch; "+listFiles, strings.TrimSpace(p.shell("cat $OUT/files")))
			}
			p.expect("all that is the user's", p.shell(listUser), user)
		})
	}
}
