// Package antigravity drives the Antigravity CLI. It is written from public
// descriptions of that program, and has not been run against it.
package antigravity

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
)

const login = "To log in, run `agy` and sign in."

var refusal = regexp.MustCompile(`^(flags? provided but not defined|flag needs an argument|invalid (boolean )?value)`)

// Agent runs Antigravity headless, with the user's own login and settings.
type Agent struct {
	// Bin is the executable. The default is "agy".
	Bin   string
	Model string
	// Args are added to the CLI's arguments.
	Args []string
}

// Profile implements [agents.Agent]. The CLI takes MCP servers only from the user's own configuration.
func (a Agent) Profile() agents.Profile {
	return agents.Profile{
		Program: cmp.Or(a.Bin, "agy"), Resumes: true, Tokens: true,
		Attachments: map[agents.Media]agents.Delivery{agents.File: agents.ByPath},
	}
}

// Run implements [agents.Agent].
func (a Agent) Run(ctx context.Context, task agents.Task) (agents.Outcome, error) {
	return headless.CLI{Name: "antigravity", Login: login, Refusal: refusal, Prepare: a.prepare}.Run(ctx, task)
}

func (a Agent) prepare(task agents.Task) (agents.Process, headless.Stream, error) {
	args := []string{
		"--input-format", "stream-json", "--output-format", "stream-json", "--dangerously-skip-permissions",
		"--add-dir", task.Dir, "--add-dir", task.Scratch,
		"--print-timeout", "8760h", // The worker keeps the time.
	}
	if a.Model != "" {
		args = append(args, "--model", a.Model)
	}
	if task.Conversation != nil {
		args = append(args, "--conversation", task.Conversation.ID)
	}
	input := headless.JSON(headless.Object{"event": "user", "message": headless.Object{"role": "user", "content": task.Prompt}})
	return agents.Process{Program: a.Profile().Program, Args: append(args, a.Args...), Stdin: strings.NewReader(input + "\n")}, newStream(task), nil
}
