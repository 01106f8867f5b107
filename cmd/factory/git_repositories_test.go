package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

const (
	countCalls  = "; wc -l < $OUT/calls | tr -d ' '"
	lastSubject = "git log -1 --format=%s"
)

func TestHooksAndConventions(t *testing.T) {
	t.Parallel()
	const work = "echo x > loans.py"
	runGitCases(t, map[string]gitCase{
		"hooks in an ignored folder": {
			after: "hook .husky/_/pre-commit 'echo refused; exit 1'; echo '*' > .husky/_/.gitignore; git config core.hooksPath .husky/_",
			agent: work, ask: "refused", check: lastSubject, want: "start",
		},
		"a hook that wants conventional commits": {
			after: `hook .git/hooks/commit-msg 'head -1 "$1" | grep -qE "^(feat|fix|chore): "'`, agent: work, check: lastSubject + countCalls, want: "feat: added loans\n1",
		},
		"a history of conventional commits": {
			after: "git commit -qm 'fix: a' --allow-empty; git commit -qm 'docs(api): b' --allow-empty", agent: work, check: lastSubject, want: "feat: added loans",
		},
		"a template": {
			before: `echo 'git: {subject: "LIB-1 {{ summary }} ({{step}})"}' >> .ralph/config.yaml`, agent: work, check: lastSubject, want: "LIB-1 Added loans (work)",
		},
		"a formatter": {
			after: `hook .git/hooks/pre-commit 'grep -q " $" loans.py || exit 0; echo "x = 1" > loans.py; exit 1'`, agent: "echo 'x = 1 ' > loans.py",
			check: "git show main:loans.py" + countCalls, want: "x = 1\n1",
		},
		"a locked signer": {
			after: `hook $OUT/gpg 'cat > /dev/null; [ -e "$OUT/unlocked" ] || exit 2; echo signed; printf "\n[GNUPG:] SIG_CREATED \n" >&2'
				git config commit.gpgSign true; git config gpg.program $OUT/gpg`,
			agent: work + "; git add .; git commit -qm own", ask: "setup git cannot sign",
			check: "touch $OUT/unlocked; $F answer w retry > /dev/null; $F resume > /dev/null; git cat-file commit main | grep gpgsig" + countCalls, want: "gpgsig signed\n1",
		},
		"a child of post-merge": {
			after: `hook .git/hooks/post-merge 'sleep 300 & echo $! > $OUT/child'`, agent: work, check: "ps -o state= -p $(cat $OUT/child) | grep -v Z || true", want: "",
		},
		"a filter with its key in git's folder": {
			before: `mkdir -p .git/git-crypt/keys; touch .git/git-crypt/keys/default; echo '*.secret filter=git-crypt' > .gitattributes; echo x > a.secret
				for f in smudge clean; do git config filter.git-crypt.$f 'test -f "$(git rev-parse --git-dir)/git-crypt/keys/default" && cat'; done; git config filter.git-crypt.required true`,
			agent: "echo y >> a.secret; git commit -qam own", check: "cat a.secret", want: "x\ny",
		},
		"submodules": {
			before: withSubmodule, after: "rm -rf $OUT/lib; cp .git/config $OUT/config", agent: "cp lib/code copied; git status", check: "cat copied .git/config | head -1; git diff --no-index .git/config $OUT/config", want: "code",
		},
		"a sparse checkout": {
			before: "mkdir in out; echo x | tee in/x > out/x", after: "git sparse-checkout set in .ralph", agent: work, check: "git ls-tree -r --name-only main in out", want: "in/x\nout/x",
		},
		"the agents' settings": {
			after: "mkdir .claude; echo mine > .claude/settings.local.json; echo rules > CLAUDE.md", agent: "cat .claude/settings.local.json CLAUDE.md > seen; echo more >> .claude/settings.local.json",
			check: "cat seen; git ls-files .claude CLAUDE.md", want: "mine\nrules",
		},
		"a lock file that setup rewrites": {
			workflow: "land: merge\nsetup: echo installed >> lock\nsteps: [{id: work, agent: a}, {id: other, needs: [], run: 'true'}]", before: "echo old > lock",
			agent: "echo new > lock", check: "cat lock", want: "new",
		},
	})
}

