package factory

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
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
}

// Submit starts a pipeline for each workflow, all or none, and drives them. It
// returns once they are in the journal, less any task's that another process drives.
// For invalid files the error matches
// [ErrInvalid] and holds a [workflows.Errors].
func (f *Factory) Submit(ctx context.Context, s Submission) ([]Pipeline, error) {
	if err := f.mayChange(); err != nil {
		return nil, err
	}
	if len(s.Workflows) == 0 {
		return nil, invalidf("no workflow is named")
	}
	definitions, err := f.load(s, false)
	if err == nil {
		err = f.place(ctx, s, definitions)
	}
	defer f.stayConnected(ctx)()
	if err == nil && f.OnCluster() {
		err = f.send(ctx, s, definitions)
	}
	if err != nil {
		return nil, err
	}
	submissions, err := f.submissions(s, definitions)
	if err != nil || len(submissions) == 0 {
		return nil, err
	}
	d, err := f.drive(ctx)
	if err != nil {
		return nil, err
	}
	var ids []string
	if err := f.ask(ctx, protocol.Request{Submit: &protocol.Submit{Worker: d.owner, Pipelines: submissions}}, &ids); err != nil {
		return nil, err
	}
	var earlier []string
	for i, id := range ids {
		if id == submissions[i].ID {
			d.take(id)
		} else {
			earlier = append(earlier, id)
		}
	}
	if len(earlier) > 0 {
		if err := d.rejoin(ctx, s, earlier); err != nil {
			return nil, err
		}
	}
	pipelines, err := f.Pipelines(ctx, ids...)
	pipelines = slices.DeleteFunc(pipelines, func(p Pipeline) bool { return p.Ended.IsZero() && !d.has(p.ID) })
	if i := slices.IndexFunc(pipelines, func(p Pipeline) bool { return p.Stalled != "" }); i >= 0 {
		s.warn(pipelines[i].Name + " waits at " + pipelines[i].Stalled)
	}
	return pipelines, err
}

// rejoin takes up the pipelines that earlier runs have started for tasks.
func (d *driver) rejoin(ctx context.Context, s Submission, ids []string) error {
	if _, err := d.adopt(ctx, protocol.Adopt{Pipelines: ids}); err != nil {
		return err
	}
	pipelines, err := d.factory.Pipelines(ctx, ids...)
	for _, p := range pipelines {
		if p.State == beads.PipelineIsCompleted {
			s.warn(fmt.Sprintf("the task %s is open in its list, but the pipeline %s has completed it; to run it again, change its id or title", p.Task, p.ID))
		} else if !d.has(p.ID) {
			s.warn(fmt.Sprintf("the task %s goes on in the command that drives its pipeline, %s", p.Task, p.ID))
		}
	}
	return err
}

func newPipelineID() string {
	id := uuid.New()
	return hex.EncodeToString(id[:6]) // These bytes are all random.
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
	if err := f.mayChange(); err != nil {
		return Resumed{}, err
	}
	if !f.exists() {
		_, err := f.Pipelines(ctx, pipelines...)
		return Resumed{}, err
	}
	d, err := f.drive(ctx)
	if err != nil {
		return Resumed{}, err
	}
	if err := errors.Join(f.sendRules(ctx), f.Collect(ctx)); err != nil {
		return Resumed{}, err
	}
	named, err := f.some(ctx, pipelines)
	if err != nil {
		return Resumed{}, err
	}
	adopt := protocol.Adopt{Unpause: true}
	for _, p := range named {
		adopt.Pipelines = append(adopt.Pipelines, p.ID)
	}
	adopted, err := d.adopt(ctx, adopt)
	if err != nil {
		return Resumed{}, err
	}
	var resumed Resumed
	if resumed.Driven, err = f.some(ctx, adopted.Driven); err == nil {
		resumed.Elsewhere, err = f.some(ctx, adopted.Elsewhere)
	}
	return resumed, err
}

func (d *driver) adopt(ctx context.Context, adopt protocol.Adopt) (adopted protocol.Adopted, err error) {
	adopt.Worker = d.owner
	if err := d.factory.ask(ctx, protocol.Request{By: operator(), Adopt: &adopt}, &adopted); err != nil {
		return adopted, err
	}
	d.take(adopted.Driven...)
	// A job ends its pipeline's orphans before it starts, but a paused pipeline starts none.
	return adopted, d.factory.runner.EndOrphans(adopted.Orphans)
}
