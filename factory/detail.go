package factory

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/operator/inspect"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/meter"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Detail is a pipeline with its step graph and all that it has run.
type Detail struct {
	Pipeline
	// Source is the workflow's file, and Title that of its task, if it has one.
	Source, Title string
	// Agents are those that a step can be reassigned to.
	Agents []string
	// Steps has an entry for each of the pipeline's Beads, by step.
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
	detail, err := site.Read(ctx, f.site.Client, func(v site.View) (Detail, error) {
		p, err := replica.Find(v.State, pipeline)
		if err != nil {
			return Detail{}, err
		}
		branches = inspect.Unsettled([]*fold.Pipeline{p})
		return viewDetail(v, p), nil
	})
	detail.showFate(inspect.Fates(ctx, f.site, branches))
	return detail, err
}

func viewDetail(v site.View, p *fold.Pipeline) Detail {
	detail := Detail{Pipeline: viewStanding(v, p), Source: p.Source, Agents: slices.Sorted(maps.Keys(p.Workflow.Agents)), Steps: map[string]StepDetail{}}
	detail.Title = p.Title()
	for _, shown := range detail.Beads {
		b := p.Bead(shown.Step)
		step := StepDetail{Parent: b.Parent, Needs: slices.Clone(b.Step.Needs), Approval: b.Step.Kind() == workflows.ApproveStep, Output: b.Output, RetryAt: b.RetryAt}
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