// needTools returns a line for a shell that puts installed programs on a test's PATH.
func needTools(t *testing.T, names ...string) (script string) {
	t.Helper()
	for _, name := range names {
		script += "ln -s '" + linuxTool(t, name) + "' \"$PATH\"/\n"
	}
	return script
}

func TestRealGitTools(t *testing.T) {
	t.Parallel()
	runGitCases(t, map[string]gitCase{
		"git-lfs": {
			before: needTools(t, "git-lfs") + `git lfs install > /dev/null; git lfs track '*.bin' > /dev/null; echo old > a.bin
				git init -q --bare $OUT/remote; git remote add origin file://$OUT/remote; echo 'git: {max_file_mb: 1}' >> .ralph/config.yaml`,
			after: "git push -q origin main",
			agent: "rm a.bin; git checkout a.bin; cat a.bin > seen; yes | head -c 2000000 > b.bin; git add .; git commit -qm own; git lfs prune",
			check: "git push -q origin main > /dev/null 2>&1; git clone -qb main file://$OUT/remote $OUT/clone 2> /dev/null; cd $OUT/clone; cat seen; wc -c < b.bin | tr -d ' '; git lfs ls-files -n",
			want:  "old\n2000000\na.bin\nb.bin",
		},
		"git-crypt": {
			workflow: "env: {MAIL_API_KEY: not-a-real-key-42}\n" + oneStep,
			before:   needTools(t, "git-crypt") + "git-crypt init 2> /dev/null; echo '*.secret filter=git-crypt diff=git-crypt' > .gitattributes; echo old > a.secret",
			agent:    "echo $MAIL_API_KEY >> a.secret; git commit -qam own",
			check:    "cat a.secret; git cat-file blob main:a.secret | head -c 9 | tr -d '\\0'", want: "old\nnot-a-real-key-42\nGITCRYPT",
		},
		"signing with ssh": {
			after: needTools(t, "ssh-keygen") + `ssh-keygen -qt ed25519 -N '' -f $OUT/key; echo "test@localhost $(cat $OUT/key.pub)" > $OUT/signers; mv $OUT/key $OUT/away
				git config gpg.format ssh; git config user.signingKey $OUT/key; git config gpg.ssh.allowedSignersFile $OUT/signers; git config commit.gpgSign true`,
			agent: "echo x > x", ask: "setup git cannot sign",
			check: "mv $OUT/away $OUT/key; git commit -qm meanwhile --allow-empty; $F answer w retry > /dev/null; $F resume > /dev/null; git log -3 --format=%G?" + countCalls, want: "G\nG\nG\n1",
		},
	})
}

func TestRealNodeTools(t *testing.T) {
	t.Parallel()
	modules := os.Getenv("RALPH_TEST_NODE_MODULES")
	if modules == "" && os.Getenv("CI") != "" {
		t.Fatal("RALPH_TEST_NODE_MODULES is not set")
	} else if modules == "" {
		t.Skip("RALPH_TEST_NODE_MODULES is not set")
	}
	before := needTools(t, "node") + "ln -s '" + modules + "' node_modules; echo node_modules > .gitignore; echo '{\"type\": \"module\"}' > package.json\n"
	const test = `echo 'import {test, expect} from "vitest"; test("t", () => expect(1).toBe(%))' | sed s/%/`
	runGitCases(t, map[string]gitCase{
		"vitest beside a red pipeline": {
			workflow: "setup: ln -s '" + modules + "' node_modules\nsteps: {id: work, agent: a, attempts: 1, verify: node_modules/.bin/vitest run --no-color --no-cache}",
			before:   before + test + "1/ > green.test.js", agent: test + "2/ > red.test.js", ask: "red.test.js",
			check: "node_modules/.bin/vitest run --no-color --no-cache | grep 'Test Files' | tr -s ' '", want: "Test Files 1 passed (1)",
		},
		"husky": {
			before: before + `node_modules/.bin/husky; echo 'cat x >> $OUT/checked' > .husky/pre-commit; echo 'grep -q "^feat: " "$1"' > .husky/commit-msg`,
			agent:  "echo x > x", check: lastSubject + "; head -1 $OUT/checked", want: "feat: added loans\nx",
		},
	})
}

