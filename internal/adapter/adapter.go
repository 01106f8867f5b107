// Package adapter holds the one table of the adapters that an agent's use key
// can name. Workflows are validated against it, workers launch from it, and
// init and doctor look for its CLIs.
package adapter

import (
	"slices"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/acp"
	"github.com/ralphfactory/ralph-factory/agents/antigravity"
	"github.com/ralphfactory/ralph-factory/agents/claude"
	"github.com/ralphfactory/ralph-factory/agents/codex"
	"github.com/ralphfactory/ralph-factory/agents/command"
	"github.com/ralphfactory/ralph-factory/agents/gemini"
	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/agents/loop/step"
	"github.com/ralphfactory/ralph-factory/agents/opencode"
	"github.com/ralphfactory/ralph-factory/internal/sandbox"
)

// The adapters that stand for no one CLI, and have keys of their own.
const (
	ACP     = "acp"
	Loop    = "loop"
	Command = "command"
)

// Adapter is one way to drive an agent.
type Adapter struct {
	Name string
	// CLI marks the adapter of one program. A step can name it as its agent with no entry under agents.
	CLI bool
	// Package is the npm package that installs the CLI, or "".
	Package string
	// Tested is the version of the CLI that the tests run, or "".
	Tested string
	// Reopen is the program and the word that, with a conversation's id, open that conversation for a person. It may be empty.
	Reopen []string
	// Files says where the CLI keeps the user's files, or is nil. Sandboxes reports that it has a sandbox of its own.
	Files     func(sandbox.Env) sandbox.CLI
	Sandboxes bool
	// New returns the agent, and starts nothing.
	New func(Settings) agents.Agent
	// NewInteractive is New for the CLI's terminal interface, or nil if that cannot be driven.
	NewInteractive func(Settings) agents.Agent
}

// Settings are the keys of an agent's definition that say how it is launched.
type Settings struct {
	Bin, Model, Command, BaseURL string
	Args                         []string
	// The rest are for the built-in agent.
	ContextTokens, MaxOutputTokens int
	Servers                        []agents.Server
	OpenModel                      func(loop.Endpoint) (loop.Model, error)
}

// table has the CLIs in the order in which they are preferred for the built-in workflows.
var table = []Adapter{
	{
		Name: "claude", CLI: true, Package: "@anthropic-ai/claude-code", Tested: "2.1.328", Reopen: []string{"claude", "--resume"}, Files: claudeFiles,
		New:            func(s Settings) agents.Agent { return claude.Agent{Bin: s.Bin, Model: s.Model, Args: s.Args} },
		NewInteractive: func(s Settings) agents.Agent { return claude.Interactive{Bin: s.Bin, Model: s.Model, Args: s.Args} },
	},
	{
		Name: "codex", CLI: true, Package: "@openai/codex", Tested: "0.169.0", Reopen: []string{"codex", "resume"}, Files: codexFiles, Sandboxes: true,
		New: func(s Settings) agents.Agent { return codex.Agent{Bin: s.Bin, Model: s.Model, Args: s.Args} },
	},
	{
		Name: "opencode", CLI: true, Package: "opencode-ai", Tested: "1.18.33", Reopen: []string{"opencode", "--session"}, Files: opencodeFiles,
		New: func(s Settings) agents.Agent { return opencode.Agent{Bin: s.Bin, Model: s.Model, Args: s.Args} },
	},
	{
		Name: "gemini", CLI: true, Package: "@google/gemini-cli", Tested: "0.61.0", Reopen: []string{"gemini", "--resume"}, Files: geminiFiles,
		New: func(s Settings) agents.Agent { return gemini.Agent{Bin: s.Bin, Model: s.Model, Args: s.Args} },
	},
	{
		Name: "antigravity", CLI: true, Files: geminiFiles,
		New: func(s Settings) agents.Agent { return antigravity.Agent{Bin: s.Bin, Model: s.Model, Args: s.Args} },
	},
	{
		Name: ACP,
		New: func(s Settings) agents.Agent {
			return acp.Agent{Bin: s.Bin, Args: s.Args, Script: s.Command, Model: s.Model}
		},
	},
	{
		Name: Loop,
		New: func(s Settings) agents.Agent {
			return step.Agent{
				Model: s.Model, BaseURL: s.BaseURL, Servers: s.Servers, Open: s.OpenModel,
				ContextTokens: s.ContextTokens, MaxOutputTokens: s.MaxOutputTokens,
			}
		},
	},
	{
		Name: Command,
		New:  func(s Settings) agents.Agent { return command.Agent{Script: s.Command} },
	},
}

// Find returns the adapter with that name.
func Find(name string) (_ Adapter, found bool) {
	i := slices.IndexFunc(table, func(a Adapter) bool { return a.Name == name })
	if i < 0 {
		return Adapter{}, false
	}
	return table[i], true
}

// Names returns the names of the adapters that match.
func Names(match func(Adapter) bool) (names []string) {
	for _, a := range table {
		if match(a) {
			names = append(names, a.Name)
		}
	}
	return names
}

// All returns the name of every adapter.
func All() []string { return Names(func(Adapter) bool { return true }) }

// CLIs returns the names of the CLIs' adapters, the preferred first.
func CLIs() []string { return Names(func(a Adapter) bool { return a.CLI }) }

// CallsItsModel reports whether the adapter's own process needs the network to reach a model.
func CallsItsModel(name string) bool { return name != Loop && name != Command }
