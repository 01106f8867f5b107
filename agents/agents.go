// Package agents is the contract between a worker and the adapters that drive
// coding agents. An adapter knows one agent's arguments and output. The worker
// owns the processes, the clock and the log, and judges the evidence.
package agents

import (
	"context"
	"io"

	"github.com/ralphfactory/ralph-factory/escalation"
)

// Agent makes one attempt at a task.
type Agent interface {
	// Run returns once the agent has ended, or has been stopped by ctx. An error
	// means that it could not be launched; any other failure is in the outcome.
	Run(ctx context.Context, task Task) (Outcome, error)
}

// Task is the work of one attempt.
type Task struct {
	Prompt string
	// Scratch is a folder outside the workspace that lasts as long as the
	// attempt. The agent must be allowed to write there.
	Scratch string
	// Launcher starts the agent's processes.
	Launcher Launcher
}

// Launcher runs a process in the attempt's workspace and environment, and logs
// what it prints.
type Launcher interface {
	// Launch returns once the process has exited or been stopped by ctx, and
	// nothing that it started is left.
	Launch(ctx context.Context, p Process) (Exit, error)
}

// Process is either a program with its arguments, or a shell script.
type Process struct {
	// Program is looked for on the attempt's PATH unless it holds a slash.
	Program string
	Args    []string
	Script  string
	// Any of these may be nil. The writers must not fail.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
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

// Outcome is what an agent reported. Without a Failure it only claims to have
// finished: the evidence decides whether the step is done.
type Outcome struct {
	Failure *Failure
	// Message is the agent's last message.
	Message string
	// Usage is nil if the agent reported none.
	Usage *Usage
	// Activity is a readable account of what the agent did last, for the
	// diagnostics. If it is nil, what its process printed serves as that.
	Activity io.Reader
	// Obstacles are things that may explain missing work, such as a denied tool.
	Obstacles []string
}

// Failure is an agent's own report that it did not finish.
type Failure struct {
	Type    escalation.Type
	Message string
}

// Usage is what an attempt's model calls consumed.
type Usage struct {
	// InputTokens includes cached tokens.
	InputTokens  int64
	OutputTokens int64
	// CostUSD is nil if the agent does not tell.
	CostUSD *float64
}
