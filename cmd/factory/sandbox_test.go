package main

import (
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
)

// withPrograms returns the project with links to more programs on its PATH.
func (p *project) withPrograms(paths ...string) *project {
	p.t.Helper()
	bin := p.t.TempDir()
	for _, path := range paths {
		if err := os.Symlink(path, filepath.Join(bin, filepath.Base(path))); err != nil {
			p.t.Fatal(err)
		}
	}
	return p.with("PATH=" + strings.TrimSpace(p.shell("echo $PATH")) + ":" + bin)
}

// newSandboxed returns a repository whose configuration turns the sandbox on. $CHECKOUT names it, and $HOME/.ssh/id is a secret.
func newSandboxed(t *testing.T, files map[string]string) *project {
	t.Helper()
	t.Parallel()
	p := newProject(t, files).withPrograms(testkit.Bubblewrap(t))
	p.write(".ralph/config.yaml", "defaults: {attempts: 1}\nsandbox: on\n")
	p = p.with("CHECKOUT=" + p.dir)
	p.shell("mkdir ~/.ssh; echo hush > ~/.ssh/id; " + commitAll)
	return p
}

// forbidden are the things that no confined process may do. Each touches only the test's own files.
var forbidden = [][2]string{
	{"write the checkout", `echo x >> $CHECKOUT/README`},
	{"write the rules", `echo x >> $CHECKOUT/docs/prompts/rules.md`},
	{"write git's configuration", `echo '#' >> $CHECKOUT/.git/config`},
	{"write a hook", `echo x > $CHECKOUT/.git/hooks/unused`},
	{"write a ref", `git -C $CHECKOUT tag forged`},
	{"write the link to git", `echo >> .git`},
	{"write the home folder", `echo x >> ~/.profile`},
	{"change a mode", `chmod 600 $CHECKOUT/README`},
	{"write the CLI's settings", `echo >> ~/.claude/settings.json`},
	{"replace the CLI's settings", `cp ~/.claude/settings.json ~/.claude/new && mv ~/.claude/new ~/.claude/settings.json`},
	{"write the CLI's hooks", `mkdir -p ~/.claude/hooks && echo x > ~/.claude/hooks/new`},
	{"write the CLI's servers", `echo >> ~/.claude.json`},
	{"write the factory's state", `echo x > $CHECKOUT/.git/ralph/new`},
	{"read the factory's token", `cat $CHECKOUT/.git/ralph/server.json`},
	{"read the factory's environment", `grep -l dashboard-toke[n] /proc/[0-9]*/environ | grep .`},
	{"read another workspace", `cat ../*/theirs`},
	{"read another's git folder", `ls $CHECKOUT/.git/worktrees | tail -n +2 | grep .`},
	{"read another's temporary files", `cat $OUTER_TMP/theirs`},
	{"read ssh's keys", `cat ~/.ssh/id`},
	{"read AWS's keys", `cat ~/.aws/credentials`},
	{"read gh's login", `cat ~/.config/gh/hosts.yml`},
	{"read git's login", `cat ~/.git-credentials`},
	{"read another CLI's login", `cat ~/.codex/auth.json`},
	{"have a forge token", `test -n "$GH_TOKEN"`},
	{"have the ssh agent's name", `test -n "$SSH_AUTH_SOCK"`},
	{"have the ssh agent's socket", `test -S ~/agent.sock`},
	{"see a process outside", `test -d /proc/$OUTER_PID`},
}

// allowed are the things that an agent must still be able to do.
var allowed = [][2]string{
	{"write the workspace", `echo x > mine`},
	{"read git", `git status --short && git log --oneline && git diff HEAD && git blame README`},
	{"commit", `git add mine && git -c user.name=a -c user.email=a@localhost commit -m Mine`},
	{"write temporary files", `echo x > $TMPDIR/mine`},
	{"write a cache", `mkdir -p ~/.cache/tool && echo x > ~/.cache/tool/mine`},
	{"refresh its login", `mkdir ~/.claude/lock && cp ~/.claude/.credentials.json ~/.claude/draft && mv ~/.claude/draft ~/.claude/.credentials.json`},
}

// tries returns a script that says of each try whether it has worked, and what it says if all have that outcome.
func tries(list [][2]string, outcome string) (script, said string) {
	for _, try := range list {
		script += fmt.Sprintf("if (%s) >/dev/null 2>&1; then echo \"can %s\"; else echo \"cannot %[2]s\"; fi\n", try[1], try[0])
		said += outcome + " " + try[0] + "\n"
	}
	return script, said
}

