package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/evidence"
)

// A split returns this many chunks.
const minChunks, maxChunks = 2, 8

// reported returns the failure that the step's own process ran into or owned up to.
func (a *attempt) reported(end ending) *escalation.Failure {
	// A stated error is the whole cause, whatever was printed on the way to it.
	stated := func(t escalation.Type, message string) *escalation.Failure {
		return a.withOutput(end, new(escalation.Analyze(t, message, nil)))
	}
	printed := func(t escalation.Type, headline string) *escalation.Failure {
		return new(escalation.Analyze(t, headline, a.activity(end)))
	}
	failed, said, halted := end.Failure, end.said, end.halted
	switch t := said.failure(); {
	case halted != nil && halted.failure == escalation.ToolLoop:
		return stated(halted.failure, halted.why)
	case halted != nil && halted.failure == escalation.Budget && t == "" && said.Status == statusComplete:
		return nil // It was stopped with nothing left to do.
	case failed != nil && halted != nil && halted.failure == escalation.Budget:
		return stated(halted.failure, halted.why)
	case failed != nil && halted != nil:
		return a.byScript(printed(halted.failure, halted.why))
	case t != "" && said.reason() != "":
		return withReset(stated(t, said.reason()), said.reset())
	case t != "":
		return withReset(printed(t, "the step reported: "+string(t)), said.reset())
	case failed != nil && !a.scripted():
		return withReset(stated(failed.Type, failed.Message), failed.Reset)
	case failed != nil && a.programIsMissing(end):
		return printed(escalation.Setup, failed.Message)
	case failed != nil && said.Error != "":
		return stated(failed.Type, said.Error)
	case failed != nil:
		return a.byScript(printed(failed.Type, failed.Message))
	case said.fault != nil:
		return stated(escalation.AgentBug, said.fault.Error())
	case said.failed() && said.reason() != "":
		return stated(escalation.Error, said.reason())
	case said.failed():
		return printed(escalation.Error, "the step reported that it failed")
	default:
		return nil
	}
}

// byScript tells apart the failures of different scripts that have printed nothing.
func (a *attempt) byScript(f *escalation.Failure) *escalation.Failure {
	if a.scripted() && f.Output == "" && f.Type != escalation.Interrupted {
		script := a.job.Step.Run
		if a.job.Agent != nil {
			script = a.job.Agent.Command
		}
		named := escalation.Analyze(f.Type, f.Error+"\nwith no output from: "+a.masker.String(brief(script)), nil)
		f.Fingerprint, f.Compared = named.Fingerprint, named.Compared
	}
	return f
}

// programIsMissing reports that a command agent's script is one command, which the shell could not start.
func (a *attempt) programIsMissing(end ending) bool {
	if a.job.Agent == nil || end.Failure.Message != "exit status 126" && end.Failure.Message != "exit status 127" {
		return false
	}
	script := strings.TrimSpace(a.job.Agent.Command)
	program, _, _ := strings.Cut(script, " ")
	if strings.ContainsAny(script, "\n;|&") || strings.ContainsAny(program, "$=\"'~(") || program == "exit" || program == "exec" || program == "." || program == "eval" {
		return false
	}
	_, err := FindProgram(program, a.env["PATH"], a.root)
	return err != nil
}

func withReset(f *escalation.Failure, reset time.Time) *escalation.Failure {
	f.Reset = reset.UTC()
	return f
}

// judge checks the work of a process that reported no failure, and began at the given moment.
func (a *attempt) judge(ctx context.Context, end ending, began time.Time, changed bool) *escalation.Failure {
	missing := a.worked(ctx, end, changed)
	if missing != nil {
		a.withOutput(end, missing)
	}
	// A loop needs the checks' output to go on with, even after an idle iteration.
	if missing != nil && a.job.Iteration == 0 {
		return missing
	}
	if failure := a.verify(ctx); failure != nil {
		a.blame(ctx, failure)
		return failure
	}
	if missing != nil {
		return missing
	}
	if err := a.writeGate(end.said, began); err != nil {
		return a.failure(escalation.Error, err)
	}
	return a.judgeGate(began, end.Obstacles)
}

