// Package factory runs workflows as durable pipelines. It is the Go API behind
// the factory command.
//
// [Open] a project, [Factory.Submit] workflows, [Factory.Follow] them,
// [Factory.Answer] what they ask, and [Factory.Close]. Any number of processes
// may have one project open at once. Each drives the pipelines that it
// submitted or resumed, in its own environment.
package factory

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/internal/admin"
	"github.com/ralphfactory/ralph-factory/internal/driver"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/forge/github"
	"github.com/ralphfactory/ralph-factory/internal/operator/forgesync"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/project/builtin"
	"github.com/ralphfactory/ralph-factory/internal/project/loader"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/worker"
)

// Errors to be tested with [errors.Is].
var (
	// ErrInvalid is bad input: an invalid file, or a name, value or action
	// that does not fit. Nothing was started or stored.
	ErrInvalid = protocol.ErrInvalid
	// ErrAnswered is a second answer to an Ask. It changed nothing.
	ErrAnswered = protocol.ErrAnswered
)

// NoSlots is a value for [Options.Slots].
const NoSlots = -1

// Options configure [Open]. The zero value opens the project of the current folder.
type Options struct {
	// Dir is where the search for the project's root starts, and what
	// relative paths are taken from.
	Dir string
	// StateDir holds the journal, logs and handoffs. The default is
	// $RALPH_STATE, else a folder of the project's own.
	StateDir string
	// Slots is how many attempts run at once. The default is the configuration's, else 8.
	// With [NoSlots], [Factory.Serve] makes none itself.
	Slots int
	// Cluster, if set, is where the factory is. The state folder then holds only this host's copies.
	Cluster *Cluster
	// Env is the environment that steps start from. If nil, it is this process's.
	Env []string
	// Executable is the path of the factory command, which serves agents their
	// completion tools. Without it they have only the result file.
	Executable string
	// OpenModel makes the models of loop agents, which cannot run without it.
	// Set it to models.Open, which links the providers' SDKs.
	OpenModel func(loop.Endpoint) (loop.Model, error)
	// Logger takes the factory's own diagnostics. The zero value drops them.
	Logger zerolog.Logger
}

// Cluster names a factory on an external NATS JetStream cluster, in place of
// the project's own. Its pipelines are run by workers, wherever they are, and
// go on without the process that submitted them.
type Cluster struct {
	// URLs are separated by commas.
	URLs string
	// Options add credentials and TLS.
	Options []nats.Option
	// Name tells factories on one cluster apart. The default is "default".
	Name string
	// Labels are those that this process offers, if it works or serves.
	Labels []string
}

// Factory is an open project. It is safe for concurrent use.
type Factory struct {
	opts   Options
	site   *site.Site
	loader loader.Loader
	admin  admin.Admin
	driver *driver.Lazy
	sync   *forgesync.Syncer
	// hurry has stopped processes killed without grace.
	hurry func()
}

// Open finds the project and its state folder. Nothing is written until a
// workflow is submitted.
func Open(ctx context.Context, opts Options) (*Factory, error) {
	if opts.Slots < NoSlots {
		return nil, protocol.Invalidf("slots must be at least 1, not %d", opts.Slots)
	}
	if opts.Env == nil {
		opts.Env = os.Environ()
	}
	root, dir, err := locate(ctx, opts)
	if err != nil {
		return nil, err
	}
	hurry := make(chan struct{})
	runner := &worker.Runner{Store: dir, Env: opts.Env, BuiltIn: builtin.Files, Executable: opts.Executable, Hurry: hurry, Logger: opts.Logger}
	agents := loader.Agents{Project: root, Getenv: runner.Getenv, OpenModel: opts.OpenModel}
	runner.Adapter = agents.New
	host := site.Host{Project: root, Store: dir, Env: opts.Env, Runner: runner, Logger: opts.Logger}
	openForge := github.In(string(root), opts.Env)
	f := &Factory{
		opts:   opts,
		loader: loader.Loader{Project: root, Dir: opts.Dir, Store: dir, Env: opts.Env, Agents: agents, OnCluster: opts.Cluster != nil, Forge: openForge},
		hurry:  sync.OnceFunc(func() { close(hurry) }),
	}
	if c := opts.Cluster; c != nil {
		f.site, err = site.Cluster(host, site.ClusterOptions{URLs: c.URLs, Options: c.Options, Name: c.Name, Labels: c.Labels, MissingCLIs: agents.Missing})
		if err != nil {
			return nil, err
		}
		f.admin = admin.Cluster(f.site, f.loader)
	} else {
		f.site = site.Local(host)
		f.admin = admin.Local(f.site, f.loader)
	}
	f.driver = &driver.Lazy{Site: f.site, Slots: opts.Slots}
	f.sync = &forgesync.Syncer{Site: f.site, Open: openForge}
	return f, nil
}

// locate finds the project and its state folder.
func locate(ctx context.Context, opts Options) (project.Project, store.Dir, error) {
	root, err := project.Find(opts.Dir)
	if err != nil {
		return "", "", protocol.Invalid(err)
	}
	state := cmp.Or(opts.StateDir, os.Getenv("RALPH_STATE"))
	if state == "" {
		state = root.StateDir(ctx)
	} else if !filepath.IsAbs(state) {
		state = filepath.Join(opts.Dir, state)
	}
	dir, err := store.Locate(state)
	if err == nil {
		err = dir.Check()
	}
	if errors.Is(err, store.ErrForeign) {
		err = protocol.Invalid(err)
	}
	return root, dir, err
}

// StateDir returns the absolute path of the state folder.
func (f *Factory) StateDir() string { return string(f.site.Store) }

// OnCluster reports whether the factory was opened with [Options.Cluster].
func (f *Factory) OnCluster() bool { return f.opts.Cluster != nil }

// Close interrupts the attempts that this Factory is making, waits for their
// processes to end, and leaves its unfinished pipelines to be resumed. The
// processes get a few seconds to end by themselves, and the notifications that
// are owed a few to be delivered, unless ctx ends first.
func (f *Factory) Close(ctx context.Context) error {
	defer context.AfterFunc(ctx, f.hurry)()
	return f.driver.Close(ctx)
}

// Suspend calls pause with the store let go of. A process that is about to be
// stopped, as by Ctrl-Z, uses it so as not to hold up the project's others.
func (f *Factory) Suspend(pause func()) { f.site.Client.Link.StepAside(pause) }

// convert returns nil for no items.
func convert[From, To any](items []From, each func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, each(item))
	}
	return converted
}
