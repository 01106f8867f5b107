package launch

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/proc"
)

// launcher starts the step's own processes.
type launcher struct {
	shell *Shell
	idle  *silence
}

// Launch implements [agents.Launcher].
func (l launcher) Launch(ctx context.Context, p agents.Process) (agents.Exit, error) {
	c := proc.Command{Script: p.Script, Env: p.Env, Stdin: p.Stdin, Stdout: tee(l.idle, p.Stdout), Stderr: tee(l.idle, p.Stderr)}
	if p.Terminal {
		c.Terminal, c.Stdout = true, tee(io.Discard, p.Stdout) // A spinner is no sign of life.
	}
	if p.Program != "" {
		path, err := FindProgram(p.Program, l.shell.env["PATH"], l.shell.Dir)
		if err != nil {
			return agents.Exit{}, err
		}
		c.Script, c.Args = `exec "$@"`, append([]string{path}, p.Args...)
	}
	exit, err := l.shell.spawn(ctx, c, !p.Terminal && !p.Protocol)
	return agents.Exit{Code: exit.Code, Status: exit.String(), Stopped: exit.Stopped}, err
}

// FindProgram is exec.LookPath for an attempt's PATH and folder, not the factory's.
func FindProgram(name, searchPath, root string) (string, error) {
	runnable := func(path string) (string, bool) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(root, path)
		}
		return path, isFile(path) && unix.Access(path, unix.X_OK) == nil
	}
	if strings.Contains(name, "/") {
		if path, ok := runnable(name); ok {
			return path, nil
		}
		return "", fmt.Errorf("%s does not exist, or is not executable", name)
	}
	for _, dir := range filepath.SplitList(searchPath) {
		if path, ok := runnable(filepath.Join(dir, name)); ok {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not on the PATH; install it, or name it with the agent's bin key", name)
}
