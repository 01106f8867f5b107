package agents

import (
	"context"
	"io"
)

// Launcher runs a process in the attempt's workspace and environment, and logs
// what it prints. It is safe for concurrent use.
type Launcher interface {
	// Launch returns once the process has exited or been stopped by ctx. What
	// it started is ended when no other launch of the attempt is under way.
	Launch(ctx context.Context, p Process) (Exit, error)
}

// Process is either a program with its arguments, or a shell script.
type Process struct {
	// Program is looked for on the attempt's PATH unless it contains a slash.
	Program string
	Args    []string
	Script  string
	// Env contains NAME=VALUE entries to lay over the attempt's environment.
	Env []string
	// Stdin may be nil. A reader that can block must be an [io.Closer]; it is
	// closed when the process has ended.
	Stdin io.Reader
	// Either may be nil. They must not fail, nor block for long.
	Stdout, Stderr io.Writer
	// Protocol says that Stdout is a conversation with the adapter, and is not to be logged.
	Protocol bool
	// Terminal runs it on a pseudo-terminal: Stdin is typed, and Stdout gets
	// the screen. That is neither logged nor taken as a sign of life.
	Terminal bool
}

// Exit is how a process ended.
type Exit struct {
	// Code is -1 if a signal ended it.
	Code int
	// Status says the same in words: "exit status 1", "killed by SIGKILL".
	Status string
	// Stopped reports that its context ended first. Some programs then exit 0.
	Stopped bool
}