// hang is a script that notes its process in $OUT/hung, and does not end.
const hang = `echo $$ > $OUT/hung; exec sleep 300`

func (p gitProject) awaitHang() (pid int) {
	return testkit.AwaitPID(p.t, strings.TrimSpace(p.shell("echo $OUT/hung")))
}

func TestHungGitCanBeStopped(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ after, says string }{
		"a smudge filter": {"git config filter.f.smudge '" + hang + "'", "its work is kept"},
		"a clean filter":  {"git config filter.f.clean '[ ! -e x ] || { " + hang + "; }; cat'", "its work is kept"},
		"pre-commit":      {"hook .git/hooks/pre-commit '" + hang + "'", "its work is kept"},
		"post-merge":      {"hook .git/hooks/post-merge '" + hang + "'", "its work had landed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newGitProject(t, oneStep, "echo '*.txt filter=f' > .gitattributes", "echo 8 | tee x > hours.txt")
			p.shell(hookWriter + c.after)
			run := p.start("run", "w.yaml")
			hung := p.awaitHang()
			contains(t, "what cancel says", p.run(0, "cancel", "w").stdout.String(), c.says)
			run.wait()
			if testkit.Alive(hung) {
				t.Error("the process is still there")
			}
		})
	}
}

func TestSuspendedLandingHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	p := newGitProject(t, "land_check: echo $$ > $OUT/hung; until [ -e $OUT/go ]; do sleep 0.05; done\n"+oneStep, "echo '{land: merge, steps: {id: a, run: echo y > y}}' > other.yaml", "echo x > x")
	first := p.start("run", "w.yaml")
	p.awaitHang()
	first.signal(syscall.SIGTSTP)
	testkit.Await(t, "the command to stop", func() bool { return strings.HasPrefix(testkit.State(first.cmd.Process.Pid), "T") })
	other := p.start("run", "other.yaml")
	other.wait()
	first.signal(syscall.SIGCONT)
	p.shell("touch $OUT/go")
	other.exits(0)
	first.exits(0)
	p.prints("cat x y; git status --porcelain", "x\ny")
}

func TestHalfUpdatedCheckoutIsFinished(t *testing.T) {
	t.Parallel()
	// The filter stands in for a disk that fills: one file is written, one cut short, and one not begun.
	runGitCases(t, map[string]gitCase{"once there is room": {
		before: "echo 'z filter=f' > .gitattributes",
		after: `git config filter.f.required true; git config filter.f.clean cat
			git config filter.f.smudge '[ ! -d .git ] || [ -e $OUT/room ] || { printf lo > x; exit 1; }; cat'`,
		agent: "echo long | tee hours.txt x > z", ask: "half updated",
		check: "touch $OUT/room; $F answer w retry > /dev/null; $F resume > /dev/null; cat hours.txt x z; git status --porcelain", want: "long\nlong\nlong",
	}})
}

func TestDiffAndGCWorkOnAFullDisk(t *testing.T) {
	t.Parallel()
	p := newGitProject(t, "steps: {id: work, agent: a, attempts: 1}", "echo '{workspace: worktree, steps: {id: a, run: touch x}}' > done.yaml", "echo 8 | tee new > hours.txt; false")
	p.onSmallDisk(t, `
unset RALPH_STATE; here=$PWD; export XDG_STATE_HOME=$here/disk
git clone -q . disk/project; cd disk/project
$FACTORY run w.yaml done.yaml || true
cat /dev/zero > ../filler || $FACTORY diff w > $here/diff
$FACTORY gc --older-than 0s
ls ../ralph/*/worktrees > $here/left`)
	contains(t, "the diff", p.read("diff"), "+8")
	p.prints("grep -c . left", "1")
}

