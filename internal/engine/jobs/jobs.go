// Package jobs describes a bead's job for a worker: which parts of the
// pipeline's state the worker is told, and how much of the bead's past.
package jobs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// New describes b's active job. For a bead that has no job, it gives enough to
// check the bead's evidence.
func New(p *fold.Pipeline, b *fold.Bead) *protocol.Job {
	round, top := b.Round(), p.Top(b)
	job := &protocol.Job{
		ID:        protocol.JobID{Pipeline: p.ID, Step: b.Step.ID},
		Mode:      beads.Check,
		Root:      p.Root,
		Home:      p.Home,
		Step:      *b.Step,
		AgentName: b.Agent(),
		Env:       p.Workflow.Env,
		Inputs:    p.Workflow.Inputs,
		Prices:    p.Workflow.Prices,
		Secrets:   p.Workflow.Secrets,
		Project:   p.Workflow.Project,
		Workflow:  p.Workflow.Name,
		Source:    p.Source,
		Task:      p.Task,
		Unit:      p.Unit(b),
		Protect:   slices.Concat(p.Workflow.Protect, b.Step.Protect),
		Sandbox:   p.Workflow.Sandbox,
		Place:     place(p, b),
		Values:    p.Values(b, append(templates(b.Step), top.Step.Produces...)...),
		Findings:  top.Findings,
		Output:    cmp.Or(b.Output, childrensOutput(p, b)),
		Since:     b.Since,
		First:     b.First,
		Try:       round.Spent() + 1,
		Last:      round.Spent()+1 >= b.Step.Ladder.Attempts,
		Orphans:   slices.Clone(p.Orphans),
	}
	for _, strike := range round {
		if strike.Decision.Spent {
			job.Seen = append(job.Seen, strike.Failure.Fingerprint)
		}
	}
	if b.Step.FansOut() { // Paths that name a unit are for the units to produce.
		job.Step.Produces = slices.DeleteFunc(slices.Clone(b.Step.Produces), func(path string) bool { return template.Uses(path, "unit") })
	}
	if a := b.Active; a != nil {
		job.ID.Number, job.Mode, job.Iteration = a.Number, a.Mode, a.Iteration
		job.AgentName = cmp.Or(a.Agent, job.AgentName)
	}
	if agent, ok := p.Workflow.Agents[job.AgentName]; ok {
		job.Agent = new(agent)
	}
	for _, member := range p.Lineage(b) {
		job.Notes = latest(append(job.Notes, member.Notes...))
		if member.Chunk != nil {
			job.Chunks = append(job.Chunks, *member.Chunk)
		}
	}
	job.Earned = p.Merge != nil || p.Merged.Commit != "" || len(p.Pull.Feedback) > 0
	if job.Agent != nil {
		job.Checks, job.Scrutiny, job.RedAtStart, job.Briefing = p.Workflow.Checks, scrutiny(p, b), p.RedAtStart(), briefing(p, b)
	}
	if job.Mode == beads.When && b.Scouts {
		scout(job, p)
	}
	job.Revisions = latest(p.Revisions)
	if b.Lands() {
		briefLanding(job, p)
	}
	recall(job, b.Jobs[b.LifeStart:])
	if job.Agent != nil {
		job.IterationNotes = iterationNotes(b.Jobs[b.LifeStart:])
	}
	return job
}

// templates returns the texts of a step that have {{…}} fields.
func templates(s *workflows.Step) []string {
	texts := slices.Concat([]string{s.Prompt, s.UnitsFrom, s.Plan, s.TaskList}, s.Produces, s.Attachments)
	if s.Gate != nil {
		texts = append(texts, s.Gate.File)
	}
	return texts
}

func childrensOutput(p *fold.Pipeline, b *fold.Bead) string {
	var outputs []string
	for _, id := range b.Children {
		if output := p.Bead(id).Output; output != "" {
			outputs = append(outputs, output)
		}
	}
	return strings.Join(outputs, "\n\n")
}