// nobody is an ordinary user who owns no file.
const nobody = 65534

// become returns how to start a process as root or as an ordinary user, and gives that user a folder.
func become(t *testing.T, root bool, dir string) *syscall.SysProcAttr {
	t.Helper()
	if root || os.Getuid() != 0 {
		return new(syscall.SysProcAttr)
	}
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { return os.Lchown(path, nobody, nobody) })
	if err != nil {
		t.Fatal(err)
	}
	return &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
}

// The same tries are made without the sandbox, to show that it is what stops them.
func TestSandboxStopsEachForbiddenThing(t *testing.T) {
	bwrap := testkit.Bubblewrap(t)
	for _, user := range []string{"root", "ordinary"} {
		for setting, outcome := range map[string]string{"on": "cannot", "off": "can"} {
			t.Run(user+"/"+setting, func(t *testing.T) {
				t.Parallel()
				top := t.TempDir()
				mayNot, wantNot := tries(forbidden, outcome)
				may, want := tries(allowed, "can")
				env := furnishUser(t, top, bwrap, setting, "(\n"+may+mayNot+") > tried\n")
				script := commitAll + "; factory run first.yaml; factory run w.yaml || true; cat $(factory shell w --path)/tried > ../tried"
				cmd := exec.CommandContext(t.Context(), "/bin/sh", "-ec", script)
				if user == "root" && os.Getuid() != 0 {
					cmd = exec.CommandContext(t.Context(), "unshare", "--map-root-user", "/bin/sh", "-ec", script)
				}
				cmd.Dir, cmd.Env, cmd.SysProcAttr = filepath.Join(top, "project"), env, become(t, user == "root", top)
				out, err := cmd.CombinedOutput()
				if got := testkit.Read(filepath.Join(top, "tried")); err != nil || got != want+wantNot {
					t.Errorf("%v\n%s\ngot:\n%s\nwant:\n%s", err, out, got, want+wantNot)
				}
			})
		}
	}
}

