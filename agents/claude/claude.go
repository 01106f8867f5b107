// Package claude drives the Claude Code CLI, headless.
package claude

import (
	"cmp"
	"context"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
)

// Agent lets Claude Code edit the workspace and run commands, unattended.
type Agent struct {
	// Bin is the executable. The default is "claude".
	Bin   string
	Model string
	// Args are added to the CLI's arguments.
	Args []string
}

// Profile implements [agents.Agent].
func (a Agent) Profile() agents.Profile {
	return agents.Profile{Program: cmp.Or(a.Bin, "claude"), Tokens: true, Cost: true}
}

// Run implements [agents.Agent].
func (a Agent) Run(ctx context.Context, task agents.Task) (agents.Outcome, error) {
	s := &stream{emit: task.Emit}
	process := agents.Process{Program: a.Profile().Program, Args: a.arguments(task), Stdin: strings.NewReader(task.Prompt)}
	ending, err := headless.Run(ctx, task.Launcher, process, s)
	return s.outcome(ending.Exit, ending.Stderr), err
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
