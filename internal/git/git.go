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
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/proc"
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
	// Folder, if set, is git's own folder for the work tree whose top is Dir. It is
	// used whatever Dir's .git says.
	Folder string
	// Index, if set, is a file to use in place of the index.
	Index string
	// Refresh lets git save in the index what it learns of the files' times.
	Refresh bool
	// NoHooks keeps git from running any hook, since a confined process may have changed what that would run.
	NoHooks bool
	Stdin   string
	// Lock, if set, is a locked file that git keeps locked if this process is killed.
	Lock *os.File
}

// Output is [Git.Output] in dir.
func Output(ctx context.Context, dir string, args ...string) (string, error) {
	return Git{Dir: dir}.Output(ctx, args...)
}

// Output returns what git printed, without the last newline. Git is stopped when ctx
// ends, or after [Limit] if ctx has no deadline. None of its hooks and filters outlives it.
func (g Git) Output(ctx context.Context, args ...string) (string, error) {
	program, err := exec.LookPath("git")
	if err != nil {
		return "", err
	}
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, Limit, errTooLong)
		defer cancel()
	}
	var stdout, stderr bytes.Buffer
	by := CallerOf(ctx)
	if g.NoHooks || by.NoHooks {
		args = WithoutHooks(args)
	}
	c := proc.Command{
		Owner: by.Owner, Peers: by.Peers, Hurry: by.Hurry, Script: `exec "$@"`, Args: slices.Concat([]string{program}, Quiet, args),
		Dir: g.Dir, Env: g.environment(), Stdout: &stdout, Stderr: &stderr, Inherit: g.Lock,
	}
	if g.Stdin != "" {
		c.Stdin = strings.NewReader(g.Stdin)
	}
	exit, err := proc.Run(ctx, c)
	if exit.Stopped {
		err = context.Cause(ctx)
	}
	if err != nil || exit.Code != 0 {
		return "", &failure{command: subcommand(args), cause: err, exit: exit, stderr: stderr.String(), stdout: stdout.String()}
	}
	return strings.TrimSuffix(stdout.String(), "\n"), nil
}

// failure is a git command that did not exit 0.
type failure struct {
	command string
	// cause is nil if git ran, and came to an end by itself.
	cause          error
	exit           proc.Exit
	stderr, stdout string
}

func (f *failure) Error() string {
	how := f.exit.String()
	if f.cause != nil {
		how = f.cause.Error()
	}
	return fmt.Sprintf("git %s: %s: %s", f.command, how, strings.TrimSpace(f.stderr+f.stdout))
}

func (f *failure) Unwrap() error { return f.cause }

// meansNo reports whether git answered a question with no, which is exit status 1.
// Some commands give that status for an object that they cannot read, and then print an error too.
func (f *failure) meansNo() bool {
	return f.cause == nil && f.exit.Code == 1 && !strings.Contains("\n"+f.stderr, "\nerror: ")
}

// Refused reports whether an error is that of a git command which exited by itself, and so has cleaned up.
func Refused(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.cause == nil && f.exit.Signal == 0
}

// subcommand skips the options that come before it.
func subcommand(args []string) string { return args[subcommandAt(args)] }

func subcommandAt(args []string) int {
	return max(0, slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") }))
}

// WithHooks returns git's arguments with another folder for its hooks, whatever the options among them say.
func WithHooks(folder string, args []string) []string {
	return slices.Insert(slices.Clone(args), subcommandAt(args), "-c", "core.hooksPath="+folder)
}

// WithoutHooks returns arguments with which git runs no hook. The commands that tell where the hooks are run none, and are left alone.
func WithoutHooks(args []string) []string {
	if name := subcommand(args); name == "config" || name == "rev-parse" {
		return args
	}
	return WithHooks(os.DevNull, args)
}

// Run is Output for a command whose output does not matter.
func (g Git) Run(ctx context.Context, args ...string) error {
	_, err := g.Output(ctx, args...)
	return err
}

// Paths is Output for a command that ends each path with NUL.
func (g Git) Paths(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.Output(ctx, args...)
	return SplitPaths(out), err
}

// SplitPaths splits output in which each path ends with NUL.
func SplitPaths(out string) []string {
	return slices.DeleteFunc(strings.Split(out, "\x00"), func(path string) bool { return path == "" })
}

// Test runs a command that exits 0 for yes and 1 for no. An error means that git could not tell.
func (g Git) Test(ctx context.Context, args ...string) (bool, error) {
	err := g.Run(ctx, args...)
	return err == nil, unlessNo(err)
}

// Lookup is Output for a command that exits 1 if it finds nothing, and then
// returns "". An error means that git could not tell.
func (g Git) Lookup(ctx context.Context, args ...string) (string, error) {
	out, err := g.Output(ctx, args...)
	return out, unlessNo(err)
}

func unlessNo(err error) error {
	if f, ok := errors.AsType[*failure](err); ok && f.meansNo() {
		return nil
	}
	return err
}

// Commit returns the commit that a name stands for, or "" if there is none.
func (g Git) Commit(ctx context.Context, name string) (string, error) {
	return g.Lookup(ctx, "rev-parse", "--verify", "--quiet", name+"^{commit}")
}

// HeadRef returns the full name of the branch that is checked out, or "" if HEAD is detached.
func (g Git) HeadRef(ctx context.Context) (string, error) {
	return g.Lookup(ctx, "symbolic-ref", "--quiet", "HEAD")
}

// Contains reports whether the history of one commit holds another. It is an error if either does not exist.
func (g Git) Contains(ctx context.Context, history, commit string) (bool, error) {
	return g.Test(ctx, "merge-base", "--is-ancestor", commit, history)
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
	if g.Folder != "" {
		env = append(env, "GIT_DIR="+g.Folder, "GIT_WORK_TREE="+g.Dir)
	}
	if g.Index != "" {
		env = append(env, "GIT_INDEX_FILE="+g.Index)
	}
	return append(env, "GIT_OPTIONAL_LOCKS="+strconv.FormatBool(g.Refresh), "GIT_CEILING_DIRECTORIES="+strings.Join(ceilings, ":"))
}

// Getenv reads the environment that git is given.
func (g Git) Getenv(name string) string {
	if g.Env == nil {
		return os.Getenv(name)
	}
	for _, entry := range slices.Backward(g.Env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return ""
}
