// Package git runs the git command.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Locators would point git at another repository than the one it is run in.
// They are set, for one, when the factory is started from a hook.
var Locators = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"}

// Quiet are options that keep git from leaving anything running.
var Quiet = []string{"-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.fsmonitor=false"}

// Git is git in one folder. It takes no optional lock, so it never gets in the
// way of the user's own git. A repository in the home folder does not count
// for the folders below it.
type Git struct {
	Dir string
	// Env is this process's if nil.
	Env []string
	// Top says that Dir is the top of a work tree, so that a repository above it is never used.
	Top bool
	// Index, if set, is a file to use in place of the index.
	Index string
	Stdin string
	// Lock, if set, is a locked file that git keeps locked if this process is
	// killed. Git is then never stopped: what it has begun, it finishes.
	Lock *os.File
}

// Output is [Git.Output] in dir.
func Output(ctx context.Context, dir string, args ...string) (string, error) {
	return Git{Dir: dir}.Output(ctx, args...)
}

// Output returns what git printed, without the last newline.
func (g Git) Output(ctx context.Context, args ...string) (string, error) {
	if g.Lock != nil {
		ctx = context.WithoutCancel(ctx)
	}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(Quiet, args)...)
	cmd.Dir, cmd.Env = g.Dir, g.environment()
	if g.Stdin != "" {
		cmd.Stdin = strings.NewReader(g.Stdin)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C must not leave it half done.
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, hookDelay
	if g.Lock != nil {
		cmd.ExtraFiles = []*os.File{g.Lock}
	}
	if err := cmd.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return "", fmt.Errorf("git %s: %w: %s", subcommand(args), err, bytes.TrimSpace(append(stderr.Bytes(), stdout.Bytes()...)))
	}
	return strings.TrimSuffix(stdout.String(), "\n"), nil
}

// subcommand skips the options that come before it.
func subcommand(args []string) string {
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
			return arg
		}
	}
	return args[0]
}

// hookDelay bounds the wait for output that something started by a hook holds open.
const hookDelay = 2 * time.Second

// Run is Output for a command whose output does not matter.
func (g Git) Run(ctx context.Context, args ...string) error {
	_, err := g.Output(ctx, args...)
	return err
}

// Paths is Output for a command that ends each path with NUL.
func (g Git) Paths(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.Output(ctx, args...)
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}

// Commit returns the commit that a name stands for, or "".
func (g Git) Commit(ctx context.Context, name string) string {
	commit, _ := g.Output(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}")
	return commit
}

// Contains reports whether the history of one commit holds another.
func (g Git) Contains(ctx context.Context, history, commit string) bool {
	return g.Run(ctx, "merge-base", "--is-ancestor", commit, history) == nil
}

// With returns g with paths on its standard input, each ended by NUL.
func (g Git) With(paths []string) Git {
	g.Stdin = strings.Join(paths, "\x00") + "\x00"
	return g
}

func (g Git) environment() []string {
	env := g.Env
	if env == nil {
		env = os.Environ()
	}
	var ceilings []string
	env = slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		if name == "HOME" || name == "GIT_CEILING_DIRECTORIES" {
			ceilings = append(ceilings, value)
		}
		return slices.Contains(Locators, name)
	})
	if g.Top {
		ceilings = append(ceilings, filepath.Dir(g.Dir))
	}
	if g.Index != "" {
		env = append(env, "GIT_INDEX_FILE="+g.Index)
	}
	return append(env, "GIT_OPTIONAL_LOCKS=0", "GIT_CEILING_DIRECTORIES="+strings.Join(ceilings, ":"))
}
