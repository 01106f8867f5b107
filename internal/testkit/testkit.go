// Package testkit holds what the tests of several packages share.
package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Patience is how long a test waits for a condition before it gives up.
const Patience = time.Minute

// tools are all the programs that a test's steps can find by name. So a test
// cannot launch an agent CLI that happens to be installed.
var tools = strings.Fields(`awk basename cat chmod cp cut date dd dirname env find git grep head ln ls mkdir mkfifo mv
	nohup perl printf ps rm sed setsid sh sleep sort tail tee touch tr uname wc yes`)

// Toolbox fills dir with links to the allowed programs, so that it can serve as PATH.
func Toolbox(dir string) error {
	for _, tool := range tools {
		if path, err := exec.LookPath(tool); err == nil {
			if err := os.Symlink(path, filepath.Join(dir, tool)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Env returns an environment that holds nothing of this process's own: a
// toolbox for PATH, and empty folders for HOME and TMPDIR.
func Env(t testing.TB) []string {
	t.Helper()
	bin := t.TempDir()
	if err := Toolbox(bin); err != nil {
		t.Fatal(err)
	}
	return []string{
		"PATH=" + bin, "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1",
		"GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}
}

// Poll reports whether the condition came to hold within Patience.
func Poll(condition func() bool) bool {
	for deadline := time.Now().Add(Patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

// Await fails the test unless the condition comes to hold.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	if !Poll(condition) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

// Write writes a file, making its folder if need be.
func Write(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Read returns a file's content, or "" if it cannot be read.
func Read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// AwaitPID waits for a file to hold a line with a process id, and returns it.
func AwaitPID(t testing.TB, path string) (pid int) {
	t.Helper()
	Await(t, path, func() bool {
		line, _, whole := strings.Cut(Read(path), "\n")
		pid, _ = strconv.Atoi(line)
		return whole && pid > 0
	})
	return pid
}

// State returns a process's state as ps gives it, or "" if there is none.
func State(pid int) string {
	out, _ := exec.Command("ps", "-o", "state=", "-p", strconv.Itoa(pid)).Output() //nolint:noctx // It returns at once.
	return strings.TrimSpace(string(out))
}

// Alive reports whether a process exists and is no zombie.
func Alive(pid int) bool {
	state := State(pid)
	return state != "" && state[0] != 'Z'
}

// Bubblewrap returns the path of bwrap. Without it the test is skipped, or fails if CI is set.
func Bubblewrap(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath("bwrap")
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal("the sandbox's tests need bubblewrap")
	} else if err != nil {
		t.Skip("the sandbox's tests need Linux and bubblewrap")
	}
	return path
}
