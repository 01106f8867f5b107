package launch

import (
	"context"
	"fmt"
	"io"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/script"
)

// When runs the step's test, and returns why the step is skipped if it is.
func (s *Shell) When(ctx context.Context) (skip string, _ *escalation.Failure) {
	script := s.Job.Step.When
	exit, printed, failure := s.forScript().beside(ctx, s.label("when", script), proc.Command{Script: script})
	if failure != nil || exit.Code == 0 {
		return "", failure
	}
	return escalation.Analyze(escalation.Error, "when: "+exit.String(), printed).Error, nil
}

// Pass runs scripts in turn, and returns the failure of the first that does not exit 0.
func (s *Shell) Pass(ctx context.Context, kind string, scripts []string) *escalation.Failure {
	for _, script := range scripts {
		if failure := s.succeed(ctx, s.label(kind, script), proc.Command{Script: script}); failure != nil {
			return failure
		}
	}
	return nil
}

// Tool runs a program for the factory's own ends, and returns the end of its standard output. It is never confined. So where
// confined processes work, git is kept from its hooks, and from any repository that they have made.
func (s *Shell) Tool(ctx context.Context, what, program string, args ...string) (string, *escalation.Failure) {
	tool := s.under(nil)
	if trees := s.confined.trees; s.Guarded() && len(trees) > 0 {
		g := trees[len(trees)-1].Git()
		tool = tool.With([]string{"GIT_DIR=" + g.Folder, "GIT_WORK_TREE=" + g.Dir})
		if program == "git" {
			args = git.WithoutHooks(args)
		}
	}
	return tool.program(ctx, what, program, args)
}

// Outside returns a shell for a tool that heeds the folder it starts in, as git push does with its hook. Where
// confined processes work in the shell's folder, that is the project's own folder.
func (s *Shell) Outside() *Shell {
	if !s.Guarded() {
		return s
	}
	moved := s.In(s.Project)
	moved.confined.trees = nil
	return moved
}

// Hooked runs a git command, with its hooks, as one of the shell's own processes.
func (s *Shell) Hooked(ctx context.Context, what string, args ...string) *escalation.Failure {
	_, failure := s.program(ctx, what, "git", args)
	return failure
}

func (s *Shell) program(ctx context.Context, what, name string, args []string) (string, *escalation.Failure) {
	root := s.Dir
	if s.Guarded() {
		root = s.Project // A relative folder on the PATH must not lead into the workspace.
	}
	path, err := FindProgram(name, s.env["PATH"], root)
	if err != nil {
		return "", SetupFailure(fmt.Errorf("%s is not on the PATH; install it", name))
	}
	stdout := &text.Tail{Limit: MaxOutput}
	failure := s.succeed(ctx, what, proc.Command{Script: `exec "$@"`, Args: append([]string{path}, args...), Stdout: stdout})
	return s.Masker.Tail(stdout.String()), failure
}

func (s *Shell) succeed(ctx context.Context, what string, c proc.Command) *escalation.Failure {
	exit, printed, failure := s.beside(ctx, what, c)
	if failure == nil && exit.Code != 0 {
		return new(escalation.Analyze(escalation.Error, fmt.Sprintf("%s: %v", what, exit), printed))
	}
	return failure
}

// beside runs a command beside the step's own. It fails only if the command came to no end by itself.
func (s *Shell) beside(ctx context.Context, what string, c proc.Command) (proc.Exit, io.Reader, *escalation.Failure) {
	s.Announce(what)
	from := s.log.size()
	exit, err := s.spawn(ctx, c, true)
	switch h := haltOf(ctx); {
	case err != nil:
		return exit, nil, SetupFailure(err)
	case !exit.Stopped:
		return exit, s.printed(from), nil
	case h.Type == escalation.Budget:
		return exit, nil, h.Failure()
	default:
		return exit, nil, new(escalation.Analyze(h.Type, h.Why+", in "+what, s.printed(from)))
	}
}

func (s *Shell) label(kind, text string) string {
	return fmt.Sprintf("%s `%s`", kind, s.Masker.String(Brief(script.Plain(text, s.Job.Project))))
}

// Brief shortens a script to one line, for a message.
func Brief(script string) string { return text.Head(text.Line(script), 120) }
