package factory

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/operator"
	"github.com/ralphfactory/ralph-factory/internal/project/loader"
)

// Submission is a set of workflows to start.
type Submission struct {
	// Workflows are files, folders of them, or names: in .ralph/workflows, or built in.
	Workflows []string
	// Inputs are values for the workflows' inputs. Each takes those it declares.
	Inputs map[string]string
	// Tasks, if set, is a file or folder of tasks. The one workflow then gets a
	// pipeline for each that is open, unless it has one already.
	Tasks string
	// OnWarning, if set, is told before anything starts of what may not go as the user expects.
	OnWarning func(string)
	// Order is "sequence" or "parallel", or "" for the order that the list of tasks implies.
	Order string
	// OnNotice, if set, is told before anything starts of choices that were made for the user.
	OnNotice func(string)
	// Name, if set, names the pipelines in place of their workflow's name.
	Name string
	// Land, if set, takes the place of the workflows' land key: "branch", "merge" or "pr".
	Land string
}

// Validate checks workflows and prompt files as [Factory.Submit] would, except
// that it needs no inputs and no repository, and returns what would be run.
// With none named it checks all in .ralph/workflows. It stores nothing.
func (f *Factory) Validate(ctx context.Context, s Submission) ([]beads.Definition, error) {
	return f.loader.Validate(ctx, loader.Request(s))
}

// Submit starts a pipeline for each workflow, all or none, and drives them. It
// returns once they are in the journal, less any task's that another process drives.
// For invalid files the error matches
// [ErrInvalid] and holds a [workflows.Errors].
func (f *Factory) Submit(ctx context.Context, s Submission) ([]Pipeline, error) {
	if err := f.site.MayChange(); err != nil {
		return nil, err
	}
	request := loader.Request(s)
	definitions, err := f.loader.Definitions(ctx, request)
	if err != nil {
		return nil, err
	}
	defer f.site.Client.StayConnected(ctx)()
	if err := f.site.Transport.Send(ctx, definitions, request.Warn); err != nil {
		return nil, err
	}
	submissions, err := f.loader.Submissions(ctx, request, definitions)
	if err != nil || len(submissions) == 0 {
		return nil, err
	}
	d, err := f.driver.Start(ctx, false)
	if err != nil {
		return nil, err
	}
	if s.Tasks != "" { // A task's dependencies may have been merged or deleted by hand.
		if err := operator.Reconcile(ctx, f.site); err != nil {
			return nil, err
		}
	}
	ids, earlier, err := d.Submit(ctx, submissions)
	if err != nil {
		return nil, err
	}
	pipelines, err := f.Pipelines(ctx, ids...)
	for _, p := range pipelines {
		switch {
		case !earlier[p.ID]:
		case p.State == beads.PipelineIsCompleted:
			request.Warn(fmt.Sprintf("the task %s is open in its list, but the pipeline %s has completed it; to run it again, change its id or title", p.Task, p.ID))
		case !d.Drives(p.ID):
			request.Warn(fmt.Sprintf("the task %s goes on in the command that drives its pipeline, %s", p.Task, p.ID))
		}
	}
	pipelines = slices.DeleteFunc(pipelines, func(p Pipeline) bool { return p.Ended.IsZero() && !d.Drives(p.ID) })
	if i := slices.IndexFunc(pipelines, func(p Pipeline) bool { return p.Stalled != "" }); i >= 0 {
		request.Warn(pipelines[i].Name + " waits at " + pipelines[i].Stalled)
	}
	return pipelines, err
}

// Resumed is what [Factory.Resume] found.
type Resumed struct {
	// Driven are the pipelines that this Factory now drives.
	Driven []Pipeline
	// Elsewhere are unfinished pipelines that another process drives.
	Elsewhere []Pipeline
}

// Resume drives the named pipelines, or with no name every unfinished one, as
// far as nobody else does. It lifts pauses made by hand, whoever drives, and
// ends any process that a killed factory left behind.
func (f *Factory) Resume(ctx context.Context, pipelines ...string) (Resumed, error) {
	if err := f.site.MayChange(); err != nil {
		return Resumed{}, err
	}
	if !f.site.Client.Exists() {
		_, err := f.site.Client.IDs(ctx, pipelines...)
		return Resumed{}, err
	}
	d, err := f.driver.Start(ctx, false)
	if err != nil {
		return Resumed{}, err
	}
	if err := errors.Join(f.site.Transport.SendRules(ctx), operator.Reconcile(ctx, f.site)); err != nil {
		return Resumed{}, err
	}
	ids, err := f.site.Client.IDs(ctx, pipelines...)
	if err != nil {
		return Resumed{}, err
	}
	adopted, err := d.Adopt(ctx, protocol.Adopt{Pipelines: ids, Unpause: true})
	if err != nil {
		return Resumed{}, err
	}
	driven, err := f.some(ctx, adopted.Driven)
	if err != nil {
		return Resumed{}, err
	}
	elsewhere, err := f.some(ctx, adopted.Elsewhere)
	return Resumed{driven, elsewhere}, err
}
