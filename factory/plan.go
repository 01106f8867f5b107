package factory

import (
	"context"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/project/loader"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Planned is a pipeline that a submission would start or take up.
type Planned struct {
	beads.Definition
	// Depends holds the ids of the tasks whose work it would start from.
	Depends []string
	// LandChecks are the scripts that must pass before its work is merged or pushed.
	LandChecks []string
	// Pipeline is the id of the one that has its task already, or "".
	Pipeline string
}

// Plan returns what [Factory.Submit] would start, in order. It stores and runs nothing.
func (f *Factory) Plan(ctx context.Context, s Submission) ([]Planned, error) {
	request := loader.Request(s)
	definitions, err := f.loader.Definitions(ctx, request)
	if err != nil {
		return nil, err
	}
	submissions, err := f.loader.Submissions(ctx, request, definitions)
	if err != nil {
		return nil, err
	}
	return site.Read(ctx, f.site.Client, func(v site.View) ([]Planned, error) {
		if choose := f.unlessTurnedDown(request); choose != nil {
			submissions = choose(v.State, submissions)
		}
		return convert(submissions, func(sub protocol.Submission) Planned {
			planned := Planned{Definition: sub.Definition, Depends: sub.Depends}
			planned.LandChecks, _ = fold.LandChecks(planned.Workflow, false, func(workflows.Step) bool { return true })
			if p := v.Having(planned.Task, sub.Alias); p != nil {
				planned.Pipeline = p.ID
			}
			return planned
		}), nil
	})
}
