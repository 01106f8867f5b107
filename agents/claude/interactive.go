package claude

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Interactive runs Claude Code's terminal interface on a pseudo-terminal, with
// the user's own login and settings. It types nothing: the prompt is piped in,
// and hooks and the transcript file tell what happens.
type Interactive struct {
	// Bin is the executable. The default is "claude".
	Bin   string
	Model string
	// Args are added to the CLI's arguments.
	Args []string
}

// Profile implements [agents.Agent].
func (a Interactive) Profile() agents.Profile {
	p := Agent(a).Profile()
	p.CapsTurns = false
	p.Attachments = map[agents.Media]agents.Delivery{agents.Image: agents.ByPath, agents.PDF: agents.ByPath, agents.File: agents.ByPath}
	return p
}

// Run implements [agents.Agent].
func (a Interactive) Run(ctx context.Context, task agents.Task) (agents.Outcome, error) {
	c := &console{launcher: task.Launcher, guard: task.Guard}
	task.Launcher = c
	prepare := func(task agents.Task) (_ agents.Process, _ headless.Stream, err error) {
		dir, err := os.MkdirTemp(task.Scratch, "claude-")
		if err != nil {
			return agents.Process{}, nil, err
		}
		c.files, c.servers, c.session = exchange(dir), task.Servers, newSession(task)
		process, err := a.process(task, c.files)
		return process, c.session, err
	}
	return headless.CLI{Name: "claude", Login: login, Refusal: refusal, Prepare: prepare}.Run(ctx, task)
}

// exchange is the folder of the files that one run shares with the CLI.
type exchange string

func (e exchange) path(name string) string { return filepath.Join(string(e), name) }

// hooks gets a line for each hook that fires.
func (e exchange) hooks() string { return e.path("hooks.jsonl") }

// served gets a copy of what an MCP server answers.
func (e exchange) served(server agents.Server) string { return e.path(server.Name + ".jsonl") }

// ready lets the first turn begin.
func (e exchange) ready() string { return e.path("ready") }

var (
	// unusable are the flags that would displace the hooks, or turn them off.
	unusable = []string{"--settings", "--bare", "--safe-mode"}
	// attended are the tools that wait for a person, or for a later turn.
	attended = "AskUserQuestion,EnterPlanMode,ExitPlanMode,ScheduleWakeup,CronCreate"
	// skipDialogs are the variables that skip the first-run dialogs, and the dialog
	// for trust. Answering the dialogs would save the answers in the user's configuration.
	skipDialogs = []string{"IS_DEMO", "CLAUDE_CODE_SANDBOXED"}
)

func (a Interactive) process(task agents.Task, files exchange) (agents.Process, error) {
	for _, arg := range a.Args {
		if flag, _, _ := strings.Cut(arg, "="); slices.Contains(unusable, flag) {
			return agents.Process{}, fmt.Errorf("interactive mode needs its own hooks, so args cannot hold %s", flag)
		}
	}
	task.Servers = slices.Clone(task.Servers)
	for i, s := range task.Servers {
		copied := []string{"-c", `"$@" | command -p tee ` + text.ShellWord(files.served(s)), "sh", s.Program}
		task.Servers[i] = agents.Server{Name: s.Name, Program: "/bin/sh", Args: append(copied, s.Args...)}
	}
	common, err := options(task, a.Model)
	if err != nil {
		return agents.Process{}, err
	}
	words := slices.Concat([]string{a.Profile().Program, "--disallowedTools", attended, "--settings", settings(task, files)}, common)
	if task.Conversation != nil {
		words = append(words, "--resume", task.Conversation.ID)
	}
	words = append(words, a.Args...)
	for i, word := range words {
		words[i] = text.ShellWord(word)
	}
	// The CLI takes a piped prompt of any size as if it had been typed, and then turns to the terminal.
	prompt := files.path("prompt.md")
	script := "exec " + strings.Join(words, " ") + " < " + text.ShellWord(prompt)
	process := agents.Process{Script: script, Env: environment(task), Terminal: true}
	return process, os.WriteFile(prompt, []byte(headless.NoCommand(task.Prompt)), 0o600)
}

func environment(task agents.Task) []string {
	env := append(retryLimit(task),
		"TERM=xterm-256color",
		"CLAUDE_CODE_FORCE_SESSION_PERSISTENCE=1", // A run inside another would keep no transcript.
		// What only the terminal interface would install, or pay a request for.
		"DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1",
		"CLAUDE_CODE_DISABLE_TERMINAL_TITLE=1", "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION=false",
	)
	for _, name := range skipDialogs {
		env = append(env, headless.Default(task, name, "1")...)
	}
	return env
}

// settings returns the settings for this run alone. Their hooks are added to the user's hooks.
func settings(task agents.Task, files exchange) string {
	record := "command -p cat >> " + text.ShellWord(files.hooks())
	start := []string{record, "until [ -e " + text.ShellWord(files.ready()) + " ]; do command -p sleep 0.05; done"}
	for _, name := range skipDialogs {
		if task.Getenv(name) == "" { // The project's own commands are not to see it.
			start = append(start, `echo 'unset `+name+`' >> "${CLAUDE_ENV_FILE:-/dev/null}"`)
		}
	}
	denial := headless.JSON(headless.Object{"hookSpecificOutput": headless.Object{
		"hookEventName": hookPermission, "decision": headless.Object{"behavior": "deny", "message": unattended},
	}})
	hook := func(matcher, command string) []headless.Object {
		return []headless.Object{{"matcher": matcher, "hooks": []headless.Object{{"type": "command", "command": command}}}}
	}
	s := headless.Object{
		"disableAllHooks": false,
		// A screen that stands still is taken for a dialog.
		"prefersReducedMotion": false, "axScreenReader": false,
		"hooks": headless.Object{
			hookStart: hook("", strings.Join(start, "; ")),
			// The CLI takes a moment to offer the tools that a server has just listed.
			hookPrompt:       hook("", "command -p sleep 0.5"),
			hookStop:         hook("", record),
			hookFailure:      hook("", record),
			hookPermission:   hook("", record+"; printf '%s\\n' "+text.ShellWord(denial)),
			hookNotification: hook("permission_prompt|elicitation_dialog", record),
		},
	}
	if task.Getenv("ANTHROPIC_API_KEY") != "" {
		// The variable itself counts only once a dialog has saved its approval.
		s["apiKeyHelper"] = `printf %s "$ANTHROPIC_API_KEY"`
	}
	return headless.JSON(s)
}
