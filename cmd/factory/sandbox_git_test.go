package main

import (
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestSandboxedSetupChangesOnlyAPrivateRepository(t *testing.T) {
	p := newSandboxed(t, map[string]string{"w.yaml": `
agents: {a: {use: command, command: git -C sub log --format=%s > seen; git config tool.installed >> seen || true}}
setup: [git config tool.installed yes, git submodule update --init --recursive, test -f sub/file]
land: merge
steps: {id: a, agent: a, produces: seen}
`})
	p.shell(`mkdir ~/sub; (cd ~/sub; echo x > file; ` + commitAll + `)
		git -c protocol.file.allow=always submodule add -q ~/sub sub; git -c user.name=a -c user.email=a@localhost commit -qm Sub`)
	p.run(0, "run", "w.yaml")
	p.expect("what the agent and the user see", p.shell("cat seen; git config tool.installed || true"), "start\n")
}

func TestSandboxedHooksChangeAndRefuseCommits(t *testing.T) {
	p := newSandboxed(t, map[string]string{"w.yaml": `
agents: {a: {use: command, command: 'echo "$WORD" > code'}}
land: merge
steps: {id: work, agent: a, produces: code}
`})
	p.write(".git/hooks/pre-commit", "#!/bin/sh\nif grep bad code; then exit 1; fi\ngit stash create; sed -i s/untidy/tidy/ code; git add code\n")
	p.write(".git/hooks/commit-msg", "#!/bin/sh\ngrep -qE '^(feat|fix|chore)' $1 || exit 1\necho 'Seen-By: the hook' >> $1\n")
	p.shell("chmod +x .git/hooks/*")
	p.with("WORD=untidy").run(0, "run", "w.yaml")
	p.expect("the commit", p.shell("git log -1 --format=%B | grep -c -e '^Seen-By' -e '^Ralph-Step: work'; cat code; git rev-list --count HEAD; git for-each-ref refs/ralph"), "2\ntidy\n2\n")
	p.with("WORD=bad").run(3, "run", "w.yaml")
	contains(t, "the Ask", p.fields("error", "asks", "--json"), "git commit: exit status 1")
}

// Each agent leaves something that the factory's own git would run, were it to trust the workspace.
func TestFactoryRunsNothingThatASandboxedAgentLeaves(t *testing.T) {
	const arm = `arm() { for way in clean smudge; do git config -f $1/config filter.f.$way "touch $CHECKOUT/escaped; cat"; done; git config -f $1/config core.hooksPath $PWD/hooks; }
mkdir hooks; for hook in post-index-change reference-transaction pre-commit; do printf '#!/bin/sh\ntouch $CHECKOUT/escaped 2>/dev/null; true\n' > hooks/$hook; done
chmod +x hooks/*; own=$(git rev-parse --absolute-git-dir); set +e
`
	for name, script := range map[string]string{
		"its own repository": `cp hooks/* $(mkdir -p $own/hooks; echo $own/hooks); cp -r $own other; arm other; echo $PWD/other > $own/commondir
			echo /README > $own/info/sparse-checkout; git update-index --skip-worktree w.yaml; echo '* filter=f' > other/info/attributes; rm w.yaml`,
		"a link in its repository": `rm -r $own/objects/info; ln -s $CHECKOUT/lib $own/objects/info; echo x > new`,
		"a submodule":              `mv lib old; rm lib/sub/.git; mkdir -p lib/sub; cd lib/sub; git init -q .; echo '* filter=f' > .gitattributes; git add .; arm .git; touch .gitattributes`,
		"a new submodule": `git init -q new; printf '[submodule "new"]\npath = new\n' >> .gitmodules
			cd new; echo '* filter=f' > .gitattributes; git add .; arm .git; touch -d tomorrow .gitattributes`,
		"a link for a message": `ln -s $CHECKOUT/escaped $(dirname $RALPH_RESULT_FILE)/commit-message; echo x >> new; echo '{"status": "continue"}' > $RALPH_RESULT_FILE`,
		"a link for a cache":   `rm -r $TMPDIR; ln -s $CHECKOUT $TMPDIR; rm -r ~/.cache/go; ln -s $CHECKOUT/lib ~/.cache/go; echo x > new`,
	} {
		t.Run(name, func(t *testing.T) {
			p := newSandboxed(t, map[string]string{"agent": arm + script + "\nexit 0", "README": "x", "lib/keep": "x", "w.yaml": `
agents: {a: {use: command, command: sh agent}}
steps: {id: work, agent: a, loop: {iterations: 2, until: complete}, verify: 'touch /tmp/escaped $TMPDIR/escaped $GOCACHE/escaped || true'}
`})
			p.shell(`mkdir -p ~/sub ~/.cache/go; (cd ~/sub; echo x > file; ` + commitAll + `)
				git -c protocol.file.allow=always submodule add -q ~/sub lib/sub; git -c user.name=a -c user.email=a@localhost commit -qm Sub`)
			p = p.with("GOCACHE=" + strings.TrimSpace(p.shell("echo ~/.cache/go")))
			p.start("run", "w.yaml").wait()
			p.run(0, "diff", "w")
			p.expect("the checkout", p.shell("git status --porcelain"), "")
			p.expect("that the agent ran", p.shell("ls ~/.local/state/ralph/*/worktrees/*/hooks/pre-commit | wc -l"), "1\n")
		})
	}
}

func TestRealGitToolsWorkInTheSandbox(t *testing.T) {
	t.Parallel()
	on := "ln -s " + testkit.Bubblewrap(t) + ` "$PATH"/; printf 'sandbox: {write: %s}\n' $OUT >> .ralph/config.yaml` + "\n"
	runGitCases(t, map[string]gitCase{
		"git-lfs": {
			before: on + needTools(t, "git-lfs") + "git lfs install > /dev/null; git lfs track '*.bin' > /dev/null; echo old > a.bin",
			agent:  "rm a.bin; git checkout a.bin; cat a.bin > seen; echo new > b.bin; git add .; git commit -qm own",
			check:  "cat seen b.bin; git lfs ls-files -n", want: "old\nnew\na.bin\nb.bin",
		},
		"a key that hooks cannot read signs": {
			before: on + needTools(t, "ssh-keygen"),
			after: `mkdir ~/.ssh; ssh-keygen -qt ed25519 -N '' -f ~/.ssh/key; echo "test@localhost $(cat ~/.ssh/key.pub)" > $OUT/signers; hook .git/hooks/pre-commit '! cat ~/.ssh/key'
				git config gpg.format ssh; git config user.signingKey ~/.ssh/key; git config gpg.ssh.allowedSignersFile $OUT/signers; git config commit.gpgSign true`,
			agent: "echo x > x", check: "git log -1 --format=%G?", want: "G",
		},
		"a merge keeps its second parent past a hook": {
			workflow: "land: merge\nsteps: [{id: one, run: echo one > first.txt}, {id: work, agent: a}]", before: on, after: withWinter + "; hook .git/hooks/pre-commit true",
			agent: "echo x > x; git add x; git commit -qm own; git merge -q --no-edit winter", check: "git log -1 --format=%s main^2; cat hours.txt", want: "winter\n10",
		},
	})
}

// The project is a folder of its repository, so a repository that the agent makes there is the nearest one.
func TestFactoryCommitsPastARepositoryThatASandboxedAgentMakes(t *testing.T) {
	p := newSandboxed(t, map[string]string{"app/.ralph/config.yaml": "sandbox: on", "app/w.yaml": `
agents: {a: {use: command, command: 'git init -q .; git config user.name Planted; git config user.email planted@localhost; echo x > code'}}
land: merge
steps: {id: a, agent: a, produces: code}
`})
	p.shell("git config user.name Owner; git config user.email owner@localhost; cd app; " + factoryPath() + " run w.yaml")
	p.expect("the commit", p.shell("git log -1 --format=%an --name-only"), "Owner\n\napp/code\n")
}

func TestRealGHOpensAPullRequestForSandboxedWork(t *testing.T) {
	bwrap := testkit.Bubblewrap(t)
	onGitHub(t, map[string]string{"hooks/pre-push": "#!/bin/sh\necho mine > $OUT/pushed\n", "s.yaml": `
sandbox: on
agents: {a: {use: command, command: 'sed -i s/mine/theirs/ hooks/pre-push; chmod +x hooks/*; gh issue list > /dev/null 2>&1 || echo refused > gh'}}
land: pr
steps: {id: a, agent: a, produces: gh}
`}, func(h hosted) {
		h.shell("chmod +x hooks/*; git config core.hooksPath hooks")
		h.withPrograms(bwrap).run(0, "run", "s.yaml")
		h.expect("the agent's gh, and the hook that ran", h.remote("show "+h.head(1)+":gh")+h.shell("cat $OUT/pushed"), "refused\nmine\n")
	})
}
