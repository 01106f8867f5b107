package factory

import (
	"cmp"
	"context"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/driver"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// FollowOptions configure [Factory.Follow].
type FollowOptions struct {
	// Wait stays for pipelines that wait for the operator, until they end.
	Wait bool
	// PullRequests stays for the pipelines' pull requests that are followed, and answers
	// their checks and reviews, until they are merged or closed.
	PullRequests bool
	// OnEvent, if set, gets each of the pipelines' events once, in order. It
	// may call the Factory's other methods, and being slow holds up no step.
	OnEvent func(Event)
	// OnOutput, if set, gets what the steps say, after the event that starts
	// each job and before the one that ends it.
	OnOutput func(Output)
	// OnEnd, if set, gets a pipeline that has ended, after its last event.
	// No two of the three are called at once.
	OnEnd func(Pipeline)
}

// Follow waits until none of the pipelines that this Factory submitted or
// resumed can move without the operator, and returns where they stand.
//
// It then lets go of them, so that another process can resume them. To go on
// here, answer and call Follow again.
func (f *Factory) Follow(ctx context.Context, opts FollowOptions) ([]Pipeline, error) {
	d, err := f.driver.Current()
	if d == nil {
		return nil, err
	}
	// What has been seen to end need not be folded a second time.
	ended := map[string]Pipeline{}
	if err := f.followWithForge(ctx, d, opts, opts.listener(f.site.Store, ended)); err != nil {
		return nil, err
	}
	if err := f.Collect(ctx); err != nil {
		return nil, err
	}
	var (
		pipelines []Pipeline
		others    []string
	)
	for _, id := range d.Pipelines() {
		if p, seen := ended[id]; seen {
			pipelines = append(pipelines, p)
		} else {
			others = append(others, id)
		}
	}
	rest, err := f.some(ctx, others)
	return inOrderOfStart(append(pipelines, rest...), d.Pipelines()), err
}

// inOrderOfStart sorts pipelines oldest first, and those that were submitted together as ids has them.
func inOrderOfStart(pipelines []Pipeline, ids []string) []Pipeline {
	place := make(map[string]int, len(ids))
	for i, id := range ids {
		place[id] = i
	}
	slices.SortFunc(pipelines, func(a, b Pipeline) int { return cmp.Or(a.Started.Compare(b.Started), place[a.ID]-place[b.ID]) })
	return pipelines
}

// listener calls the options' functions, and puts each pipeline that ends in ended.
func (o FollowOptions) listener(dir store.Dir, ended map[string]Pipeline) driver.Listener {
	l := driver.Listener{
		OnEvent: func(e beads.Event, p *fold.Pipeline, cycles map[string]beads.Cycles) {
			if e.Type == beads.PipelineReopened || e.Type == beads.PipelineSettled {
				delete(ended, p.ID)
			}
			if o.OnEvent == nil {
				return
			}
			event := viewEvent(e, dir)
			if b := p.Bead(e.Step); b != nil {
				event.Bead = new(viewBead(p, b, cycles))
			}
			o.OnEvent(event)
		},
		OnEnd: func(p *fold.Pipeline) {
			ended[p.ID] = viewPipeline(p, p.Outcome)
			if o.OnEnd != nil {
				o.OnEnd(ended[p.ID])
			}
		},
	}
	if o.OnOutput != nil {
		l.OnOutput = eachOutput(o.OnOutput)
	}
	return l
}

// Serve drives the pipelines that nobody else does, as they come free, until
// ctx ends; it then returns nil. It leaves alone a pause made by hand, and follows pull requests. On a
// cluster it works as [Factory.Work] does, and is the Router whenever no other
// process is. Call [Factory.Close] afterwards.
func (f *Factory) Serve(ctx context.Context) error {
	if err := f.site.MayChange(); err != nil {
		return err
	}
	d, err := f.driver.Start(ctx, true)
	if err == nil {
		defer f.keepInStep(ctx, func() []string { return nil }, nil)()
		err = d.Serve(ctx)
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // That is how it is told to stop.
	}
	return err
}

// Work makes attempts for a cluster until ctx ends. It then takes no more, and
// returns when those under way have ended, or [Factory.Close] has interrupted them.
func (f *Factory) Work(ctx context.Context) error {
	if !f.OnCluster() {
		return protocol.Invalidf("a worker needs a cluster: give --nats URL, or set RALPH_NATS_URL")
	}
	d, err := f.driver.Start(ctx, true)
	if err != nil {
		return err
	}
	return d.Work(ctx)
}