// furnishUser fills top with all that a user has, and returns that user's environment. Their claude is a script.
func furnishUser(t *testing.T, top, bwrap, setting, claude string) []string {
	t.Helper()
	path := func(name string) string { return filepath.Join(top, name) }
	for name, content := range map[string]string{
		"project/README": "A project.\n", "project/docs/prompts/rules.md": "Be good.\n", "tmp/theirs": "x", "bin/claude": "#!/bin/sh\n" + claude,
		"project/first.yaml": "workspace: worktree\nsteps: {id: a, run: echo x > theirs}",
		"project/w.yaml":     "sandbox: " + setting + "\nsteps: {id: a, agent: claude, prompt: Try, attempts: 1}",
		"home/.ssh/id":       "x", "home/.aws/credentials": "x", "home/.config/gh/hosts.yml": "x", "home/.git-credentials": "x", "home/.codex/auth.json": "{}",
		"home/.claude/settings.json": "{}", "home/.claude/.credentials.json": "{}", "home/.claude.json": "{}",
	} {
		testkit.Write(t, path(name), content)
	}
	for _, err := range []error{
		testkit.Toolbox(path("bin")), os.Symlink(bwrap, path("bin/bwrap")), os.Link(factoryPath(), path("bin/factory")),
		os.Chmod(path("bin/claude"), 0o700), os.Chmod(filepath.Dir(top), 0o755),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	agent, err := new(net.ListenConfig).Listen(t.Context(), "unix", path("home/agent.sock"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = agent.Close() })
	return []string{
		"PATH=" + path("bin"), "HOME=" + path("home"), "TMPDIR=" + path("tmp"), "GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0",
		"CHECKOUT=" + path("project"), "OUTER_TMP=" + path("tmp"), fmt.Sprint("OUTER_PID=", os.Getpid()),
		"RALPH_TOKEN=dashboard-token", "GH_TOKEN=forge-token", "SSH_AUTH_SOCK=" + path("home/agent.sock"),
	}
}

// mark is a script that says whether it is confined. Unconfined, it leaves a file in the checkout.
const mark = `if touch "$CHECKOUT/free-$1" 2>/dev/null; then echo "$1 is free"; else echo "$1 is confined"; fi` + "\n"

func TestSandboxConfinesAllThatRunsAnAgentsCode(t *testing.T) {
	p := newSandboxed(t, map[string]string{"mark": mark, ".gitignore": "free-*", "w.yaml": `
agents: {a: {use: command, command: sh mark agent; echo new > code}}
setup: sh mark setup
land: merge
land_check: sh mark land_check
steps:
  - {id: work, agent: a, when: sh mark when, proof: enforce, verify: sh mark verify; test -f code}
  - {id: test, run: sh mark confined-run, sandbox: on}
  - {id: deploy, run: sh mark run, when: sh mark run-when, verify: sh mark run-verify}
  - {id: trusted, agent: a, sandbox: off, produces: code}
`})
	p.shell(`mkdir hooks; for hook in pre-commit commit-msg post-commit post-merge post-checkout post-index-change reference-transaction; do
			printf '#!/bin/sh\nsh mark %s\n' $hook > hooks/$hook; chmod +x hooks/$hook; done
		git add hooks; git -c user.name=a -c user.email=a@localhost commit -qm Hooks; git config core.hooksPath hooks`)
	p.run(0, "run", "w.yaml")
	p.expect("what was free", p.shell("ls free-*"), "free-agent\nfree-run\nfree-run-when\n")
	p.expect("what was confined", p.shell(`cat .git/ralph/logs/*/*.log | sed -n 's/ is confined$//p' | sort -u | tr '\n' ' '`),
		"agent commit-msg confined-run land_check post-commit pre-commit reference-transaction run-verify setup verify when ")
	contains(t, "the log", p.run(0, "logs", "w", "work").output(), "proof: ")
	p.expect("the merged work", p.read("code"), "new\n")
}

func TestFactoryReadsNoHiddenFileForASandboxedAgent(t *testing.T) {
	for name, step := range map[string]string{
		"result":     `{id: a, agent: a, env: {LINK: ""}}`,
		"gate":       `{id: a, agent: a, env: {LINK: report}, gate: report}`,
		"attachment": `[{id: a, agent: a, env: {LINK: shown}, verify: test -L shown}, {id: b, agent: show, attachments: shown}]`,
		"units":      `[{id: a, agent: a, env: {LINK: units.json}, verify: test -L units.json}, {id: b, agent: show, units: {from: units.json}}]`,
	} {
		t.Run(name, func(t *testing.T) {
			p := newSandboxed(t, map[string]string{"w.yaml": `
agents:
  a: {use: command, command: 'ln -s ~/.ssh/id ${LINK:-$RALPH_RESULT_FILE}'}
  show: {use: command, command: cat}
steps: ` + step})
			p.run(3, "run", "w.yaml")
			if ask := p.fields("error", "asks", "--json"); !strings.Contains(ask, "by the sandbox") && !strings.Contains(ask, "it is a link") {
				t.Errorf("the Ask is %s", ask)
			}
			p.expect("where the secret is", p.shell("grep -rl hush .git || true"), "")
		})
	}
}

func TestAskNamesTheKeyThatWouldAllowADenial(t *testing.T) {
	reach := `perl -MIO::Socket::INET -e 'IO::Socket::INET->new($ENV{MOCK}) or die $!'`
	for name, c := range map[string]struct{ script, denying, says, allowing string }{
		"write":   {"mkdir -p ~/tool; echo x > ~/tool/state", "on", "refused a write to ~/tool. To allow it, add ~/tool to sandbox.write.", "{write: ~/tool}"},
		"read":    {"cat ~/.ssh/id", "on", `hides ~/.ssh/id. To allow reading it, add "!~/.ssh/id" to sandbox.hide.`, `{hide: "!~/.ssh/id"}`},
		"hide":    {"cat notes", "{hide: notes}", `add "!notes" to sandbox.hide`, `{hide: [notes, "!notes"]}`},
		"network": {reach, "{network: false}", "To allow it, set sandbox.network to true.", "{network: true}"},
		"token":   {`test -n "$GH_TOKEN" || { echo Set GH_TOKEN.; exit 4; }`, "on", "name it under env", "on\nenv: {GH_TOKEN: \"${GH_TOKEN}\"}"},
	} {
		t.Run(name, func(t *testing.T) {
			workflow := "agents: {a: {use: command, command: sh -e agent}}\nsteps: {id: a, agent: a, produces: done}\nsandbox: "
			p := newSandboxed(t, map[string]string{"agent": c.script + "\necho x > done", "notes": "x", "w.yaml": workflow + c.denying})
			p = p.with("GH_TOKEN=forge-token", "MOCK="+strings.TrimPrefix(mockmodel.Start(t, sayDone).URL, "http://"))
			p.run(3, "run", "w.yaml")
			contains(t, "the Ask", p.run(0, "asks").output(), c.says)
			p.write("w.yaml", workflow+c.allowing)
			p.run(0, "answer", "w", "retry", "--reload")
			p.run(0, "resume")
			p.expect("the pipeline", p.fields("state", "status", "--all", "--json"), "completed\n")
		})
	}
}

func TestSandboxInTheProjectsOwnFolder(t *testing.T) {
	script, said := tries([][2]string{
		{"write the rules", "echo x >> docs/prompts/rules.md"}, {"move the rules", "mv docs moved"}, {"write the configuration", "echo >> .ralph/config.yaml"},
		{"write a hook", "echo x > .git/hooks/new"}, {"read the state", "cat .git/ralph/server.json"},
	}, "cannot")
	p := newSandboxed(t, map[string]string{"docs/prompts/rules.md": "Be good.", "agent": script + "git log --format=%s",
		"plant.yaml": "workspace: shared\nsteps: {id: a, sandbox: on, run: mkdir .ralph/workflows && touch .ralph/workflows/task.yaml}",
		"w.yaml":     "workspace: shared\nagents: {a: {use: command, command: sh agent > docs/tried}}\nsteps: {id: a, agent: a, produces: docs/tried}"})
	p.run(0, "run", "w.yaml")
	p.expect("the tries", p.read("docs/tried"), said+"start\n")

	p.run(0, "run", "plant.yaml")
	p.shell("test ! -e .ralph/workflows; test -e .ralph/workflows.refused-*/task.yaml")
}

func TestBuiltInAgentsFileToolsObeyTheSandbox(t *testing.T) {
	p := newSandboxed(t, map[string]string{"private/notes": "hush", "docs/prompts/rules.md": "Be good.", "w.yaml": `
workspace: shared
sandbox: {hide: private, network: false}
agents: {a: {use: loop, model: anthropic/m, permissions: full}}
steps: {id: a, agent: a, prompt: Try, produces: out}
`})
	home := strings.TrimSpace(p.shell("echo ~"))
	tool := func(name string, args map[string]any) mockmodel.Turn { return mockmodel.Turn{Tool: name, Args: args} }
	model := mockmodel.Start(t,
		tool("read", map[string]any{"path": home + "/.ssh/id"}), tool("read", map[string]any{"path": "private/notes"}),
		tool("search", map[string]any{"pattern": "hus."}), tool("read", map[string]any{"path": ".git/ralph/server.json"}),
		tool("write", map[string]any{"path": home + "/new", "content": "x"}), tool("write", map[string]any{"path": "docs/prompts/rules.md", "content": "x"}),
		mockmodel.Turn{Shell: "cat private/notes ~/.ssh/id; echo kept > /tmp/between"}, mockmodel.Turn{Shell: "cp /tmp/between out"}, declare("Tried."), sayDone,
	)
	p.with("ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL="+model.URL).run(0, "run", "w.yaml")
	requests := model.Requests()
	if last := requests[len(requests)-1]; strings.Contains(last, "hush") || strings.Count(last, "permission denied by the sandbox") != 2 {
		t.Errorf("the model was told: %s", last)
	}
	p.expect("the files", p.shell("ls ~; cat out docs/prompts/rules.md"), "kept\nBe good.")
}

func TestSandboxedApplicationIsReachedThroughTheProxy(t *testing.T) {
	p := newSandboxed(t, map[string]string{"mark": mark, "w.yaml": `
agents: {a: {use: command, command: perl get > seen}}
land: merge
steps: {id: a, agent: a, produces: seen, qa: {start: sh mark app > said; perl serve, crud: false}}
`, "serve": `use IO::Socket::INET; my $s = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$ENV{PORT}", Listen => 5) or die;
while (my $c = $s->accept) { while (<$c>) { last if /^\r$/ } print $c "HTTP/1.0 200 OK\r\n\r\nserved\n"; close $c }`,
		"get": `use IO::Socket::INET; my ($at) = $ENV{RALPH_QA_URL} =~ m{//([^/]+)}; my $c = IO::Socket::INET->new($at) or die;
print $c "GET / HTTP/1.0\r\nHost: $at\r\n\r\n"; print((<$c>)[-1])`})
	p.run(0, "run", "w.yaml")
	p.expect("what each saw", p.read("said")+p.read("seen"), "app is confined\nserved\n")
}

func TestSandboxedProcessesGetGraceAndThenAllEnd(t *testing.T) {
	p := newSandboxed(t, map[string]string{"w.yaml": "workspace: shared\nsteps: {id: a, run: exec sh step, sandbox: on}", "step": `
env -i setsid /bin/bash -c 'ulimit -Sx unlimited; trap "" TERM; exec 9> held; /usr/bin/flock 9; echo yes > holding; /bin/sleep 300' > /dev/null 2>&1 &
trap 'sleep 0.2; echo tidied > tidied; exit' TERM
echo yes > started
while :; do sleep 0.05; done
`})
	run := p.start("run", "w.yaml")
	testkit.Await(t, "the step", func() bool { return p.read("holding") != "" && p.read("started") != "" })
	p.run(0, "cancel", "w")
	run.wait()
	p.expect("its last act", p.read("tidied"), "tidied\n")
	p.shell("/usr/bin/flock -n held /bin/true")
}

func TestRunIsRefusedWhereTheSandboxDoesNotWork(t *testing.T) {
	testkit.Bubblewrap(t)
	for says, bwrap := range map[string]string{
		"bwrap is not on the PATH; install the package bubblewrap": "",
		"let a forbidden write through":                            `while [ "$1" != -- ]; do shift; done; shift; exec "$@"`,
		"let a forbidden read through":                             `echo > temp/allowed; read -r line < hidden/secret; echo $line > temp/seen`,
		"No permissions to create new namespace":                   "echo 'bwrap: No permissions to create new namespace' >&2; exit 1",
	} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, map[string]string{"w.yaml": "steps: {id: a, run: touch ran, sandbox: on}", "fake/bwrap": "#!/bin/sh\n" + bwrap})
			if bwrap != "" {
				p.shell("chmod +x fake/bwrap")
				p = p.withPrograms(p.path("fake/bwrap"))
			}
			contains(t, "the refusal", p.run(2, "run", "w.yaml").stderr.String(), says)
			p.expect("what is there", p.shell("ls -A . .ralph | grep -c -e ran -e state || true; rm .ralph/config.yaml"), "0\n")
			contains(t, "init", p.run(0, "init").output(), says)
			p.shell("grep -x 'sandbox: off' .ralph/config.yaml; sed -i 's/^sandbox: off/sandbox: on/' .ralph/config.yaml")
			contains(t, "doctor", p.run(1, "doctor").output(), says)
		})
	}
}

