package proc

import (
	"context"
	"io"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func command(t *testing.T, script string) Command {
	t.Helper()
	dir, hurry := t.TempDir(), make(chan struct{})
	close(hurry)
	return Command{Owner: NewOwner(dir), Script: script, Dir: dir, Env: testkit.Env(t), Stdout: io.Discard, Stderr: io.Discard, Hurry: hurry}
}

func TestExit(t *testing.T) {
	for script, want := range map[string]string{
		"# only a comment": "exit status 0",
		"false; true":      "exit status 1",
		"if":               "exit status 2",
		"kill -9 $$":       "killed by SIGKILL",
	} {
		if exit, err := Run(t.Context(), command(t, script)); err != nil || exit.String() != want {
			t.Errorf("%q: %v, %v; want %s", script, exit, err, want)
		}
	}
}

func TestUnreadInputDoesNotBlock(t *testing.T) {
	var out strings.Builder
	c := command(t, `head -c 3; echo " $1"`)
	c.Args, c.Stdin, c.Stdout = []string{"$(arg)"}, strings.NewReader(strings.Repeat("x", 1<<20)), &out
	if _, err := Run(t.Context(), c); err != nil || out.String() != "xxx $(arg)\n" {
		t.Errorf("got %q, %v", &out, err)
	}
}

func TestDaemonThatForksAsTheCommandEndsIsCaught(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("macOS is best effort")
	}
	c := command(t, `env -i setsid sh -c '( ( (sleep 300 & echo $! >> pids) & ) & ) &' >/dev/null 2>&1 &`)
	for range 50 {
		if _, err := Run(t.Context(), c); err != nil {
			t.Fatal(err)
		}
		if left, err := findMarked([]Owner{c.Owner}); err != nil || len(left) > 0 {
			t.Fatalf("left: %v, %v", left, err)
		}
	}
	for field := range strings.FieldsSeq(testkit.Read(filepath.Join(c.Dir, "pids"))) {
		if pid, _ := strconv.Atoi(field); testkit.Alive(pid) {
			t.Errorf("process %d survived", pid)
		}
	}
}

func TestOthersAreLeftAlone(t *testing.T) {
	other := command(t, "echo $$ > pid; exec sleep 300")
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if exit, err := Run(ctx, other); err != nil || !exit.Stopped {
			t.Errorf("the other command: %+v, %v", exit, err)
		}
	})
	defer running.Wait()
	defer stop()
	pid := testkit.AwaitPID(t, filepath.Join(other.Dir, "pid"))

	if _, err := Run(t.Context(), command(t, "sleep 300 &")); err != nil {
		t.Fatal(err)
	}
	// An earlier process that had this pid.
	now, _ := inspect(pid)
	identity{pid, now.start - 1}.signal(9)
	if !testkit.Alive(pid) {
		t.Error("a process of another owner was ended")
	}
}

func TestTerminalIsTypedOnAndControlsTheCommand(t *testing.T) {
	var screen strings.Builder
	c := command(t, `test -t 0; test -t 1; read -r typed < /dev/tty; echo "got $typed" >&2`)
	c.Terminal, c.Stdin, c.Stdout = true, strings.NewReader("keys\r"), &screen
	if exit, err := Run(t.Context(), c); err != nil || exit.Code != 0 || !strings.HasSuffix(screen.String(), "got keys\r\n") {
		t.Errorf("got %v, %v and the screen %q", exit, err, &screen)
	}
}

func TestTerminalWithUnreadKeysCanBeStopped(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	c := command(t, `echo $$ > pid; sleep 300`)
	c.Terminal, c.Stdin = true, strings.NewReader(strings.Repeat("line\r", 1<<18))
	go func() {
		testkit.Poll(func() bool { return testkit.Read(filepath.Join(c.Dir, "pid")) != "" })
		stop()
	}()
	if exit, err := Run(ctx, c); err != nil || !exit.Stopped {
		t.Errorf("got %v, %v", exit, err)
	}
}

func TestChildThatLiftsTheLimitIsFoundByTheVariable(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has the limit")
	}
	c := command(t, `(setsid /bin/bash -c 'ulimit -Sx unlimited; echo $$ > pid; exec sleep 300' >/dev/null 2>&1 &); until [ -s pid ]; do sleep 0.01; done`)
	if _, err := Run(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	if pid := testkit.AwaitPID(t, filepath.Join(c.Dir, "pid")); testkit.Alive(pid) {
		t.Errorf("process %d is left", pid)
	}
}

func TestGroupKnowsItsOwnMarks(t *testing.T) {
	ours, theirs := NewGroup("ours"), NewGroup("theirs")
	a, b := ours.Owner("a"), ours.Owner("b")
	if a == b || !ours.has(a) || !ours.has(b) || theirs.has(a) || ours.has(0) || ours.has(^Owner(0)) || ours.HasThisProcess() {
		t.Errorf("the marks %x and %x, in the groups %x and %x", a, b, ours, theirs)
	}
	if got := markIn([]byte("A=b\x00" + a.variable() + "\x00")); got != a {
		t.Errorf("the variable gives %x, want %x", got, a)
	}
}
