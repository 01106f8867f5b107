// Package codex drives the Codex CLI.
package codex

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/internal/git"
)

const login = "To log in, run `codex login`, or set the key of its provider. If the credit is used up, add more."

// maxInstructions keeps the system prompt within what Linux lets one argument take.
const maxInstructions = 100 << 10

var refusal = regexp.MustCompile(`^(error: (unexpected argument|invalid value|the argument|a value is required)|` +
	`Error (loading|parsing|finding)|Error: (Model provider|.*required MCP servers))`)

// Agent runs Codex headless, with the user's own login and settings.
type Agent struct {
	// Bin is the executable. The default is "codex".
	Bin   string
	Model string
	// Args are added to the arguments of "codex exec".
	Args []string
}

// Profile implements [agents.Agent].
func (a Agent) Profile() agents.Profile {
	return agents.Profile{
		Program: cmp.Or(a.Bin, "codex"),
		System:  true, Servers: true, Resumes: true, Restricts: true, Tokens: true,
		Attachments: map[agents.Media]agents.Delivery{agents.Image: agents.Inline, agents.File: agents.ByPath},
	}
}

// Run implements [agents.Agent].
func (a Agent) Run(ctx context.Context, task agents.Task) (agents.Outcome, error) {
	sandbox := sandboxFlags(ctx, task)
	prepare := func(task agents.Task) (agents.Process, headless.Stream, error) {
		user := readConfig(task)
		return a.process(task, user, sandbox), newStream(task, user), nil
	}
	return headless.CLI{Name: "codex", Login: login, Refusal: refusal, Prepare: prepare}.Run(ctx, task)
}

func (a Agent) process(task agents.Task, user config, sandbox []string) agents.Process {
	args := append([]string{"exec", "--json", "--skip-git-repo-check"}, sandbox...)
	if a.Model != "" {
		args = append(args, "--model", a.Model)
	}
	if user.Features.UnboundedRetries == nil {
		args = append(args, "-c", "features.unbounded_connection_retries=false")
	}
	for _, s := range task.Servers {
		// Unless a server is required, Codex goes on without it and says nothing.
		args = append(args, "-c", fmt.Sprintf(`mcp_servers.%s={command=%s,args=%s,required=true,default_tools_approval_mode="approve"}`,
			s.Name, literal(s.Program), literal(append([]string{}, s.Args...))))
	}
	prompt := task.Prompt
	switch both := literal(strings.TrimSpace(user.Instructions + "\n\n" + task.System)); {
	case task.System == "":
	case len(both) > maxInstructions:
		prompt = task.System + "\n\n" + prompt
	default:
		args = append(args, "-c", "developer_instructions="+both)
	}
	args = append(args, a.Args...)
	if task.Conversation != nil {
		args = append(args, "resume", task.Conversation.ID)
	}
	for _, image := range task.Attachments {
		args = append(args, "--image="+string(image))
	}
	return agents.Process{Program: a.Profile().Program, Args: append(args, "-"), Stdin: strings.NewReader(prompt)}
}

// literal writes a string, or a list of them, as TOML. That is JSON but for one character.
func literal(value any) string {
	return strings.ReplaceAll(headless.JSON(value), "\x7f", `\u007f`)
}

func sandboxFlags(ctx context.Context, task agents.Task) []string {
	switch {
	case task.Permissions == agents.Full:
		return []string{"--dangerously-bypass-approvals-and-sandbox"}
	case task.Confined:
		return []string{"--sandbox", "danger-full-access"}
	case task.Permissions == agents.ReadOnly:
		return []string{"--sandbox", "read-only"}
	}
	flags := []string{"--sandbox", "workspace-write", "-c", "sandbox_workspace_write.network_access=true"}
	for _, dir := range slices.Concat([]string{task.Scratch}, gitFolders(ctx, task.Dir), caches(task)) {
		flags = append(flags, "--add-dir", dir)
	}
	return flags
}

// gitFolders returns the folders that a commit in dir writes to.
func gitFolders(ctx context.Context, dir string) []string {
	out, err := git.Output(ctx, dir, "rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
	if err != nil {
		return nil
	}
	return slices.Compact(strings.Split(out, "\n"))
}

// caches returns the user's folders that builds and package managers fail without.
func caches(task agents.Task) []string {
	var dirs []string
	for _, variable := range []string{"XDG_CACHE_HOME", "GOCACHE", "GOMODCACHE"} {
		dirs = append(dirs, task.Getenv(variable))
	}
	for _, name := range []string{".cache", "Library/Caches", ".npm", "go/pkg", ".cargo/registry", ".cargo/git", ".m2/repository", ".gradle"} {
		dirs = append(dirs, filepath.Join(task.Getenv("HOME"), name))
	}
	return slices.DeleteFunc(dirs, func(dir string) bool {
		info, err := os.Stat(dir)
		return !filepath.IsAbs(dir) || err != nil || !info.IsDir()
	})
}
