package factory

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/driver"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// poll returns the time between two looks at a forge, or at a source of tasks.
func (f *Factory) poll() time.Duration {
	config, err := workflows.LoadConfig(f.site.Project.ConfigFile())
	if err != nil { // Someone is editing it.
		return time.Minute
	}
	return config.Poll
}

// pullsPerPoll spares the login's rate limit: with more pull requests than this, each is looked at less often.
const pullsPerPoll = 5

// keepInStep keeps issues' comments up to date until stop is called or ctx ends. If among is set, it also follows the pull
// requests of the pipelines that that returns, or with none of all. Looked gets a value after each look, if it has room.
//
// It drops errors in reading the journal, since its caller reads that too.
func (f *Factory) keepInStep(ctx context.Context, among func() []string, looked chan<- struct{}) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() {
		for turn := 0; ctx.Err() == nil; turn-- {
			if among != nil && turn <= 0 {
				_, _ = f.catchUp(ctx, among())
				open, _ := f.sync.Followed(ctx, among())
				turn = (len(open) + pullsPerPoll - 1) / pullsPerPoll
			}
			select {
			case looked <- struct{}{}:
			default:
			}
			f.sync.Tell(ctx)
			select {
			case <-time.After(f.poll()):
			case <-ctx.Done():
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// catchUp has the Router answer what has happened to the pull requests of some pipelines, or with none
// of all. It drives the pipelines that are reopened for that, and returns their ids.
func (f *Factory) catchUp(ctx context.Context, among []string) ([]string, error) {
	reopened, err := f.sync.Look(ctx, among, f.driver.Owner(ctx))
	if err == nil {
		_, err = f.driver.TakeOn(ctx, reopened...)
	}
	return reopened, err
}

// tellEnds follows a change that may have ended a pipeline.
func (f *Factory) tellEnds(ctx context.Context) {
	f.driver.TellEnds(ctx)
	f.sync.Tell(ctx)
}

// followWithForge is [driver.Driver.Follow], and keeps issues' comments up to date meanwhile.
// With PullRequests it stays for as long as any pull request of the driver's pipelines is followed.
func (f *Factory) followWithForge(ctx context.Context, d *driver.Driver, opts FollowOptions, listener driver.Listener) error {
	concerned, err := site.Read(ctx, f.site.Client, func(v site.View) (bool, error) {
		return slices.ContainsFunc(d.Pipelines(), func(id string) bool {
			p := v.Pipeline(id)
			return p.Workflow.Follow || p.Task != nil && p.Task.URL != ""
		}), nil
	})
	if err != nil || !concerned {
		return d.Follow(ctx, opts.Wait, listener) // It meets the same error, if that lasts.
	}
	looked := make(chan struct{}, 1)
	var among func() []string
	if opts.PullRequests {
		among = d.Pipelines
	}
	stop := f.keepInStep(ctx, among, looked)
	defer f.sync.Tell(ctx)
	defer stop()
	for {
		if err := d.Follow(ctx, opts.Wait, listener); err != nil || !opts.PullRequests {
			return err
		}
		if open, err := f.sync.Followed(ctx, d.Pipelines()); err != nil {
			return err
		} else if len(open) == 0 {
			return d.Follow(ctx, opts.Wait, listener) // For the events that say so.
		}
		select {
		case <-looked:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// FollowPullRequests has [Factory.Follow] take in the named pipelines, or with no name all, as far as their
// pull requests are followed and nobody drives them. It returns those pipelines.
func (f *Factory) FollowPullRequests(ctx context.Context, pipelines ...string) ([]Pipeline, error) {
	ids, err := f.site.Client.IDs(ctx, pipelines...)
	if err == nil {
		ids, err = f.sync.Followed(ctx, ids)
	}
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	if _, err := f.driver.Start(ctx, false); err != nil {
		return nil, err
	}
	elsewhere, err := f.driver.TakeOn(ctx, ids...)
	if err != nil {
		return nil, err
	}
	return f.some(ctx, slices.DeleteFunc(ids, func(id string) bool { return slices.Contains(elsewhere, id) }))
}