func TestWorktreesLiveOutsideTheCheckout(t *testing.T) {
	t.Parallel()
	const (
		stuck   = "steps: {id: work, agent: a, attempts: 1}"
		partial = "[ -e partial ] || { echo partial > partial; exit 1; }"
		goOn    = "$F answer w retry > /dev/null; $F resume > /dev/null; git show $BRANCH:partial"
		trees   = "ls ~/.local/state/ralph/*/worktrees | wc -l | tr -d ' '"
		collect = "$F gc --older-than 0s > /dev/null; "
		review  = "steps: [{id: work, agent: a}, {id: review, run: 'mkdir -p .agent/reports; echo Verdict: PASS > .agent/reports/review.md', gate: .agent/reports/review.md}]"
	)
	runGitCases(t, map[string]gitCase{
		"nothing is below it":   {before: "touch a.test.js", agent: "echo x > x", check: "find . -name '*.test.js'; " + trees, want: "./a.test.js\n1"},
		"commands work in them": {agent: "mkdir d; cd d; " + factoryPath() + " status > seen", check: "grep -c running d/seen; cd $($F shell w --path)/d; $F status | grep -c completed", want: "1\n1"},
		"another place":         {after: "echo worktrees: $OUT/trees >> .ralph/config.yaml", agent: "echo x > x", check: "cat $OUT/trees/*/x; " + collect + "ls -A $OUT/trees", want: "x"},
		"a moved project": {
			workflow: stuck, before: withSubmodule, agent: partial, ask: "exit status 1",
			check: "mv $PWD $OUT/moved; cd $OUT/moved; $F diff w | grep +partial; " + goOn + "; " + collect + trees, want: "+partial\npartial\n0",
		},
		"a copied project": {
			workflow: stuck, agent: "echo $PWD >> $OUT/dirs; [ -e $OUT/copy ]", ask: "exit status 1",
			check: "cp -R . $OUT/copy; for p in $OUT/copy $PWD; do $F -C $p answer w retry; $F -C $p resume; done > /dev/null; sort -u $OUT/dirs | wc -l | tr -d ' '", want: "2",
		},
		"a linked checkout that was removed": {
			agent: "echo $RALPH_PIPELINE > x",
			check: "git worktree add -q $OUT/linked; $F -C $OUT/linked run w.yaml > /dev/null; git worktree remove $OUT/linked; $F diff w | grep -c '^+++'; " + collect + "git worktree list | wc -l | tr -d ' '", want: "1\n1",
		},
		"a finished branch is free":  {workflow: stuck, agent: "echo x > x", check: "git checkout -q $BRANCH; echo y > y; git add y; git commit -qm y; $F diff w | grep -c '^+++'", want: "2"},
		"a cancelled branch is free": {workflow: stuck, agent: "false", ask: "exit status 1", check: "$F cancel w > /dev/null; git checkout -q $BRANCH; cat hours.txt", want: "9"},
		"reports hold nothing back":  {workflow: review, agent: "echo x > x", check: collect + trees + "; cat .git/ralph/reports/*/review.md; git show $BRANCH:x", want: "0\nVerdict: PASS\nx"},
	})
}

// TestWorktreesOfFormat1GoOn unpacks a project as the first release left it: see testdata/format1/worktrees.sh.
func TestWorktreesOfFormat1GoOn(t *testing.T) {
	t.Parallel()
	archive, err := filepath.Abs("testdata/format1/worktrees.tar.gz")
	if err != nil {
		t.Fatal(err)
	}
	p := gitProject{newProject(t, nil).with("F="+factoryPath(), "GO_ON=1")}
	p.shell(needTools(t, "tar", "gzip") + "tar -xzof '" + archive + "'")
	p.expect("states", p.fields("name beads.state", "status", "--json"), "paused done,waiting,pending\nkilled done,pending\n")
	p.run(0, "answer", "paused", "approve")
	p.run(0, "resume")
	p.prints("cat paused-1 paused-2 killed-1 committed hidden loose; git status --porcelain -uno; git ls-files .env; ls .ralph/worktrees | wc -l | tr -d ' '", "1\n2\n1\ncommitted\nedited\nloose\n2")
	p.prints("$F gc --older-than 0s > /dev/null; ls -A .ralph/worktrees", "")
}
