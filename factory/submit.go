package factory

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/driver"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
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
	// Tasks, if set, is a file or folder of tasks, or "github" or a name that starts
	// with "github:". The one workflow then gets a pipeline for each that is open, unless it has one already.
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
	// Labels selects the issues that have all of them.
	Labels []string
	// Follow lands by pull requests, and has those followed until they are merged or closed.
	Follow bool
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
	if s.Tasks != "" { // A task's dependency may have been merged on the forge.
		defer f.site.Client.StayConnected(ctx)()
		if _, err := f.sync.Look(ctx, nil, nil); err != nil {
			return nil, err
		}
		f.sync.Tell(ctx)
	}
	return f.submit(ctx, request, f.unlessTurnedDown(request))
}

// unlessTurnedDown leaves out an issue whose pull request was given up, unless it is named by its number, or
// has been labelled since. Otherwise a nightly run would answer each pull request that is closed with a new one.
func (f *Factory) unlessTurnedDown(r loader.Request) chooser {
	if !f.loader.NamesIssues(r) || f.loader.NumbersIssues(r) {
		return nil
	}
	return func(state *fold.State, all []protocol.Submission) []protocol.Submission {
		return leaveOut(state, all, r, func(last *fold.Pipeline) bool { return last.URL != "" })
	}
}

func (f *Factory) submit(ctx context.Context, request loader.Request, choose chooser) ([]Pipeline, error) {
	definitions, err := f.loader.Definitions(ctx, request)
	if err == nil {
		err = f.loader.Approach(ctx, request, definitions)
	}
	if err != nil {
		return nil, err
	}
	defer f.site.Client.StayConnected(ctx)()
	if err := f.site.Transport.Send(ctx, definitions, request.Warn); err != nil {
		return nil, err
	}
	submissions, err := f.submissions(ctx, request, definitions, choose)
	if err != nil || len(submissions) == 0 {
		return nil, err
	}
	d, err := f.driver.Start(ctx, false)
	if err != nil {
		return nil, err
	}
	if request.Tasks != "" { // A task's dependencies may have been merged or deleted by hand.
		if err := operator.Reconcile(ctx, f.site); err != nil {
			return nil, err
		}
	}
	ids, earlier, err := d.Submit(ctx, submissions)
	if err != nil {
		return nil, err
	}
	return f.submitted(ctx, request, d, ids, earlier)
}

// submitted returns the pipelines with those ids that are this Factory's, and tells of those that were there earlier.
func (f *Factory) submitted(ctx context.Context, request loader.Request, d *driver.Driver, ids []string, earlier map[string]bool) ([]Pipeline, error) {
	issues := f.loader.NamesIssues(request)
	pipelines, err := f.Pipelines(ctx, ids...)
	for _, p := range pipelines {
		switch {
		case !earlier[p.ID]:
		case p.State == beads.PipelineIsCompleted && issues && p.Landing.Open():
			request.Notify(fmt.Sprintf("The issue %s has its work already, from the pipeline %s.", p.Task, p.ID))
		case p.State == beads.PipelineIsCompleted && issues:
			request.Warn(fmt.Sprintf("the issue %s is open, but the pipeline %s has completed it; to run it again, label it again", p.Task, p.ID))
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
// ends any process that a killed factory left behind. It also catches up
// with the pull requests that are followed, which may reopen their pipelines.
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
	var reopened []string
	if err == nil {
		reopened, err = f.catchUp(ctx, ids)
	}
	if err != nil {
		return Resumed{}, err
	}
	f.sync.Tell(ctx)
	adopted, err := d.Adopt(ctx, protocol.Adopt{Pipelines: ids, Unpause: true})
	if err != nil {
		return Resumed{}, err
	}
	for _, id := range reopened { // A short revision may have ended already.
		if !slices.Contains(adopted.Driven, id) && d.Drives(id) {
			adopted.Driven = append(adopted.Driven, id)
		}
	}
	driven, err := f.some(ctx, adopted.Driven)
	if err != nil {
		return Resumed{}, err
	}
	elsewhere, err := f.some(ctx, adopted.Elsewhere)
	return Resumed{driven, elsewhere}, err
}
