// Package mcpserver is what a worker needs to know of an attempt's MCP server,
// through which an agent says how its work ended. The server itself is in
// package serve, so that workers do not link the MCP SDK.
//
// The agent starts the server, and the two sides meet only in the attempt's
// scratch folder: that is all that the server can affect.
package mcpserver

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/ralphfactory/ralph-factory/agents"
)

const (
	// Name is the server's name, which agents put before the names of its tools.
	Name = "ralph"
	// MaxRestarts is how often one attempt's server is started again.
	MaxRestarts = 5

	// restartsFile grows by one byte for each restart.
	restartsFile = "mcp-restarts"
)

// Server returns how to start the server of the attempt whose scratch folder
// is dir. The executable is the factory command.
func Server(executable, dir string) agents.Server {
	return agents.Server{Name: Name, Program: executable, Args: []string{"mcp", dir}}
}

// Restarts returns how often the attempt's server died and was started again.
func Restarts(dir string) int {
	info, err := os.Stat(filepath.Join(dir, restartsFile))
	if err != nil {
		return 0
	}
	return int(min(info.Size(), MaxRestarts))
}

// CountRestart adds one to [Restarts].
func CountRestart(dir string) error {
	f, err := os.OpenFile(filepath.Join(dir, restartsFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString("\n")
	return errors.Join(err, f.Close())
}
