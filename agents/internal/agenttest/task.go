// Package agenttest contains the tests that every adapter must pass, and what
// stands in for a worker in them.
package agenttest

import (
	"context"
	"fmt"
	"io"
	"testing"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/meter"
)

// Launcher is a function in the place of a process.
type Launcher func(context.Context, agents.Process) agents.Exit

// Launch implements [agents.Launcher].
func (l Launcher) Launch(ctx context.Context, p agents.Process) (agents.Exit, error) {
	if stdin, ok := p.Stdin.(io.Closer); ok {
		defer func() { _ = stdin.Close() }()
	}
	return l(ctx, p), nil
}

// Exited is how a process ends by itself.
func Exited(code int) agents.Exit {
	return agents.Exit{Code: code, Status: fmt.Sprint("exit status ", code)}
}

// Stopped waits for the context to end, as a process that never exits does.
func Stopped(ctx context.Context) agents.Exit {
	<-ctx.Done()
	return agents.Exit{Code: -1, Status: "killed by SIGTERM", Stopped: true}
}

// Attempt is a task, and what came of it.
type Attempt struct {
	agents.Task
	// Env is all that the task's Getenv finds.
	Env    map[string]string
	Events []agents.Event
}

// NewAttempt returns an attempt with edit permissions, in empty folders.
func NewAttempt(t testing.TB, launcher Launcher) *Attempt {
	t.Helper()
	a := &Attempt{Env: map[string]string{"HOME": t.TempDir()}}
	a.Task = agents.Task{
		Prompt: "Write out.txt.", Dir: t.TempDir(), Scratch: t.TempDir(), Permissions: agents.Edit,
		Launcher: launcher, Log: io.Discard,
		Getenv: func(name string) string { return a.Env[name] },
		Emit:   func(e agents.Event) { a.Events = append(a.Events, e) },
	}
	return a
}

// Run gives the task to an agent, which must be able to launch it.
func (a *Attempt) Run(t testing.TB, agent agents.Agent) agents.Outcome {
	t.Helper()
	outcome, err := agent.Run(t.Context(), a.Task)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

// Of returns the events of one kind.
func (a *Attempt) Of(kind agents.EventKind) (events []agents.Event) {
	for _, e := range a.Events {
		if e.Kind == kind {
			events = append(events, e)
		}
	}
	return events
}

// Usage returns the last report's usage and model.
func (a *Attempt) Usage() (usage meter.Usage, model string) {
	for _, e := range a.Of(agents.Usage) {
		usage, model = e.Usage, e.Model
	}
	return usage, model
}
