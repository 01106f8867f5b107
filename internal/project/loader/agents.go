package loader

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/internal/adapter"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Agents makes agents from their definitions, and finds their programs as a step would.
type Agents struct {
	Project project.Project
	// Getenv reads the environment that steps start from.
	Getenv func(string) string
	// OpenModel makes the models of built-in agents. It may be nil.
	OpenModel func(loop.Endpoint) (loop.Model, error)
}

// New returns what drives an agent.
func (a Agents) New(definition workflows.Agent) (agents.Agent, error) {
	row, found := adapter.Find(definition.Use)
	if !found {
		return nil, fmt.Errorf("this version has no adapter %q", definition.Use)
	}
	settings := adapter.Settings{
		Bin: definition.Bin, Model: definition.Model, Command: definition.Command, BaseURL: definition.BaseURL,
		Args: definition.Args, Servers: servers(definition.MCPServers), OpenModel: a.OpenModel,
		ContextTokens: definition.ContextTokens, MaxOutputTokens: definition.MaxOutputTokens,
	}
	if definition.Mode == "interactive" && row.NewInteractive != nil {
		return row.NewInteractive(settings), nil
	}
	return row.New(settings), nil
}

func servers(listed []workflows.MCPServer) (all []agents.Server) {
	for _, s := range listed {
		words := []string{strings.TrimSpace(s.Command)}
		for _, arg := range s.Args {
			words = append(words, text.ShellWord(arg))
		}
		all = append(all, agents.Server{Name: s.Name, Program: "/bin/sh", Args: []string{"-ec", strings.Join(words, " ")}})
	}
	return all
}

// Installed returns the agent CLIs that a step would find, the preferred first.
func (a Agents) Installed() []string {
	searchPath := a.Getenv("PATH")
	return adapter.Names(func(row adapter.Adapter) bool {
		if !row.CLI {
			return false
		}
		_, err := launch.FindProgram(row.New(adapter.Settings{}).Profile().Program, searchPath, string(a.Project))
		return err == nil
	})
}

// Missing returns the agent CLIs that a step would not find.
func (a Agents) Missing() []string {
	installed := a.Installed()
	return slices.DeleteFunc(adapter.CLIs(), func(name string) bool { return slices.Contains(installed, name) })
}

// Standard returns the CLI that plays the built-in workflows' agents, unless they are configured.
func (a Agents) Standard() string { return slices.Concat(a.Installed(), adapter.CLIs())[0] }

// TryModel opens the model of a built-in agent, which calls nothing. With no
// key it looks for one in the environment. Any other agent passes.
func (a Agents) TryModel(definition workflows.Agent, key string) error {
	if definition.Use != adapter.Loop || a.OpenModel == nil {
		return nil
	}
	endpoint := loop.Endpoint{Model: definition.Model, BaseURL: definition.BaseURL, APIKey: key, Getenv: a.Getenv}
	if key != "" {
		endpoint.Getenv = func(string) string { return "" }
	}
	_, err := a.OpenModel(endpoint)
	return err
}
