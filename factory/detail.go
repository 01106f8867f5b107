package factory

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/operator/describe"
	"github.com/ralphfactory/ralph-factory/internal/operator/inspect"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/meter"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Detail is a pipeline with its step graph and all that it has run.
type Detail struct {
	Pipeline
	// Source is the workflow's file, and Title that of its task, if it has one.
	Source, Title string
	// Agents are those that a step can be reassigned to: the configured ones,
	// the installed CLIs, and last Missing, whose CLI this host does not have.
	Agents, Missing []string
	// Inputs are the workflow's, with secrets masked.
	Inputs map[string]string
	// Why says for people why it stands as it does, as in [Standing].
	Why string
	// Dependants are the ids of the pipelines that discarding it would take along.
	Dependants []string
	// PausedByHand reports that no new step starts until it is resumed.
	PausedByHand bool
	// LogsRemoved is when [Factory.GC] removed its logs on this host, or zero.
	LogsRemoved time.Time
	// Steps has an entry for each of the pipeline's Beads, by step. Here those
	// include a landing that is done, if it has ever failed.
	Steps map[string]StepDetail
}

// StepDetail is a bead's place in the graph, and its history.
type StepDetail struct {
	// Parent is set for a chunk or a unit, whose Needs name only its siblings.
	Parent string
	Needs  []string
	// ReworkFrom is the step that its rejection goes back to, or "".
	ReworkFrom string
	// Approval reports that it is an approve step.
	Approval bool
	Output   string
	// Trouble is all that is known of why it failed, was given up or was rejected, unless it has been done since.
	Trouble string
	// Apart reports that its work is in a worktree of its own, and not merged.
	Apart bool
	// RetryAt is when its wait ends, or zero.
	RetryAt time.Time
	// Jobs are those of its attempts, oldest first, the running one included.
	Jobs []Job
}

// Job is an attempt, or a part of one such as an iteration or the commit.
type Job struct {
	// Attempt counts all of the step's executions, from 1. Iteration is 0 outside a loop.
	Attempt, Iteration int
	Mode               beads.Mode
	Agent              string
	// Ended is zero while it runs.
	Started, Ended time.Time
	Usage          meter.Usage
	// Void reports that its result does not count: rework has reset the step
	// since, or the step was cancelled during this attempt.
	Void bool

	// The rest is zero unless it failed.

	FailureType escalation.Type
	Error       string
	// Response is what was done about the failure, if anything.
	Response escalation.Response
}

// Detail returns one pipeline, named as for [Factory.Pipelines].
func (f *Factory) Detail(ctx context.Context, pipeline string) (Detail, error) {
	var branches []inspect.Finished
	missing := f.loader.Agents.Missing()
	detail, err := site.Read(ctx, f.site.Client, func(v site.View) (Detail, error) {
		p, err := replica.Find(v.State, pipeline)
		if err != nil {
			return Detail{}, err
		}
		branches = inspect.Unsettled([]*fold.Pipeline{p})
		detail := viewDetail(v, p)
		detail.Agents, detail.Missing = rankAgents(p.Workflow.Agents, missing)
		detail.Inputs = maskedInputs(p.Workflow, f.site.Env)
		return detail, nil
	})
	detail.showFate(inspect.Fates(ctx, f.site, branches))
	if err == nil {
		detail.LogsRemoved = f.site.Store.LogsRemoved(detail.ID)
	}
	return detail, err
}

func rankAgents(defined map[string]workflows.Agent, missingCLIs []string) (all, missing []string) {
	var configured, installed []string
	for _, name := range slices.Sorted(maps.Keys(defined)) {
		switch agent := defined[name]; {
		case agent.Bin == "" && slices.Contains(missingCLIs, agent.Use):
			missing = append(missing, name)
		case name == agent.Use:
			installed = append(installed, name)
		default:
			configured = append(configured, name)
		}
	}
	return slices.Concat(configured, installed, missing), missing
}

func maskedInputs(w *workflows.Workflow, env []string) map[string]string {
	inputs := map[string]string{}
	for name, input := range w.Inputs {
		env = append(slices.Clip(env), workflows.InputVariable(name)+"="+input.Value)
	}
	masker := secret.New(env, w.Secrets)
	for name, input := range w.Inputs {
		inputs[name] = masker.String(input.Value)
	}
	return inputs
}

func viewDetail(v site.View, p *fold.Pipeline) Detail {
	detail := Detail{Pipeline: viewStanding(v, p), Source: p.Source, Why: describe.Standing(v.State, p), PausedByHand: p.PausedByHand, Steps: map[string]StepDetail{}}
	detail.Dependants = convert(v.BuiltOn([]string{p.ID}), func(later *fold.Pipeline) string { return later.ID })
	for _, b := range p.Beads {
		if b.Lands() && b.State == beads.Done && slices.ContainsFunc(b.Jobs, func(j *fold.Job) bool { return j.Result.Failure != nil }) {
			detail.Beads = append(detail.Beads, viewBead(p, b, nil))
		}
	}
	detail.Title = p.Title()
	for _, shown := range detail.Beads {
		b := p.Bead(shown.Step)
		step := StepDetail{Parent: b.Parent, Needs: slices.Clone(b.Step.Needs), Approval: b.Step.Kind() == workflows.ApproveStep, Output: b.Output, RetryAt: b.RetryAt}
		step.Trouble, step.Apart = trouble(p, b), b.First != 0 && b.State != beads.Done && p.Tree(b) != beads.MainTree
		if b.Step.OnReject != nil {
			step.ReworkFrom = b.Step.OnReject.Goto
		}
		for _, j := range b.Executions() {
			job := viewJob(j)
			job.Void = slices.Contains(b.Jobs[:b.LifeStart], j) || b.State == beads.Cancelled && j.Attempt == b.Executed
			step.Jobs = append(step.Jobs, job)
		}
		detail.Steps[shown.Step] = step
	}
	return detail
}

// trouble includes a refusal, which is no attempt and so is not among a step's jobs.
func trouble(p *fold.Pipeline, b *fold.Bead) string {
	if b.State == beads.Done {
		return ""
	}
	for _, j := range slices.Backward(b.Jobs[b.LifeStart:]) {
		if j.Result.Failure != nil {
			return j.Result.Failure.Error
		}
	}
	for _, ask := range slices.Backward(p.Asks) {
		if ask.Step == b.Step.ID && ask.Answer != nil && ask.Answer.Action == beads.Reject && b.State == beads.Failed {
			return strings.TrimSpace("Rejected by " + ask.Answer.By + ".\n" + ask.Answer.Note)
		}
	}
	return ""
}

func viewJob(j *fold.Job) Job {
	job := Job{Attempt: j.Attempt, Iteration: j.Iteration, Mode: j.Mode, Agent: j.Agent, Started: j.Started, Ended: j.Ended, Usage: j.Result.Usage}
	if failure := j.Result.Failure; failure != nil {
		job.FailureType, job.Error = failure.Type, failure.Error
	}
	if j.Decision != nil {
		job.Response = j.Decision.Response
	}
	return job
}
