package factory

import (
	"context"
	"io"

	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/operator/inspect"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// DiffOptions say what [Factory.Diff] shows.
type DiffOptions struct {
	// Step, if set, adds that step's work where it is not yet merged.
	Step string
	// Stat gives a line for each file in place of the patch.
	Stat bool
	// Own leaves out the work of the tasks that the pipeline depends on, and what is not committed. It goes with no Step.
	Own bool
}

// LogFilter picks the attempts of one pipeline.
type LogFilter struct {
	Pipeline string
	// Step, if set, leaves out the other steps.
	Step string
	// Attempt, if set, picks that one of all a step's executions, from 1.
	Attempt int
	// Follow goes on for as long as more may come without the operator.
	Follow bool
}

// Logs writes what attempts printed, as they printed it, oldest first. Unless
// the filter can only mean one attempt, a heading stands before each.
func (f *Factory) Logs(ctx context.Context, w io.Writer, filter LogFilter) error {
	return inspect.Logs(ctx, f.site, w, inspect.LogFilter(filter))
}

// Workspace returns the folder that a pipeline works in or, if a step is named,
// the one that has that step's work. A worktree that has been removed is checked out again.
// On a cluster it is a copy, and changes to it go nowhere.
func (f *Factory) Workspace(ctx context.Context, pipeline, step string) (string, error) {
	return inspect.Workspace(ctx, f.site, pipeline, step)
}

// Diff returns all that a pipeline has changed since it began, committed or not, as git prints it.
func (f *Factory) Diff(ctx context.Context, pipeline string, opts DiffOptions) (string, error) {
	switch {
	case opts.Own && opts.Step != "":
		return "", protocol.Invalidf("a pipeline's own work is shown for all of its steps together; leave out the step")
	case opts.Own:
		return inspect.OwnDiff(ctx, f.site, pipeline, opts.Stat)
	}
	return store.WithReserve(f.site.Store, func() (string, error) { return inspect.Diff(ctx, f.site, pipeline, opts.Step, opts.Stat) })
}

// Collect fetches the branches of a cluster's finished pipelines that were
// started from this checkout, and ticks their tasks. [Factory.Follow],
// [Factory.Resume] and [Factory.Report] do so too. Without a cluster there is nothing to do.
func (f *Factory) Collect(ctx context.Context) error { return f.site.Transport.Collect(ctx) }
