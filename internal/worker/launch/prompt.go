package launch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/project/codeindex"
	"github.com/ralphfactory/ralph-factory/internal/project/prompt"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text/script"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/internal/worker/product"
	"github.com/ralphfactory/ralph-factory/internal/worker/qa"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Setting is what a prompt is made from, beside the job itself.
type Setting struct {
	// Rules is the folder that the prompt files are read from.
	Rules project.Project
	// InWorktree reports that the pipeline's commits are in the history of the shell's folder.
	InWorktree bool
	// Files is as in [codeindex.Options].
	Files func(context.Context) ([]string, error)
	// Start is the commit that the bead began at, or "".
	Start string
	// Conflicts are the files that the agent is to resolve.
	Conflicts []string
	// Red is how the checks fail on a merge that the agent is to mend, or nil.
	Red *escalation.Failure
}

// composer writes one job's prompt.
type composer struct {
	shell *Shell
	job   *protocol.Job
	Setting
}

// compose returns the job's standing instructions, and the makings of its request.
func (c composer) compose(ctx context.Context) (system string, parts prompt.Parts, err error) {
	job, step := c.job, c.job.Step
	sources := prompt.Sources{Project: c.Rules, BuiltIn: c.shell.Host.BuiltIn, Agent: job.AgentName, Workflow: job.Workflow, File: job.Source}
	system, systemErr := sources.Standing(prompt.Layers{Phase: step.Phase, Without: step.Without, Project: job.Project})
	boot, bootErr := sources.Boot()
	if err := errors.Join(systemErr, bootErr); err != nil {
		return "", parts, err
	}
	values, _ := sources.Values(job.Project) // Standing has reported its error.
	maps.Copy(values, fold.Facts(nil, job.Task, job.Unit))
	maps.Copy(values, job.Values)
	values["pipeline.id"] = job.ID.Pipeline
	for name, input := range job.Inputs {
		values["inputs."+name] = input.Value
	}

	parts = c.requirements()
	// What the task's own text takes in is not told a second time.
	placed := template.Fields(boot + step.Prompt)
	past := diagnostics(c.shell.Host.Store, job)
	values[string(template.RetryContext)] = past
	if !slices.Contains(placed, template.RetryContext) {
		parts.Diagnostics = past
	}
	if slices.Contains(placed, template.CodebaseIndex) {
		values[string(template.CodebaseIndex)] = c.index(ctx)
	} else if !slices.Contains(step.Without, "codebase") && job.Mode == beads.Work {
		parts.Codebase = c.index(ctx)
	}
	if slices.Contains(placed, template.Changes) {
		values[string(template.Changes)] = c.changes(ctx)
	}
	parts.Task = strings.TrimSpace(prompt.Brief(boot, values) + "\n\n" + template.Fill(step.Prompt, values))
	return system, parts, nil
}

// requirements returns the parts of the request that follow from the step's keys.
func (c composer) requirements() prompt.Parts {
	job, step := c.job, c.job.Step
	parts := prompt.Parts{
		Unit: job.Unit, Chunks: job.Chunks, Split: job.Mode == beads.Split, Conflicts: c.Conflicts, Red: c.Red,
		Joined: step.FansOut(), Verify: script.Checks(step.Verify, job.Project), Protect: job.Protect, ResultFile: c.shell.env[resultVariable],
		Briefing: job.Briefing, RedAtStart: job.RedAtStart, Proved: job.Scrutiny != nil, Sandbox: step.Sandbox,
	}
	parts.Iterates = step.MustSignal && job.Iteration > 0
	parts.Memory = prompt.Memory{Groundwork: job.Groundwork, Iterations: job.IterationNotes}
	if job.Task != nil {
		parts.Roles = job.Task.Roles
	}
	for i, path := range product.Produces(job) {
		parts.Produces = append(parts.Produces, prompt.Product{Path: path.String(), Schema: string(step.Schemas[step.Produces[i]])})
	}
	if gate, gated := product.Gate(job); gated {
		parts.Gate = new(*step.Gate)
		parts.Gate.File = gate.String()
	}
	if step.QA != nil {
		parts.QA = "The application is running at the address in $RALPH_QA_URL."
		if step.QA.CRUD {
			parts.QA = qa.Instructions
		}
	}
	return parts
}

// index returns the index of the codebase, or "" if there is none to be had: an agent can look for itself.
func (c composer) index(ctx context.Context) string {
	opts := codeindex.Options{Cache: c.shell.Host.Store.IndexCache(), Files: c.Files}
	if c.job.Task != nil {
		opts.First = slices.Clone(c.job.Task.Touches)
	}
	if c.job.Unit != nil {
		opts.First = append(opts.First, c.job.Unit.AllowedDirectories...)
	}
	index, err := codeindex.Build(ctx, c.shell.Dir, opts)
	if ctx.Err() == nil {
		c.shell.WarnIf(err, "could not index the codebase")
	}
	return index
}

// WorkRemains is why a loop goes on when nothing is wrong.
const WorkRemains = "the agent has not signalled that all of the work is complete"

// diagnostics tells a job what has gone wrong before it, or returns "".
func diagnostics(dir store.Dir, job *protocol.Job) string {
	past := prompt.Past{Checked: job.Scrutiny != nil, Findings: job.Findings, Unmet: job.Feedback, Notes: job.Notes}
	if job.Step.Kind() != workflows.LandStep { // A merge's agent is to change nothing else.
		past.Revisions = job.Revisions
	}
	if past.Unmet != nil && strings.HasPrefix(past.Unmet.Error, WorkRemains) {
		past.Unmet = nil
	}
	for _, s := range job.History {
		setback := prompt.Setback{Attempt: s.Attempt, Failure: s.Failure}
		if log := dir.Log(job.ID.Pipeline, s.Job, job.ID.Step); isFile(log) {
			setback.Log = log
		}
		past.Setbacks = append(past.Setbacks, setback)
	}
	return prompt.Diagnostics(past)
}

// Preview returns the whole prompt that a job would get in dir, as far as that is known before it starts.
func (h *Host) Preview(ctx context.Context, job *protocol.Job, dir string, setting Setting) (string, error) {
	sh := h.newShell(job, dir, "preview")
	sh.env[resultVariable] = "$" + resultVariable
	system, parts, err := composer{sh, job, setting}.compose(ctx)
	parts.Joined = false // The units come first.
	parts.ReadOnly = job.Agent != nil && Permissions(job.Step, *job.Agent) == agents.ReadOnly
	return prompt.Whole(system, prompt.Request(parts)), err
}
