// Package claude drives the Claude Code CLI, headless.
package claude

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	// linger is how long the CLI may stay after its final result.
	linger = 5 * time.Second
	// maxEvent is the longest line that is read as an event. Longer ones are only logged.
	maxEvent  = 8 << 20
	maxStderr = 2 << 10
)

// Agent lets Claude Code edit the workspace and run commands, unattended.
type Agent struct {
	// Bin is the executable. The default is "claude".
	Bin   string
	Model string
	// Args are added to the CLI's arguments.
	Args []string
}

// Run implements [agents.Agent].
func (a Agent) Run(ctx context.Context, task agents.Task) (agents.Outcome, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	overstay := time.AfterFunc(linger, stop)
	overstay.Stop()
	defer overstay.Stop()

	s := newStream()
	stdout := &text.Lines{Limit: maxEvent, Each: func(line []byte) {
		// A background task can start another turn after a result.
		switch had := s.result != nil; {
		case s.read(line) && !had:
			overstay.Reset(linger)
		case s.result == nil:
			overstay.Stop()
		}
	}}
	stderr := &text.Tail{Limit: maxStderr}
	exit, err := task.Launcher.Launch(ctx, agents.Process{
		Program: cmp.Or(a.Bin, "claude"),
		Args:    a.arguments(task),
		Stdin:   strings.NewReader(task.Prompt),
		Stdout:  stdout,
		Stderr:  stderr,
	})
	stdout.Flush()
	return s.outcome(exit, stderr.String()), err
}

func (a Agent) arguments(task agents.Task) []string {
	// These two flags take lists, so other flags must follow to end them.
	// bypassPermissions is not used: the CLI refuses it when run as root.
	args := []string{"--allowedTools", "Bash", "--add-dir", task.Scratch}
	args = append(args, "-p", "--output-format", "stream-json", "--verbose", "--permission-mode", "acceptEdits")
	if a.Model != "" {
		args = append(args, "--model", a.Model)
	}
	return append(args, a.Args...)
}
