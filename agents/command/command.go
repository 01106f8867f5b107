// Package command runs a shell script as an agent.
package command

import (
	"context"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// maxMessage is how much of the end of stdout counts as the last message.
const maxMessage = 8 << 10

// Agent gives the prompt to a script on stdin. Any exit status but 0 is a failure.
type Agent struct {
	Script string
}

// Profile implements [agents.Agent]. A script can open any file, and may report its usage in its result file.
func (Agent) Profile() agents.Profile {
	return agents.Profile{Attachments: map[agents.Media]agents.Delivery{
		agents.Image: agents.ByPath, agents.PDF: agents.ByPath, agents.File: agents.ByPath,
	}}
}

// Run implements [agents.Agent].
func (a Agent) Run(ctx context.Context, task agents.Task) (agents.Outcome, error) {
	stdout := &text.Tail{Limit: maxMessage}
	process := agents.Process{Script: a.Script, Stdout: stdout}
	if task.Prompt != "" {
		process.Stdin = strings.NewReader(task.Prompt)
	}
	exit, err := task.Launcher.Launch(ctx, process)
	outcome := agents.Outcome{Message: stdout.String()}
	if exit.Code != 0 || exit.Stopped {
		outcome.Failure = &agents.Failure{Type: escalation.Error, Message: exit.Status}
	}
	return outcome, err
}
