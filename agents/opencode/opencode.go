// Package opencode drives the OpenCode CLI.
package opencode

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
)

const login = "To log in, run `opencode auth login`, or set the key of its provider. If the credit is used up, add more."

var refusal = regexp.MustCompile(`Configuration is invalid|Config file at .* is not valid`)

// Agent runs OpenCode headless, with the user's own login and settings.
type Agent struct {
	// Bin is the executable. The default is "opencode".
	Bin string
	// Model has the form "provider/model".
	Model string
	// Args are added to the arguments of "opencode run".
	Args []string
}

// Profile implements [agents.Agent].
func (a Agent) Profile() agents.Profile {
	return agents.Profile{
		Program: cmp.Or(a.Bin, "opencode"),
		System:  true, Servers: true, Resumes: true, Restricts: true, Tokens: true, Cost: true,
		Attachments: map[agents.Media]agents.Delivery{agents.Image: agents.Inline, agents.PDF: agents.ByPath, agents.File: agents.ByPath},
	}
}

// Run implements [agents.Agent].
func (a Agent) Run(ctx context.Context, task agents.Task) (agents.Outcome, error) {
	return headless.CLI{Name: "opencode", Login: login, Refusal: refusal, Prepare: a.prepare}.Run(ctx, task)
}

func (a Agent) prepare(task agents.Task) (agents.Process, headless.Stream, error) {
	config, err := configure(task)
	if err != nil {
		return agents.Process{}, nil, err
	}
	args := []string{"run"}
	for _, attachment := range task.Attachments {
		args = append(args, "--file", string(attachment))
	}
	// Without --auto, a question of permission ends the run. A title spares a request for one.
	args = append(args, "--format", "json", "--thinking", "--auto", "--dir", task.Dir, "--title", "RALPH Factory",
		"--print-logs", "--log-level", "INFO")
	if own, ok := ownAgents[task.Permissions]; ok {
		args = append(args, "--agent", own.name)
	}
	if a.Model != "" {
		args = append(args, "--model", a.Model)
	}
	if task.Conversation != nil {
		args = append(args, "--session", task.Conversation.ID)
	}
	return agents.Process{
		Program: a.Profile().Program,
		Args:    append(args, a.Args...),
		Env:     []string{configVariable + "=" + config},
		Stdin:   strings.NewReader(task.Prompt),
	}, newStream(task), nil
}
