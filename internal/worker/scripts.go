package worker

import (
	"context"
	"fmt"
	"io"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// when runs the step's test, and returns why the step is skipped if it is.
func (a *attempt) when(ctx context.Context) (skip string, _ *escalation.Failure) {
	script := a.job.Step.When
	exit, printed, failure := a.shell(ctx, label("when", script), proc.Command{Script: script})
	if failure != nil || exit.Code == 0 {
		return "", failure
	}
	return escalation.Analyze(escalation.Error, "when: "+exit.String(), printed).Error, nil
}

// pass runs scripts in turn, and returns the failure of the first that does not exit 0.
func (a *attempt) pass(ctx context.Context, kind string, scripts []string) *escalation.Failure {
	for _, script := range scripts {
		if failure := a.succeed(ctx, label(kind, script), proc.Command{Script: script}); failure != nil {
			return failure
		}
	}
	return nil
}

// tool runs a program for the factory's own ends, and returns the end of its standard output.
func (a *attempt) tool(ctx context.Context, what, program string, args ...string) (string, *escalation.Failure) {
	path, err := FindProgram(program, a.env["PATH"], a.root)
	if err != nil {
		return "", setupFailure(fmt.Errorf("%s is not on the PATH; install it", program))
	}
	stdout := &text.Tail{Limit: maxOutput}
	failure := a.succeed(ctx, what, proc.Command{Script: `exec "$@"`, Args: append([]string{path}, args...), Stdout: stdout})
	return a.masker.Tail(stdout.String()), failure
}

func (a *attempt) succeed(ctx context.Context, what string, c proc.Command) *escalation.Failure {
	exit, printed, failure := a.shell(ctx, what, c)
	if failure == nil && exit.Code != 0 {
		return new(escalation.Analyze(escalation.Error, fmt.Sprintf("%s: %v", what, exit), printed))
	}
	return failure
}

// shell runs a command beside the step's own. It fails only if that came to no end by itself.
func (a *attempt) shell(ctx context.Context, what string, c proc.Command) (proc.Exit, io.Reader, *escalation.Failure) {
	a.log.write(fmt.Appendf(nil, "--- %s\n", what))
	from := a.log.size()
	exit, err := a.execute(ctx, c)
	switch h := haltOf(ctx); {
	case err != nil:
		return exit, nil, setupFailure(err)
	case !exit.Stopped:
		return exit, a.printed(from), nil
	case h.failure == escalation.Budget:
		return exit, nil, interrupted(h).Failure
	default:
		return exit, nil, new(escalation.Analyze(h.failure, h.why+", in "+what, a.printed(from)))
	}
}

// printed reads the log back from an offset, with paths made relative, so that
// one error reads the same in every worktree.
func (a *attempt) printed(from int64) io.Reader {
	return text.Replacing(a.log.since(from), a.root+"/", "./")
}

func label(kind, script string) string { return fmt.Sprintf("%s `%s`", kind, brief(script)) }

func brief(script string) string { return text.Head(text.Line(script), 120) }
