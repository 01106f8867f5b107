package worker

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// maxInlineScript keeps a script within what Linux lets one argument hold.
const maxInlineScript = 100 << 10

// execute runs a command as the attempt's, with its output copied to the log.
func (a *attempt) execute(ctx context.Context, c proc.Command) (proc.Exit, error) {
	return a.spawn(ctx, c, true)
}

func (a *attempt) spawn(ctx context.Context, c proc.Command, logStdout bool) (proc.Exit, error) {
	if len(c.Script) > maxInlineScript {
		file, err := a.scratch.write("script.sh", c.Script)
		if err != nil {
			return proc.Exit{}, err
		}
		c.Script = ". " + text.ShellWord(file)
	}
	stdout, stderr := &logStream{log: a.log, masker: a.masker}, &logStream{log: a.log, masker: a.masker}
	defer stderr.finish()
	defer stdout.finish()
	if c.Stderr = tee(stderr, c.Stderr); logStdout {
		c.Stdout = tee(stdout, c.Stdout)
	}
	c.Owner, c.Peers, c.Dir, c.Hurry = a.owner, &a.peers, a.root, a.Hurry
	c.Env = append(a.env.list(), c.Env...)
	return proc.Run(ctx, c)
}

func tee(w, other io.Writer) io.Writer {
	if other == nil {
		return w
	}
	return io.MultiWriter(w, other)
}

// launcher starts the step's own processes.
type launcher struct {
	attempt *attempt
	idle    *silence
}

// Launch implements [agents.Launcher].
func (l launcher) Launch(ctx context.Context, p agents.Process) (agents.Exit, error) {
	c := proc.Command{Script: p.Script, Env: p.Env, Stdin: p.Stdin, Stdout: tee(l.idle, p.Stdout), Stderr: tee(l.idle, p.Stderr)}
	if p.Terminal {
		c.Terminal, c.Stdout = true, tee(io.Discard, p.Stdout) // A spinner is no sign of life.
	}
	if p.Program != "" {
		path, err := FindProgram(p.Program, l.attempt.env["PATH"], l.attempt.root)
		if err != nil {
			return agents.Exit{}, err
		}
		c.Script, c.Args = `exec "$@"`, append([]string{path}, p.Args...)
	}
	exit, err := l.attempt.spawn(ctx, c, !p.Terminal && !p.Protocol)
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
