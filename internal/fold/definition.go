package fold

import (
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Branch returns the pipeline's git branch, or "" if it works in a shared workspace.
func (p *Pipeline) Branch() string {
	if p.Git == nil {
		return ""
	}
	return "ralph/" + p.ID
}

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

// Lands reports whether this is the bead that the factory adds to land its pipeline.
func (b *Bead) Lands() bool { return b.Step.ID == workflows.LandingID }
