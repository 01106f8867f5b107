package worker

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/command"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/evidence"
	"github.com/ralphfactory/ralph-factory/internal/prompt"
	"github.com/ralphfactory/ralph-factory/internal/template"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/meter"
)

const (
	// maxOutput bounds steps.ID.output.
	maxOutput = 32 << 10
	// maxQuote bounds a text that is quoted in an error.
	maxQuote = 1000
)

// work runs the step and judges it. It fills in all of result but its failure.
func (a *attempt) work(ctx context.Context, result *beads.Result) *escalation.Failure {
	agent, task, err := a.task()
	if err != nil {
		return setupFailure(err)
	}
	changed := a.watchWorkspace(ctx)
	if a.job.Agent != nil && len(a.produces) > 0 {
		time.Sleep(min(evidence.ClockLag, time.Until(a.job.Since.Add(evidence.ClockLag))))
	}

	running, idle := watchSilence(ctx, a.job.Step.IdleTimeout)
	task.Launcher = launcher{a, idle}
	var used meter.Usage
	task.Emit = func(e agents.Event) {
		if e.Kind == agents.Usage {
			used = e.Usage
		}
	}
	outcome, err := agent.Run(running, task)
	var halted *halt
	if running.Err() != nil {
		halted = new(haltOf(running))
	}
	idle.stop()
	result.Changed = changed()
	if err != nil {
		return setupFailure(err)
	}

	said := readResult(a.env[resultVariable])
	result.Output = text.Head(cmp.Or(said.Summary, outcome.Message), maxOutput)
	result.Usage = cmp.Or(used, said.Usage)
	if failure := a.reported(outcome, said, halted); failure != nil {
		return failure
	}
	if failure := a.worked(outcome, said, result.Changed); failure != nil {
		failure.Output = a.ending(outcome)
		return failure
	}
	return a.verify(ctx)
}

// task returns who does the step, and what they are told.
func (a *attempt) task() (agents.Agent, agents.Task, error) {
	step, task := a.job.Step, agents.Task{Scratch: a.scratch}
	if step.Run != "" {
		return command.Agent{Script: step.Run}, task, nil
	}
	if a.job.Agent == nil {
		return nil, task, errors.New("the step has neither a script nor an agent")
	}
	agent, err := a.Adapter(*a.job.Agent)
	if err != nil {
		return nil, task, err
	}
	parts := prompt.Parts{
		Task:        template.Fill(step.Prompt, a.job.Values),
		Verify:      step.Verify,
		ResultFile:  a.env[resultVariable],
		Diagnostics: a.diagnostics,
	}
	for _, path := range a.produces {
		parts.Produces = append(parts.Produces, path.String())
	}
	task.Prompt = prompt.Build(parts)
	return agent, task, a.provide("RALPH_PROMPT_FILE", "prompt.md", task.Prompt)
}

// reported returns the failure that the step's own process ran into or owned up to.
func (a *attempt) reported(outcome agents.Outcome, said report, halted *halt) *escalation.Failure {
	// A stated error is the whole cause, whatever was printed on the way to it.
	stated := func(t escalation.Type, message string) *escalation.Failure {
		failure := escalation.Analyze(t, message, nil)
		failure.Output = a.ending(outcome)
		return &failure
	}
	printed := func(t escalation.Type, headline string) *escalation.Failure {
		return new(escalation.Analyze(t, headline, a.activity(outcome)))
	}
	failed := outcome.Failure
	switch t := said.failure(); {
	case failed != nil && halted != nil:
		return printed(halted.failure, halted.why)
	case t != "" && said.reason() != "":
		return stated(t, said.reason())
	case t != "":
		return printed(t, "the step reported: "+string(t))
	case failed != nil && said.Error != "":
		return stated(failed.Type, said.Error)
	case failed != nil && a.job.Agent != nil && a.job.Agent.Use != "command":
		return stated(failed.Type, failed.Message)
	case failed != nil:
		return printed(failed.Type, failed.Message)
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

// worked returns a failure unless there is a sign that the work was done.
func (a *attempt) worked(outcome agents.Outcome, said report, changed bool) *escalation.Failure {
	if a.job.Agent == nil {
		return a.produced(anyTime, nil)
	}
	switch {
	case len(a.produces) > 0:
		return a.produced(a.job.Since, outcome.Obstacles)
	case said.Status == statusComplete:
		return nil
	case len(a.job.Step.Verify) == 0:
		return lostResult("the agent ended without signalling completion", outcome.Obstacles)
	case !changed && !a.job.Changed:
		return lostResult("the agent ended without changing the workspace or signalling completion", outcome.Obstacles)
	default:
		return nil
	}
}

func lostResult(headline string, hints []string) *escalation.Failure {
	return new(escalation.Analyze(escalation.LostResult, headline, strings.NewReader(strings.Join(hints, "\n"))))
}

// activity is the account of what the step's own process did.
func (a *attempt) activity(outcome agents.Outcome) io.Reader {
	return a.log.since(0)
}

// ending is the last part of activity.
func (a *attempt) ending(outcome agents.Outcome) string {
	return escalation.Analyze(escalation.Error, "", a.activity(outcome)).Output
}
