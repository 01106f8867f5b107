package main

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

const (
	enter, escape, down, tab, ctrlC = "\r", "\x1b", "\x1b[B", "\t", "\x03"
)

// screen is a command on a pseudo-terminal, seen through a terminal emulator.
type screen struct {
	t           testing.TB
	cmd         *exec.Cmd
	master, tty *os.File
	// modes are the terminal's from before the command.
	modes *term.State

	mu       sync.Mutex
	emulator *vt.Emulator
}

func (p *project) onTerminal(columns, rows int, args ...string) *screen {
	p.t.Helper()
	master, tty, err := pty.Open()
	if err != nil {
		p.t.Fatal(err)
	}
	s := &screen{t: p.t, cmd: p.with("TERM=xterm-256color").command(args...), master: master, tty: tty, emulator: vt.NewEmulator(columns, rows)}
	s.resize(columns, rows)
	s.cmd.Stdin, s.cmd.Stdout, s.cmd.Stderr = tty, tty, tty
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	s.modes, err = term.GetState(int(master.Fd()))
	if err := errors.Join(err, s.cmd.Start()); err != nil {
		p.t.Fatal(err)
	}
	go io.Copy(s, master)          //nolint:errcheck // It ends with the terminal.
	go io.Copy(master, s.emulator) //nolint:errcheck // As above. These are the replies to queries.
	p.t.Cleanup(func() {
		_ = s.cmd.Wait()
		_, _ = tty.Close(), master.Close()
	})
	return s
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.Write(p)
}

func (s *screen) resize(columns, rows int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.emulator.Resize(columns, rows)
	if err := pty.Setsize(s.master, &pty.Winsize{Cols: uint16(columns), Rows: uint16(rows)}); err != nil {
		s.t.Fatal(err)
	}
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.emulator.String()
}

// shows waits until the screen matches every pattern, and none of those that start with "!".
func (s *screen) shows(patterns ...string) *screen {
	s.t.Helper()
	if !testkit.Poll(func() bool {
		shown := s.String()
		for _, pattern := range patterns {
			if pattern, absent := strings.CutPrefix(pattern, "!"); regexp.MustCompile("(?m)"+pattern).MatchString(shown) == absent {
				return false
			}
		}
		return true
	}) {
		s.t.Fatalf("gave up waiting for %q in:\n%s", patterns, s)
	}
	return s
}

func (s *screen) press(keys string) *screen {
	s.t.Helper()
	if _, err := s.master.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
	return s
}

// exits also expects the terminal's modes to be as they were.
func (s *screen) exits(want int) *screen {
	s.t.Helper()
	_ = s.cmd.Wait()
	if got := s.cmd.ProcessState.ExitCode(); got != want {
		s.t.Fatalf("exit status %d, want %d\n%s", got, want, s)
	}
	if modes, err := term.GetState(int(s.master.Fd())); err == nil && *modes != *s.modes {
		s.t.Errorf("the terminal is left in %+v, not %+v", modes, s.modes)
	}
	return s
}