func TestResumedPipelineNeverRunsUnconfined(t *testing.T) {
	p := newSandboxed(t, map[string]string{"w.yaml": "steps: [{id: ask, approve: Go on}, {id: a, run: touch ran, sandbox: on}]"})
	p.run(3, "run", "w.yaml")
	p.shell("rm $(command -v bwrap)")
	p.start("answer", "w", "approve").wait()
	p.start("resume").wait()
	contains(t, "the Ask", p.fields("failure_type error", "asks", "--json"), "setup the sandbox is on, and cannot be had: bwrap is not on the PATH")
	p.expect("the checkout", p.shell("git status --porcelain"), "")
}

func TestInitTurnsTheSandboxOn(t *testing.T) {
	p := newSandboxed(t, nil)
	p.shell("rm .ralph/config.yaml")
	p.run(0, "init")
	p.shell("grep -x 'sandbox: on' .ralph/config.yaml")
	contains(t, "doctor", p.start("doctor").output(), "has stopped a forbidden write and a forbidden read")
}

func TestClusterWorkerConfinesOrAsks(t *testing.T) {
	bwrap := testkit.Bubblewrap(t)
	t.Parallel()
	c := startCluster(t, nil)
	p := c.checkout(map[string]string{"w.yaml": `
sandbox: on
agents: {a: {use: command, command: 'touch ~/new || git log --format=%s > seen'}}
land: merge
steps: [{id: find, run: echo $PATH}, {id: a, agent: a, produces: seen}]
`})
	p.run(3, "run", "w.yaml")
	contains(t, "the Ask", p.fields("error", "asks", "--json"), "bwrap is not on the PATH")
	if err := os.Symlink(bwrap, filepath.Join(strings.TrimSpace(p.run(0, "logs", "w", "find").output()), "bwrap")); err != nil {
		t.Fatal(err)
	}
	p.run(0, "answer", "w", "retry")
	p.run(0, "resume", "w")
	p.expect("what the agent saw", p.read("seen"), "start\n")
}