// worked returns a failure unless there is a sign that the work was done.
func (a *attempt) worked(ctx context.Context, end ending, changed bool) *escalation.Failure {
	switch {
	case a.job.Agent == nil:
		return a.produced(ctx, anyTime, nil)
	case a.job.Step.MustSignal && a.job.Mode == beads.Work && end.said.Status != statusComplete:
		return lostResult("the agent has not signalled that all of the work is complete", end.Obstacles)
	case len(a.produces) > 0 && a.job.Mode == beads.Work:
		return a.produced(ctx, a.since(), end.Obstacles)
	case end.said.Status == statusComplete, a.gate != nil && a.job.Mode == beads.Work:
		return nil
	case !a.changeCounts():
		return lostResult("the agent ended without signalling completion", end.Obstacles)
	case !changed:
		return lostResult("the agent ended without changing the workspace or signalling completion", end.Obstacles)
	default:
		return nil
	}
}

// changeCounts reports that a change to the workspace is a sign of work, since checks follow.
func (a *attempt) changeCounts() bool {
	checked := len(a.job.Step.Verify) > 0 || len(a.job.Chunks) > 0 || a.job.Unit != nil
	return a.job.Mode == beads.Resolve || checked && len(a.declared()) == 0
}

// chunked judges a split.
func (a *attempt) chunked(end ending) *escalation.Failure {
	chunks := end.said.Chunks
	switch blank := slices.ContainsFunc(chunks, func(c string) bool { return strings.TrimSpace(c) == "" }); {
	case len(chunks) == 0:
		return a.withOutput(end, lostResult("the agent was asked to split the work, and returned no chunks", end.Obstacles))
	case len(chunks) < minChunks || len(chunks) > maxChunks:
		problem := fmt.Sprintf("a split must return %d to %d chunks, not %d", minChunks, maxChunks, len(chunks))
		return new(escalation.Analyze(escalation.AgentBug, problem, nil))
	case blank:
		return new(escalation.Analyze(escalation.AgentBug, "a chunk of the split is empty", nil))
	default:
		return nil
	}
}

// anyTime accepts files of any age.
var anyTime time.Time

// evidence checks all that the step declares.
func (a *attempt) evidence(ctx context.Context, since time.Time) *escalation.Failure {
	if failure := a.produced(ctx, since, nil); failure != nil {
		return failure
	}
	if failure := a.verify(ctx); failure != nil {
		return failure
	}
	return a.judgeGate(since, nil)
}

// produced checks the step's files. The hints may explain why one is missing.
func (a *attempt) produced(ctx context.Context, since time.Time, hints []string) *escalation.Failure {
	problems := evidence.Check(a.root, a.produces, since)
	if len(problems) > 0 && !since.IsZero() {
		problems = evidence.Check(a.root, a.unwritten(ctx), since)
	}
	if len(problems) > 0 {
		return lostResult("produces: "+text.Head(text.List(problems), maxQuote), hints)
	}
	for i, entry := range a.job.Step.Produces {
		if schema := a.job.Step.Schemas[entry]; schema != nil {
			if err := evidence.Conforms(a.root, a.produces[i], schema); err != nil {
				return a.failure(escalation.Error, errors.New("produces: "+text.Head(err.Error(), maxQuote)))
			}
		}
	}
	return nil
}

func (a *attempt) verify(ctx context.Context) *escalation.Failure {
	return a.pass(ctx, "verify", a.job.Step.Verify)
}

func lostResult(headline string, hints []string) *escalation.Failure {
	return new(escalation.Analyze(escalation.LostResult, headline, strings.NewReader(strings.Join(hints, "\n"))))
}

// scripted reports that the step's process prints plain output, not events.
func (a *attempt) scripted() bool { return a.job.Agent == nil || a.job.Agent.Use == "command" }

// activity is the account of what the step's own process did.
func (a *attempt) activity(end ending) io.Reader {
	if a.scripted() {
		return a.printed(end.from)
	}
	return strings.NewReader(end.activity)
}

// withOutput gives a failure the last part of activity.
func (a *attempt) withOutput(end ending, f *escalation.Failure) *escalation.Failure {
	end.from = max(end.from, a.log.size()-maxHeldLine)
	f.Output = escalation.Analyze(escalation.Error, "", a.activity(end)).Output
	return f
}
