// Package headless runs an agent's CLI that prints one JSON event a line.
package headless

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/escalation"
)

const (
	// Linger is how long a CLI may stay after its final event.
	Linger = 5 * time.Second
	// Patience is how long a CLI may wait to repeat a failed request.
	Patience = 20 * time.Second
	// MaxEvent is the longest line that is read as an event. Longer ones are only logged.
	MaxEvent = 8 << 20
	// Retries is how often a CLI may repeat a failed request. That rides out a
	// hiccup, and leaves the long waits to the ladder.
	Retries = 2
)

// State is how far a CLI has come, by its last word so far.
type State int

// The states.
const (
	Working State = iota
	// Finished has given its final event, and should exit by itself.
	Finished
	// Waiting is to repeat a failed request or to begin another turn, and is stopped after [Patience].
	Waiting
	// Stuck would only wait or try again, and is stopped at once.
	Stuck
)

// Stream reads one run of a CLI. It is called from one goroutine at a time.
type Stream interface {
	// Read takes a line of stdout. A line that is no event, or an unknown event, changes nothing.
	Read(line []byte)
	State() State
	// Outcome is called once, at the end. It has no conversation if the CLI never began one.
	Outcome(Ending) agents.Outcome
}

// StderrReader is a [Stream] whose CLI tells some things only on stderr.
type StderrReader interface {
	// ReadStderr reports whether the line is routine, and so of no use in an error.
	ReadStderr(line []byte) (routine bool)
}

// CLI describes one agent's program.
type CLI struct {
	Name string
	// Login says how to log in.
	Login string
	// Refusal matches a line of stderr in which it declines to start, such as for an unknown flag.
	Refusal *regexp.Regexp
	// Heartbeat, unless it is "", begins the lines that only show the CLI to be at work. They are neither read nor logged.
	Heartbeat string
	// Prepare returns the process for a task, and what reads its output.
	Prepare func(agents.Task) (agents.Process, Stream, error)
}

// Run implements [agents.Agent]. If the CLI ends before it has taken up the
// task's conversation, it is run once more without.
func (c CLI) Run(ctx context.Context, task agents.Task) (agents.Outcome, error) {
	process, stream, err := c.Prepare(task)
	if err != nil {
		return agents.Outcome{}, fmt.Errorf("%s: %w", c.Name, err)
	}
	w := &watcher{stream: stream, refusal: c.Refusal, heartbeat: c.Heartbeat, log: task.Log}
	exit, err := w.launch(ctx, task.Launcher, process)
	if err != nil {
		return agents.Outcome{}, err
	}
	outcome := stream.Outcome(Ending{Exit: exit, Name: c.Name, Stderr: w.stderr.String()})

	switch failure, began := outcome.Failure, outcome.Conversation != nil; {
	case failure == nil:
	case failure.Type == escalation.Auth:
		failure.Message += "\n" + c.Login
	case began || failure.Type != escalation.Error:
	case exit.Stopped:
		outcome.Conversation = task.Conversation
	case task.Conversation != nil:
		fmt.Fprintf(task.Log, "--- %s could not carry on the conversation %s; starting afresh\n", c.Name, task.Conversation.ID)
		task.Conversation = nil
		return c.Run(ctx, task)
	case w.refused != "":
		failure.Type, failure.Message = escalation.Setup, fmt.Sprintf("%s refused to start: %s\n%s", c.Name, w.refused, checkSetup)
	case exit.Code == notExecutable || exit.Code == notFound:
		failure.Type, failure.Message = escalation.Setup, failure.Message+"\n"+checkSetup
	}
	return outcome, nil
}

const checkSetup = "Check its version and its own settings, and the agent's bin and args."

// The shell's exit statuses, as when a program's interpreter is missing.
const (
	notExecutable = 126
	notFound      = 127
)

// Ending is how a CLI ended.
type Ending struct {
	agents.Exit
	Name string
	// Stderr is the last of what it printed there.
	Stderr string
}

// Unfinished is the failure of a CLI that ended before its final event.
func (e Ending) Unfinished() *agents.Failure {
	return e.failure(e.Name + " ended without a result: ")
}

// AfterSuccess returns what the exit status has to say against a final event
// that told of success, or nil. A CLI that had to be stopped has still given one.
func (e Ending) AfterSuccess() *agents.Failure {
	if e.Code == 0 || e.Stopped {
		return nil
	}
	return e.failure(e.Name + ": ")
}

func (e Ending) failure(lead string) *agents.Failure {
	message := lead + e.Status
	if e.Stderr != "" {
		message += "\n" + e.Stderr
	}
	return &agents.Failure{Type: escalation.Error, Message: message}
}
