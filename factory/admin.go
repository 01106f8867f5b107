package factory

import (
	"context"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/admin"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// Finding is what [Factory.Diagnose] found out about one thing.
type Finding struct {
	Subject, Detail string
	// Problem reports that it stands in the way of this project's work.
	Problem bool
	// Advice says what to do, and is "" if all is well.
	Advice string
}

// Diagnose looks at git, the project's files, the state folder and the agents.
// Its last finding says whether the built-in workflows can run.
// It runs each agent's program for its version, and calls no model.
func (f *Factory) Diagnose(ctx context.Context) []Finding {
	return convert(f.admin.Diagnose(ctx), func(found admin.Finding) Finding { return Finding(found) })
}

// TryAgents has each of the project's agents do one tiny step in a scratch
// repository. That calls their models, and so costs a little.
func (f *Factory) TryAgents(ctx context.Context) []Finding {
	return convert(f.admin.Try(ctx), func(found admin.Finding) Finding { return Finding(found) })
}

// InitOptions configure [Factory.Init].
type InitOptions struct {
	// Copy names built-in workflows to copy to .ralph/workflows.
	Copy []string
}

// Initialized is what [Factory.Init] found and did.
type Initialized struct {
	// Project holds the config.* fields that the project's files gave away.
	Project map[string]string
	// CLIs are the agent CLIs that are installed, the preferred first.
	CLIs []string
	// Written are the new files and Kept those that were there, from the project's root.
	Written, Kept []string
	// Notes say what was passed over, not found, or cannot run on this machine.
	Notes []string
}

// Init gives the project a configuration and a file for its rules. It runs nothing
// of the project's, and overwrites nothing. After an error the result says what was done.
func (f *Factory) Init(opts InitOptions) (Initialized, error) {
	done, err := f.admin.Init(opts.Copy)
	return Initialized(done), err
}

// GCOptions configure [Factory.GC].
type GCOptions struct {
	// EndedBefore picks the pipelines that were completed or aborted by then.
	EndedBefore time.Time
	// DryRun only says what would be done.
	DryRun bool
}

// Garbage is a folder that [Factory.GC] has looked at.
type Garbage struct {
	Pipeline, Path string
	// Kept says why it stays, and is "" for one that is removed.
	Kept string
}

// GC removes the logs and worktrees of finished pipelines. It keeps every
// worktree that holds the only copy of some work or that is unfinished, all branches, and the journal.
func (f *Factory) GC(ctx context.Context, opts GCOptions) ([]Garbage, error) {
	found, err := store.WithReserve(f.site.Store, func() ([]admin.Garbage, error) { return f.admin.GC(ctx, opts.EndedBefore, opts.DryRun) })
	return convert(found, func(g admin.Garbage) Garbage { return Garbage(g) }), err
}
