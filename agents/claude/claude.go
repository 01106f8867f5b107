// Package claude drives the Claude Code CLI.
package claude

import (
	"cmp"
	"context"
	"encoding/base64"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
)

const login = "To log in, run `claude auth login`, or set ANTHROPIC_API_KEY. If the credit is used up, add more."

var refusal = regexp.MustCompile(`^(error: (unknown option|option '|missing required|too many arguments)|Error: )|cannot be used with`)

// Agent runs Claude Code headless, with the user's own login and settings.
type Agent struct {
	// Bin is the executable. The default is "claude".
	Bin   string
	Model string
	// Args are added to the CLI's arguments.
	Args []string
}

// Profile implements [agents.Agent].
func (a Agent) Profile() agents.Profile {
	return agents.Profile{
		Program: cmp.Or(a.Bin, "claude"),
		System:  true, Servers: true, Resumes: true, Restricts: true, CapsTurns: true, Tokens: true, Cost: true,
		Attachments: map[agents.Media]agents.Delivery{agents.Image: agents.Inline, agents.PDF: agents.Inline, agents.File: agents.ByPath},
	}
}

// Run implements [agents.Agent].
func (a Agent) Run(ctx context.Context, task agents.Task) (agents.Outcome, error) {
	return headless.CLI{Name: "claude", Login: login, Refusal: refusal, Heartbeat: `{"type":"stream_event"`, Prepare: a.prepare}.Run(ctx, task)
}

func (a Agent) prepare(task agents.Task) (agents.Process, headless.Stream, error) {
	args, err := options(task, a.Model)
	if err != nil {
		return agents.Process{}, nil, err
	}
	// Without the partial messages, a long reply would pass for silence.
	args = append(args, "-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages")
	if task.MaxTurns > 0 {
		args = append(args, "--max-turns", strconv.Itoa(task.MaxTurns))
	}
	if task.Conversation != nil {
		args = append(args, "--resume", task.Conversation.ID)
	}
	input := task.Prompt
	if len(task.Attachments) > 0 {
		args = append(args, "--input-format", "stream-json")
		input, err = userMessage(task)
	}
	return agents.Process{
		Program: a.Profile().Program,
		Args:    append(args, a.Args...),
		Env:     retryLimit(task),
		Stdin:   strings.NewReader(input),
	}, newStream(task), err
}

// retryLimit returns the environment that cuts short the CLI's minutes of retries.
func retryLimit(task agents.Task) []string {
	return headless.Default(task, "CLAUDE_CODE_MAX_RETRIES", strconv.Itoa(headless.Retries))
}

// options returns the flags for a task's permissions, servers and system
// prompt. The last takes no list, so a plain argument may follow.
func options(task agents.Task, model string) ([]string, error) {
	args := []string{"--add-dir", task.Scratch}
	allowed := []string{"Read", "WebFetch", "WebSearch"}
	servers := headless.Object{}
	for _, s := range task.Servers {
		// Without alwaysLoad, the model would have to search for the tools.
		servers[s.Name] = headless.Object{"command": s.Program, "args": append([]string{}, s.Args...), "alwaysLoad": true}
		allowed = append(allowed, "mcp__"+s.Name)
	}
	if len(servers) > 0 {
		args = append(args, "--mcp-config", headless.JSON(headless.Object{"mcpServers": servers}))
	}

	mode := "acceptEdits"
	switch {
	case task.Permissions == agents.ReadOnly:
		// The other tools are taken away, since the user's settings may allow them.
		args, mode = append(args, "--tools", "Read,Glob,Grep,WebFetch,WebSearch"), "dontAsk"
	case task.Permissions != agents.Full:
		allowed = append(allowed, "Bash")
	case mayBypass(task):
		mode = "bypassPermissions"
	default:
		args, allowed = append(args, "--add-dir", "/"), append(allowed, "Bash")
	}
	args = append(args, "--allowedTools", strings.Join(allowed, ","), "--permission-mode", mode)

	if model != "" {
		args = append(args, "--model", model)
	}
	if task.System == "" {
		return args, nil
	}
	file, err := headless.Write(task, "claude-system.md", task.System)
	return append(args, "--append-system-prompt-file", file), err
}

// mayBypass reports whether the CLI will let its permissions be bypassed. For
// root it does so only where the user has declared a sandbox.
func mayBypass(task agents.Task) bool {
	return os.Getuid() != 0 || task.Getenv("IS_SANDBOX") == "1"
}

// userMessage returns the prompt and its attachments as a line of --input-format stream-json.
func userMessage(task agents.Task) (string, error) {
	var content []headless.Object
	for _, attachment := range task.Attachments {
		data, err := os.ReadFile(string(attachment))
		if err != nil {
			return "", err
		}
		kind := "image"
		if attachment.Media() == agents.PDF {
			kind = "document"
		}
		source := headless.Object{"type": "base64", "media_type": attachment.MIMEType(), "data": base64.StdEncoding.EncodeToString(data)}
		content = append(content, headless.Object{"type": kind, "source": source})
	}
	content = append(content, headless.Object{"type": "text", "text": task.Prompt})
	return headless.JSON(headless.Object{"type": "user", "message": headless.Object{"role": "user", "content": content}}) + "\n", nil
}
