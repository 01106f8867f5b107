// Package gemini drives the Gemini CLI.
package gemini

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
)

const login = "To log in, run `gemini` and choose an API key with /auth, or an account with a Code Assist licence; " +
	"Google refuses personal accounts. If the credit is used up, add more."

var refusal = regexp.MustCompile(`^(Unknown arguments?:|Invalid values:|Not enough arguments|Cannot use both)`)

// Agent runs the Gemini CLI headless, with the user's own login and settings.
type Agent struct {
	// Bin is the executable. The default is "gemini".
	Bin   string
	Model string
	// Args are added to the CLI's arguments.
	Args []string
}

// Profile implements [agents.Agent].
func (a Agent) Profile() agents.Profile {
	return agents.Profile{
		Program: cmp.Or(a.Bin, "gemini"),
		System:  true, Servers: true, Resumes: true, Restricts: true, Tokens: true,
		Attachments: map[agents.Media]agents.Delivery{agents.Image: agents.Inline, agents.PDF: agents.Inline, agents.File: agents.ByPath},
	}
}

// Run implements [agents.Agent].
func (a Agent) Run(ctx context.Context, task agents.Task) (agents.Outcome, error) {
	home, err := newHome(task)
	if err != nil {
		return agents.Outcome{}, err
	}
	prepare := func(task agents.Task) (agents.Process, headless.Stream, error) {
		return a.process(task, home), newStream(task, home), nil
	}
	return headless.CLI{Name: "gemini", Login: login, Refusal: refusal, Prepare: prepare}.Run(ctx, task)
}

func (a Agent) process(task agents.Task, home home) agents.Process {
	mode := "yolo"
	if task.Permissions == agents.ReadOnly {
		mode = "default" // What would need approval is not offered.
	}
	args := []string{"--include-directories", task.Scratch, "--output-format", "stream-json", "--approval-mode", mode}
	if a.Model != "" {
		args = append(args, "--model", a.Model)
	}
	if task.Conversation != nil {
		args = append(args, "--resume", task.Conversation.ID)
	}
	lines := []string{verbatim(task.Prompt)}
	for _, attachment := range task.Attachments {
		lines = append(lines, "@"+pathBreak.ReplaceAllString(string(attachment), `\$0`))
	}
	return agents.Process{
		Program: a.Profile().Program,
		Args:    append(args, a.Args...),
		// --skip-trust would come too late for the project's own settings to be read.
		Env:   []string{homeVariable + "=" + home.dir, "GEMINI_CLI_TRUST_WORKSPACE=true"},
		Stdin: strings.NewReader(strings.Join(lines, "\n")),
	}
}

// pathBreak matches what would end a path after "@".
var pathBreak = regexp.MustCompile(`[\s,;!?()\[\]{}"'\\]`)

// verbatim keeps the CLI from reading "@" as a reference to a file, for which
// it would add spaces and pull in whatever matches. It leaves the escapes in.
func verbatim(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return strings.ReplaceAll(text, "@", `\@`) + "\n\n(One backslash has been put before every at sign above. It is not part of the text.)"
}
