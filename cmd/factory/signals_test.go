package main

import (
	"errors"
	"io"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// gated notes each start under its name, and ends once the file NAME.go exists.
const gated = `steps:
  - id: before
    run: echo before >> "$NAME.ran"
  - id: long
    run: |
      echo long >> "$NAME.ran"; echo $$ > "$NAME.pid"
      until [ -e "$NAME.go" ]; do sleep 0.01; done
  - id: after
    run: echo after >> "$NAME.ran"
`

// twoRuns starts two commands in one project. The first hosts the server.
func twoRuns(t *testing.T) (p *project, first, second *running) {
	t.Helper()
	p = newProject(t, map[string]string{"a.yaml": gated, "b.yaml": gated})
	first = p.with("NAME=a").start("run", "a.yaml")
	p.pid("a.pid")
	second = p.with("NAME=b").start("run", "b.yaml")
	p.pid("b.pid")
	return p, first, second
}

func TestStoppingOneRunLeavesAnothersStepRunning(t *testing.T) {
	t.Parallel()
	for sig, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGHUP: 129, syscall.SIGKILL: -1} {
		t.Run(sig.String(), func(t *testing.T) {
			t.Parallel()
			p, first, second := twoRuns(t)
			orphan := p.pid("a.pid")
			first.signal(sig)
			first.exits(status)
			if sig != syscall.SIGKILL && (testkit.Alive(orphan) || !strings.Contains(first.stderr.String(), "factory resume ")) {
				t.Errorf("no clean stop:\n%s", &first.stderr)
			}
			p.expect("status", p.fields("name state", "status", "--json"), "a interrupted\nb running\n")

			p.write("b.go", "")
			second.exits(0)
			p.expect("b ran", p.read("b.ran"), "before\nlong\nafter\n")

			resumed := p.with("NAME=a").start("resume")
			testkit.Await(t, "the respawn", func() bool { return strings.Count(p.read("a.ran"), "long") == 2 })
			if testkit.Alive(orphan) {
				t.Error("the interrupted attempt's process runs beside its replacement")
			}
			p.write("a.go", "")
			resumed.exits(0)
			p.expect("a ran", p.read("a.ran"), "before\nlong\nlong\nafter\n")
			p.expect("failures", p.fields("name failure_type response", "failures", "--json"), "a interrupted respawn\n")
		})
	}
}

func TestSuspendedRunHoldsUpNobody(t *testing.T) {
	t.Parallel()
	p, first, second := twoRuns(t)
	first.signal(syscall.SIGTSTP)
	testkit.Await(t, "the stop", func() bool { return strings.HasPrefix(testkit.State(first.cmd.Process.Pid), "T") })
	p.write("a.go", "")
	p.write("b.go", "")
	second.exits(0)
	first.signal(syscall.SIGCONT)
	first.exits(0)
	p.expect("a ran", p.read("a.ran"), "before\nlong\nafter\n")
}

func TestSecondInterruptKillsAtOnce(t *testing.T) {
	t.Parallel()
	// The step would finish within the grace that a single interrupt gives it.
	p := newProject(t, map[string]string{"w.yaml": `steps:
  - id: a
    run: |
      trap 'echo $$ > warned; sleep 2.5 || sleep 2.5; touch finished' TERM
      echo $$ > pid
      while :; do sleep 0.01 || :; done
`})
	run := p.start("run", "w.yaml")
	step := p.pid("pid")
	run.signal(syscall.SIGINT)
	p.pid("warned")
	run.signal(syscall.SIGINT)
	run.exits(130)
	if matches, _ := filepath.Glob(p.path("finished")); len(matches) > 0 || testkit.Alive(step) {
		t.Error("the step was given its grace")
	}
}

func TestClosedOutputDoesNotStopTheWork(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"a.yaml": gated, "a.go": ""})
	cmd := p.with("NAME=a").command("run", "a.yaml")
	out, err := cmd.StdoutPipe()
	if err := errors.Join(err, out.Close(), cmd.Run()); err != nil {
		t.Fatal(err)
	}
	p.expect("ran", p.read("a.ran"), "before\nlong\nafter\n")
}

func TestLogsCannotDriveATerminal(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"w.yaml": `steps: {id: a, run: "printf '\\033[2Jhello'"}`})
	p.run(0, "run", "w.yaml")
	p.expect("piped", p.run(0, "logs", "w", "a").stdout.String(), "\x1b[2Jhello\n")

	cmd := p.command("logs", "w", "a")
	cmd.SysProcAttr = nil
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	shown, _ := io.ReadAll(terminal) // It ends with EIO.
	if err := cmd.Wait(); err != nil {
		t.Fatal(err)
	}
	p.expect("on a terminal", string(shown), `\x1b[2Jhello`+"\r\n")
}
