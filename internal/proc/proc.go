// Package proc runs a job's processes, and ends all that descend from them.
//
// A process group is not enough for that: agents start their tools in new
// sessions, and daemons leave their parents. So each process carries its
// owner's mark, which every descendant inherits and which outlives the factory.
// Processes are always found by that mark, never by a remembered pid, so one
// that is not ours is never signalled.
package proc

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Owner is the mark of one job's processes.
type Owner uint64

// NewOwner returns the mark for a name that no other job on the machine has.
func NewOwner(name string) Owner {
	sum := sha256.Sum256([]byte(name))
	// Large, so that it is no real limit, and below what could be read as "unlimited".
	return Owner(binary.BigEndian.Uint64(sum[:])>>2 | 1<<61)
}

// valid reports whether a number could have come from [NewOwner].
func (o Owner) valid() bool { return o>>61 == 1 }

const ownerVariable = "RALPH_OWNER"

// variable is the mark as an environment entry, for where no better one can be set, or that one has been shed.
func (o Owner) variable() string { return fmt.Sprintf("%s=%x", ownerVariable, uint64(o)) }

// inEnvironment reports whether a block of NUL-ended entries holds one of the marks.
func inEnvironment(block []byte, owners []Owner) bool {
	return slices.ContainsFunc(owners, func(o Owner) bool { return bytes.Contains(block, []byte(o.variable()+"\x00")) })
}

// Command is a shell script to run, with sh -e.
type Command struct {
	Owner  Owner
	Script string
	// Args are the script's $1, $2 and so on.
	Args []string
	Dir  string
	Env  []string
	// Stdin may be nil. If it is a Closer, it is closed when the command has ended.
	// Stdout and Stderr are written from two goroutines, and must not fail.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal gives it a pseudo-terminal: Stdin is typed, Stdout gets the screen, and Stderr is not used.
	Terminal bool
	// Inherit, if set, is a file that stays open in the command.
	Inherit *os.File
	// Hurry, when closed, cuts short the grace between SIGTERM and SIGKILL.
	Hurry <-chan struct{}
	Peers *Peers
}

// Exit is how a command ended.
type Exit struct {
	// Code is -1 if a signal ended it.
	Code   int
	Signal syscall.Signal
	// Stopped reports that the context ended first, so Code proves nothing.
	Stopped bool
}

func (e Exit) String() string {
	if e.Signal != 0 {
		return "killed by " + unix.SignalName(e.Signal)
	}
	return fmt.Sprintf("exit status %d", e.Code)
}

// gate holds the shell until it has been marked. It shares the script's
// first line, so that line numbers in errors stay right.
const gate = "read -r _ <&3 || exit 125; exec 3<&-; "

// Run runs a command until it exits or ctx ends. When it returns, no process
// of the command's owner is left but its peers', and all output has been written.
func Run(ctx context.Context, c Command) (Exit, error) {
	var p plumbing
	defer p.close()
	if stdin, ok := c.Stdin.(io.Closer); ok {
		defer stdin.Close() //nolint:errcheck // It is closed only to end the copying.
	}
	if ctx.Err() != nil {
		return Exit{Code: -1, Stopped: true}, nil
	}
	cmd := exec.Command("/bin/sh", append([]string{"-e", "-c", gate + c.Script, "sh"}, c.Args...)...) //nolint:noctx // Running the workflow's script is the point, and ctx must end more than this one process.
	cmd.Dir, cmd.Env = c.Dir, append(slices.Clip(c.Env), c.Owner.variable())
	// A session of its own keeps the terminal's signals, and its prompts, away.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: c.Terminal}
	p.connect(cmd, c)
	release, held := p.pipe(writeEnd, false)
	cmd.ExtraFiles = []*os.File{held}
	if c.Inherit != nil {
		cmd.ExtraFiles = append(cmd.ExtraFiles, c.Inherit)
	}
	if p.err != nil {
		return Exit{}, p.err
	}
	c.Peers.join()
	born := birth{after: time.Now()}
	if err := cmd.Start(); err != nil {
		return Exit{}, errors.Join(err, c.Peers.leave(c, born))
	}
	born.pid = cmd.Process.Pid
	p.handOver()
	mark(cmd.Process.Pid, c.Owner)
	_, _ = release.WriteString("\n") // It fails if the shell has already quit on a syntax error.

	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // ProcessState tells all.
	}()
	var exit Exit
	select {
	case <-exited:
	case <-ctx.Done():
		exit.Stopped = true
	}
	if err := c.Peers.leave(c, born); err != nil {
		return exit, err
	}
	select {
	case <-exited:
	case <-time.After(killTimeout):
		return exit, fmt.Errorf("process %d belongs to another user now, and cannot be ended", cmd.Process.Pid)
	}
	exit.Code = cmd.ProcessState.ExitCode()
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		exit.Signal = status.Signal()
	}
	return exit, nil
}
