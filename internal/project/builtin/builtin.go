// Package builtin holds the built-in workflows, and the rules of their agents.
package builtin

import (
	"embed"
	"io/fs"
	"os"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Files has the workflows under workflows/, and each agent's rules under agents/.
//
//go:embed workflows agents
var Files embed.FS

// Workflows returns the workflows' files, as package workflows takes them.
func Workflows() []string {
	files, _ := fs.Glob(Files, "workflows/*.yaml") // The pattern is valid.
	for i, file := range files {
		files[i] = workflows.BuiltInPrefix + file
	}
	return files
}

// Find returns the one of [Workflows] that has this name.
func Find(name string) (file string, _ error) {
	var names []string
	for _, file := range Workflows() {
		if project.Name(file) == name {
			return file, nil
		}
		names = append(names, project.Name(file))
	}
	return "", protocol.Invalidf("there is no built-in workflow %q%s", name, text.Choices(name, names))
}

// ReadWorkflow returns the content of a workflow's file, whether that is built in or on disk.
func ReadWorkflow(file string) ([]byte, error) {
	if name, isBuiltIn := strings.CutPrefix(file, workflows.BuiltInPrefix); isBuiltIn {
		return Files.ReadFile(name)
	}
	return os.ReadFile(file)
}

// Agents returns the names of the agents that the workflows use.
func Agents() (names []string) {
	entries, _ := Files.ReadDir("agents") // It is embedded.
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}
