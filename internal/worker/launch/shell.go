package launch

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// maxInlineScript keeps a script within what Linux lets one argument hold.
const maxInlineScript = 100 << 10

// Shell runs one job's processes in one folder.
type Shell struct {
	Host *Host
	Job  *protocol.Job
	// Project is the project's root, or on a cluster the worker's, and Dir is where processes start.
	Project, Dir string
	// Masker hides the job's secrets.
	Masker secret.Masker

	confined confinement

	// The job's shells in all folders share these.
	owner    proc.Owner
	peers    *proc.Peers
	scratch  *scratch
	env      environment
	log      *jobLog
	warnings *warnings
}

// warnings are a job's. Processes that end at the same time may add to them.
type warnings struct {
	mu  sync.Mutex
	all []string
}

func (s *Shell) prepare() (err error) {
	if info, err := os.Stat(s.Dir); err != nil || !info.IsDir() {
		return fmt.Errorf("the project's folder %s is gone", s.Dir)
	}
	s.env, err = s.Host.environment(s.Job)
	if err != nil {
		return err
	}
	s.env[resultVariable], err = s.scratch.resultFile(s.Job.Agent != nil || s.Job.Step.Sandbox != nil)
	if err != nil {
		return err
	}
	s.Masker = secret.New(append(s.env.list(), s.Host.Env...), s.Job.Secrets)
	if past := diagnostics(s.Host.Store, s.Job); past != "" {
		s.env["RALPH_DIAGNOSTICS_FILE"], err = s.scratch.write("diagnostics.md", past)
	}
	return err
}

// Close finishes the job's log, and removes its scratch files.
func (s *Shell) Close() {
	s.WarnIf(s.log.close(), "the attempt's log is incomplete")
	s.Host.clear(s.scratch, false)
}

// In returns a shell of the same job in another folder.
func (s *Shell) In(dir string) *Shell {
	moved := *s
	moved.Dir = dir
	return &moved
}

// InTree returns a shell of the same job at the project's root in a worktree.
func (s *Shell) InTree(tree *workspace.Tree) *Shell {
	moved := s.In(tree.Root())
	moved.confined.trees = append(slices.Clip(s.confined.trees), tree)
	return moved
}

// InCopy returns a shell of the same job in a folder of a scratch copy, whose top is given too.
func (s *Shell) InCopy(top, dir string) *Shell {
	moved := s.In(dir)
	moved.confined.copy = top
	return moved
}

// Path returns where a file is that a step names, from the shell's folder or absolutely.
func (s *Shell) Path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.Dir, name)
}

// Getenv reads the environment of the shell's processes.
func (s *Shell) Getenv(name string) string {
	if name == "PWD" {
		return s.Dir
	}
	return s.env[name]
}

// Environ returns the environment of the shell's processes.
func (s *Shell) Environ() []string { return s.env.list() }

// WriteScratch writes a file that lasts as long as the job, and returns its path.
func (s *Shell) WriteScratch(name, content string) (string, error) {
	return s.scratch.write(name, content)
}

// Announce adds a line of the factory's own to the job's log.
func (s *Shell) Announce(line string) { s.log.write([]byte("--- " + line + "\n")) }

// Warn tells the operator of something that does not fail the job.
func (s *Shell) Warn(warning string) {
	warning = s.Masker.String(warning)
	s.Announce("warning: " + warning)
	s.warnings.mu.Lock()
	defer s.warnings.mu.Unlock()
	s.warnings.all = append(s.warnings.all, warning)
}

// Warnings returns what [Shell.Warn] has been given. No process may be running.
func (s *Shell) Warnings() []string { return s.warnings.all }

// Setenv gives the job's processes more variables, until restore is called. No process may be starting meanwhile.
func (s *Shell) Setenv(variables map[string]string) (restore func()) {
	before := maps.Clone(s.env)
	maps.Copy(s.env, variables)
	return func() {
		for name := range variables {
			delete(s.env, name)
			if value, was := before[name]; was {
				s.env[name] = value
			}
		}
	}
}

// OwnGit returns a context in which the factory's git commands count among the job's processes.
func (s *Shell) OwnGit(ctx context.Context) context.Context {
	return git.For(ctx, git.Caller{Owner: s.owner, Peers: s.peers, Hurry: s.Host.Hurry, NoHooks: s.Guarded()})
}

// spawn runs a command as the job's, with its standard error, and its standard
// output if logStdout is set, copied to the log. No process of a job starts elsewhere.
func (s *Shell) spawn(ctx context.Context, c proc.Command, logStdout bool) (proc.Exit, error) {
	if len(c.Script) > maxInlineScript {
		file, err := s.scratch.write("script.sh", c.Script)
		if err != nil {
			return proc.Exit{}, err
		}
		c.Script = ". " + text.ShellWord(file)
	}
	stdout, stderr := s.logStream(), s.logStream()
	defer stderr.finish()
	defer stdout.finish()
	c.Stderr = tee(stderr, c.Stderr)
	if logStdout {
		c.Stdout = tee(stdout, c.Stdout)
	}
	c.Owner, c.Peers, c.Dir, c.Hurry = s.owner, s.peers, s.Dir, s.Host.Hurry
	c.Env = slices.Concat(s.env.list(), []string{"PWD=" + s.Dir}, c.Env)
	if s.confined.setting == nil {
		return proc.Run(ctx, c)
	}
	c, after, err := s.confine(ctx, c)
	switch {
	case err != nil && ctx.Err() != nil:
		return proc.Exit{Code: -1, Stopped: true}, nil
	case err != nil:
		return proc.Exit{}, err
	}
	defer after()
	return proc.Run(ctx, c)
}

func (s *Shell) logStream() *logStream { return &logStream{log: s.log, masker: s.Masker} }

// printed reads the log back from an offset, with paths made relative, so that
// one error reads the same in every worktree.
func (s *Shell) printed(from int64) io.Reader {
	return text.Replacing(s.log.since(from), s.Dir+"/", "./")
}

func tee(w, other io.Writer) io.Writer {
	if other == nil {
		return w
	}
	return io.MultiWriter(w, other)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
