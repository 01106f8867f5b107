package fold

import (
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// define gives the pipeline a workflow, keeping the history of the steps that
// it already has.
func (p *Pipeline) define(d *beads.Definition) error {
	if d == nil || d.Workflow == nil {
		return errIncomplete
	}
	next := make([]*Bead, 0, len(d.Workflow.Steps))
	kept := map[*Bead]bool{}
	for _, step := range stepsOf(d) {
		family := []*Bead{{State: beads.Pending, Next: beads.Work}}
		if b := p.Bead(step.ID); b != nil {
			family = append([]*Bead{b}, p.descendants(b)...)
		}
		for _, b := range family {
			b.redefine(step, d.Workflow)
			next, kept[b] = append(next, b), true
		}
	}
	p.abandon(slices.DeleteFunc(slices.Clone(p.Beads), func(b *Bead) bool { return kept[b] }))
	for _, b := range p.Beads {
		if !kept[b] && (b.State != beads.Pending || len(b.Jobs) > 0 || b.Parent != "") {
			b.giveUp(beads.Cancelled)
			next = append(next, b)
		}
	}
	p.Definition, p.Beads, p.byStep = *d, next, nil
	p.markScouts()
	return nil
}

// Steps returns the definitions in force of the pipeline's steps, with the landing if it has one.
func (p *Pipeline) Steps() []*workflows.Step { return stepsOf(&p.Definition) }

// Landing returns the bead that lands the pipeline, or nil if there is nothing to land or tick.
func (p *Pipeline) Landing() *Bead { return p.Bead(workflows.LandingID) }

// stepsOf returns the workflow's steps, and the landing after them if there is anything to land or tick.
func stepsOf(d *beads.Definition) []*workflows.Step {
	var steps []*workflows.Step
	for i := range d.Workflow.Steps {
		steps = append(steps, &d.Workflow.Steps[i])
	}
	if d.Git == nil && d.Task == nil {
		return steps
	}
	landing := d.Workflow.Landing
	landing.ID, landing.Needs = workflows.LandingID, nil
	for _, s := range d.Workflow.Steps {
		landing.Needs = append(landing.Needs, s.ID)
	}
	return append(steps, &landing)
}

// redefine gives a step's bead, or a child of that bead, the step's new definition.
func (b *Bead) redefine(step *workflows.Step, w *workflows.Workflow) {
	if b.State == beads.Cancelled && b.Parent == "" { // An earlier reload removed it.
		b.restart()
	}
	switch {
	case b.State.Final() && b.Parent == "":
		ran := *b.Step
		ran.Needs = step.Needs // A rework goes by the graph as it now is.
		b.Step = &ran
		return
	case b.State.Final():
		return
	case b.Parent == "":
		b.WhenPassed = b.WhenPassed && b.Step.When == step.When
		b.Step = step
	default:
		if i := slices.IndexFunc(step.Units, func(u workflows.Unit) bool { return b.Unit != nil && u.ID == b.Unit.ID }); i >= 0 {
			b.Unit = &step.Units[i]
		}
		b.inherit(*step)
	}
	if _, known := w.Agents[b.Reassigned]; !known || step.Agent == "" {
		b.Reassigned = ""
	}
}
