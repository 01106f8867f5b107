// Package site is where a factory runs: on this machine, with an embedded
// server and a state folder, or on a cluster whose hosts share no disk.
//
// [Local] and [Cluster] each return a [Site]. How the two reach the Router,
// place work and carry files is behind its interfaces. Package admin has a
// like pair for upkeep.
package site

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/landing"
	"github.com/ralphfactory/ralph-factory/internal/operator/notify"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/site/depot"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/worker"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Host is what this process brings to a site.
type Host struct {
	Project project.Project
	// Store is the state folder. On a cluster it holds only this host's copies.
	Store store.Dir
	// Env is the environment that the factory was opened with.
	Env []string
	// Runner does jobs in this process.
	Runner *worker.Runner
	Logger zerolog.Logger
}

// Site is one process's way into a factory.
type Site struct {
	Host
	Client    *Client
	Workers   Workers
	Transport Transport
	// Surveyor finds out what the user has done with the pipelines' branches.
	Surveyor landing.Surveyor
}

// Workers is how a site gives pipelines to workers, and keeps track of those.
type Workers interface {
	// Owner returns who is given the pipelines that this worker's process submits or resumes.
	Owner(worker string) string
	// Offer returns what this process's worker can do. A worker that is not
	// enlisted is there only for the pipelines that its own process drives.
	Offer(enlisted bool) protocol.Offer
	// Release returns the request that finds out whether a worker's pipelines have come to rest.
	Release(worker string, pipelines func() []string) protocol.Release
	// Checker returns the worker that is to check b's evidence for the operator, or "" for this process.
	Checker(p *fold.Pipeline, b *fold.Bead) string
	// Gone reports whether the worker that drove p has ended.
	Gone(ctx context.Context, p *fold.Pipeline) bool
	// Serve keeps the factory's pipelines moving until ctx ends. Where they do
	// not move by themselves, it calls takeUp, which adopts them as they come free.
	Serve(ctx context.Context, takeUp func(context.Context) error) error
	// Announce shows that a notifier with this id is at work, until leave is called.
	Announce(id string) (leave func() error, err error)
	// Notifying returns the options of a notifier that depend on the site.
	Notifying(ctx context.Context) notify.Options
}

// Transport brings files to the host that needs them. On one machine they are there already.
type Transport interface {
	// Send gives the workers what they need of this checkout to run new pipelines, and completes the definitions.
	Send(ctx context.Context, definitions []beads.Definition, warn func(string)) error
	// SendRules has the next attempts read this checkout's prompt files as they now are.
	SendRules(ctx context.Context) error
	// Collect brings this checkout the branches of its finished pipelines, and ticks their tasks.
	Collect(ctx context.Context) error
	// FetchLog brings this host's copy of a job's log up to date.
	FetchLog(ctx context.Context, log depot.Log) error
	// FetchHandoff sees to it that an Ask's page is in the state folder.
	FetchHandoff(ctx context.Context, ask string) error
	// Tree returns the worktree that has b's work, or the pipeline's own if b is nil.
	Tree(ctx context.Context, p *fold.Pipeline, b *fold.Bead) (*workspace.Tree, error)
	// Repo returns the repository of the checkout that p was started from, which must be on this host.
	Repo(ctx context.Context, p *fold.Pipeline) (*workspace.Repo, error)
	// Arrived reports whether that repository has been given p's branch as the journal knows it.
	Arrived(p *fold.Pipeline) bool
	// FetchWork brings that repository all of p's work, and returns its commit, or "" if its worktree is there to look at.
	FetchWork(ctx context.Context, p *fold.Pipeline) (commit string, _ error)
	// SendBranch gives the workers an ended pipeline's branch, which the user has moved to tip, and returns what they start from.
	SendBranch(ctx context.Context, p *fold.Pipeline, tip string) ([]beads.Checkpoint, error)
	// Checkout returns the project that p was started from, and whether it is on this host.
	Checkout(p *fold.Pipeline) (root project.Project, here bool)
}

// MayChange keeps an agent from approving itself. It is a guard, not a sandbox.
func (h Host) MayChange() error {
	if h.Runner.Inside(os.Environ()) {
		return errors.New("refused: a step cannot change the factory that runs it")
	}
	return nil
}

// CreateStore makes the state folder, where git clean will spare it.
func (h Host) CreateStore(ctx context.Context) error {
	if err := h.Store.Create(); err != nil {
		return err
	}
	if err := h.Project.Shield(ctx, string(h.Store)); err != nil {
		h.Logger.Warn().Err(err).Msg("git clean could delete the state folder")
	}
	return nil
}

// Pause is the wait between two looks at something that sends no word.
func Pause(ctx context.Context) error {
	select {
	case <-time.After(100 * time.Millisecond):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
