package factory

import (
	"embed"
	"io/fs"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/worker"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// builtIn holds the built-in workflows, and the rules of their agents.
//
//go:embed workflows agents
var builtIn embed.FS

// preferredCLIs are looked for in this order, to play the built-in agents.
var preferredCLIs = []string{"claude", "codex", "opencode", "gemini", "antigravity"}

// builtInWorkflows returns their files, as the loader takes them.
func builtInWorkflows() []string {
	files, _ := fs.Glob(builtIn, "workflows/*.yaml") // The pattern is valid.
	for i, file := range files {
		files[i] = workflows.BuiltInPrefix + file
	}
	return files
}

// builtInAgentNames are those that the built-in workflows use.
func builtInAgentNames() (names []string) {
	entries, _ := builtIn.ReadDir("agents") // It is embedded.
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

// installedCLIs returns the agent CLIs that a step would find, the preferred first.
func (f *Factory) installedCLIs() []string {
	return slices.DeleteFunc(slices.Clone(preferredCLIs), func(use string) bool {
		agent, err := f.runner.Adapter(workflows.Agent{Use: use})
		if err == nil {
			_, err = worker.FindProgram(agent.Profile().Program, f.runner.Getenv("PATH"), string(f.project))
		}
		return err != nil
	})
}

// standardCLI picks the one that plays the built-in agents.
func standardCLI(installed []string) string { return slices.Concat(installed, preferredCLIs)[0] }

// loadOptions returns what every workflow of the project at root is loaded with.
// A built-in agent that is not configured is the first CLI that is installed.
func (f *Factory) loadOptions(root project.Project, inputs map[string]string) workflows.Options {
	standard, agents := workflows.Agent{Use: standardCLI(f.installedCLIs())}, map[string]workflows.Agent{}
	for _, name := range builtInAgentNames() {
		agents[name] = standard
	}
	detect := func() map[string]string { return detectProject(root) }
	return workflows.Options{ConfigFile: root.ConfigFile(), Root: string(root), BuiltIn: builtIn, Agents: agents, Detect: detect, Inputs: inputs, Vet: f.vet}
}
