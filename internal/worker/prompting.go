package worker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/project/codeindex"
	"github.com/ralphfactory/ralph-factory/internal/project/prompt"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/internal/worker/qa"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// compose returns the job's standing instructions, and the makings of its request.
func (a *attempt) compose(ctx context.Context) (system string, parts prompt.Parts, err error) {
	job, step := a.job, a.job.Step
	rules, err := a.rules(ctx)
	if err != nil {
		return "", parts, err
	}
	sources := prompt.Sources{Project: rules, BuiltIn: a.BuiltIn, Agent: job.AgentName, Workflow: job.Workflow, File: job.Source}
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

	parts = a.requirements()
	// What the task's own text takes in is not told a second time.
	placed := template.Fields(boot + step.Prompt)
	if values[string(template.RetryContext)] = a.diagnostics; !slices.Contains(placed, template.RetryContext) {
		parts.Diagnostics = a.diagnostics
	}
	if slices.Contains(placed, template.CodebaseIndex) {
		values[string(template.CodebaseIndex)] = a.index(ctx)
	} else if !slices.Contains(step.Without, "codebase") && job.Mode == beads.Work {
		parts.Codebase = a.index(ctx)
	}
	if slices.Contains(placed, template.Changes) {
		values[string(template.Changes)] = a.changes(ctx)
	}
	parts.Task = strings.TrimSpace(prompt.Brief(boot, values) + "\n\n" + template.Fill(step.Prompt, values))
	return system, parts, nil
}

// requirements returns the parts of the request that follow from the step's keys.
func (a *attempt) requirements() prompt.Parts {
	job, step := a.job, a.job.Step
	parts := prompt.Parts{
		Unit: job.Unit, Chunks: job.Chunks, Split: job.Mode == beads.Split, Conflicts: a.conflicts,
		Joined: step.FansOut(), Verify: step.Verify, Protect: job.Protect, ResultFile: a.env[resultVariable],
	}
	if job.Task != nil {
		parts.Roles = job.Task.Roles
	}
	for i, path := range a.produces {
		parts.Produces = append(parts.Produces, prompt.Product{Path: path.String(), Schema: string(step.Schemas[step.Produces[i]])})
	}
	if a.gate != nil {
		parts.Gate = new(*step.Gate)
		parts.Gate.File = a.gate.String()
	}
	if step.QA != nil {
		if parts.QA = "The application is running at the address in $RALPH_QA_URL."; step.QA.CRUD {
			parts.QA = qa.Instructions
		}
	}
	return parts
}

// index returns "" if there is none to be had: an agent can look for itself.
func (a *attempt) index(ctx context.Context) string {
	opts := codeindex.Options{Cache: a.Store.IndexCache()}
	if a.job.Task != nil {
		opts.First = slices.Clone(a.job.Task.Touches)
	}
	if a.job.Unit != nil {
		opts.First = append(opts.First, a.job.Unit.AllowedDirectories...)
	}
	index, err := codeindex.Build(ctx, a.root, opts)
	if ctx.Err() == nil {
		a.warnIf(err, "could not index the codebase")
	}
	return index
}

// maxChanges bounds the patch in a prompt.
const maxChanges = 48 << 10

// changes returns what the pipeline has committed, for a reviewer that can run no git.
func (a *attempt) changes(ctx context.Context) string {
	g, base := git.Git{Dir: a.root, Env: a.Env}, []string{"HEAD"}
	if a.tree != nil {
		// The work of the tasks that this one depends on is none of its own.
		first, _ := g.Output(ctx, "rev-list", "--reverse", "--first-parent", "--no-merges", "--grep=^"+workspace.PipelineTrailer+": "+a.job.ID.Pipeline, a.job.Place.Base+"..HEAD")
		if base = []string{a.job.Place.Base, "HEAD"}; first != "" && len(a.job.Place.From) > 0 {
			base[0] = strings.Fields(first)[0] + "^"
		}
	}
	patch, err := g.Output(ctx, slices.Concat([]string{"diff", "--no-color", "--no-ext-diff", "--stat=200", "--patch"}, base, []string{"--"})...)
	if err != nil || patch == "" {
		return "(The changes cannot be listed. Look at the workspace.)"
	}
	return text.Fence(a.masker.String(text.Head(patch, maxChanges)))
}

// Preview returns the whole prompt that a job would get, as far as that is known before it starts.
func (r *Runner) Preview(ctx context.Context, job *protocol.Job) (string, error) {
	job.Mode = beads.Work
	a := r.newAttempt(job, "preview")
	if place := job.Place; place != nil {
		if repo, err := workspace.Open(ctx, a.project, a.Env); err == nil {
			if tree := repo.Tree(job.ID.Pipeline, place.Branch); tree.Exists() {
				a.tree, a.root = tree, tree.Root()
			}
		}
	}
	a.env, a.diagnostics = environment{resultVariable: "$" + resultVariable}, a.past()
	system, parts, err := a.compose(ctx)
	parts.Joined = false // The units come first.
	parts.ReadOnly = job.Agent != nil && Permissions(job.Step, *job.Agent) == agents.ReadOnly
	return prompt.Whole(system, prompt.Request(parts)), err
}
