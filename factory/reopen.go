package factory

import (
	"context"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/operator"
)

// ErrConflict is matched by the error for an action that a pipeline's state does not allow. It changed nothing.
var ErrConflict = protocol.ErrConflict

// MergeOptions say what [Factory.Merge] merges.
type MergeOptions struct {
	// Pipelines are names, as for [Factory.Pipelines].
	Pipelines []string
	// All takes, in place of those, every pipeline whose work is ready and not doubted.
	All bool
	// Squash lands each pipeline as one commit.
	Squash bool
}

// Merging is what [Factory.Merge] has started.
type Merging struct {
	// Queued are the pipelines that are being merged, each after those that it was built on.
	Queued []Pipeline
	// Elsewhere are those of Queued that another process drives.
	Elsewhere []Pipeline
	// Passed are those that need no merge, or that All has left out. Their Why is a sentence without its subject.
	Passed []Standing
}

// Merge reopens completed pipelines to merge them, and those that they were built on, into the branches
// that they began on. It drives them as [Factory.Resume] does, and returns once they are queued.
// Each completes again, with the Landing [beads.Merged] unless its merge was given up.
func (f *Factory) Merge(ctx context.Context, opts MergeOptions) (merging Merging, _ error) {
	if err := f.sync.BeforeMerge(ctx, opts.Pipelines); err != nil {
		return merging, err
	}
	started, err := operator.Merge(opts).Start(ctx, f.site, f.driver.Owner(ctx))
	if err != nil {
		return merging, err
	}
	elsewhere, err := f.driver.TakeOn(ctx, started.Queued...)
	if err != nil {
		return merging, err
	}
	ids := slices.Concat(started.Queued, convert(started.Passed, func(p operator.Passed) string { return p.Pipeline }))
	views, err := f.byID(ctx, ids)
	view := func(id string) Pipeline { return views[id] }
	return Merging{
		Queued: convert(started.Queued, view), Elsewhere: convert(elsewhere, view),
		Passed: convert(started.Passed, func(p operator.Passed) Standing { return Standing{view(p.Pipeline), p.Why} }),
	}, err
}

func (f *Factory) byID(ctx context.Context, ids []string) (map[string]Pipeline, error) {
	pipelines, err := f.some(ctx, ids)
	views := map[string]Pipeline{}
	for _, p := range pipelines {
		views[p.ID] = p
	}
	return views, err
}

// Revision is a request for changes to an ended pipeline's work.
type Revision struct {
	Pipeline string
	// Note says what is to change. Every agent that runs again sees it.
	Note string
	// From is the step to begin at. The default is the last that wrote code.
	From string
}

// Revise reopens an ended pipeline, with the same id and branch, and drives it as [Factory.Resume] does.
func (f *Factory) Revise(ctx context.Context, r Revision) (Pipeline, error) {
	if err := f.sync.BeforeRevision(ctx, r.Pipeline); err != nil {
		return Pipeline{}, err
	}
	id, err := operator.Revision(r).Start(ctx, f.site, f.driver.Owner(ctx))
	if err == nil {
		_, err = f.driver.TakeOn(ctx, id)
	}
	if err != nil {
		return Pipeline{}, err
	}
	return f.one(ctx, id)
}

// DiscardOptions say what [Factory.Discard] discards.
type DiscardOptions struct {
	// Pipelines are names, as for [Factory.Pipelines].
	Pipelines []string
	// Cascade includes the pipelines that were built on them. Without it, the error for any such pipeline matches [ErrConflict].
	Cascade bool
}

// Discarded is a pipeline whose work has been put away.
type Discarded struct {
	Pipeline
	// Ref is the git ref that keeps its work, or "" if it had none.
	Ref string
	// Reopened reports that its task is open again.
	Reopened bool
	// Folders hold what no ref can, such as a repository that a step made. They are the caller's to delete.
	Folders []string
	// Err says what could not be cleared away, or is nil. Discarding it again does the rest.
	Err error
}

// Discard keeps pipelines' work on refs, removes their worktrees and branches, and reopens their tasks. It ends those that are unfinished.
func (f *Factory) Discard(ctx context.Context, opts DiscardOptions) ([]Discarded, error) {
	all, err := operator.Discard(ctx, f.site, opts.Pipelines, opts.Cascade)
	if err != nil {
		return nil, err
	}
	f.tellEnds(ctx)
	views, err := f.byID(ctx, convert(all, func(d operator.Discarded) string { return d.Pipeline }))
	return convert(all, func(d operator.Discarded) Discarded {
		return Discarded{views[d.Pipeline], d.Ref, d.Reopened, d.Folders, d.Err}
	}), err
}

// Interruption stops a running attempt.
type Interruption struct {
	Pipeline string
	// Step may be "" if only one is running.
	Step string
	// Note has the step go on at once, and its agent in the same conversation where it can. Without one an Ask opens.
	Note string
}

// Interrupted is what [Factory.Interrupt] has stopped.
type Interrupted struct {
	Pipeline
	Steps []string
}

// Interrupt stops a running attempt, and returns once its processes are gone. Its files stay, and it spends no attempt.
func (f *Factory) Interrupt(ctx context.Context, i Interruption) (Interrupted, error) {
	id, steps, err := operator.Interruption(i).Interrupt(ctx, f.site)
	if err != nil {
		return Interrupted{}, err
	}
	p, err := f.one(ctx, id)
	return Interrupted{p, steps}, err
}
