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
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/site/bus"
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

var errClosed = errors.New("the factory is closed")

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

// Factory is an open project. It is safe for concurrent use.
type Factory struct {
	opts     Options
	project  project.Project
	store    store.Dir
	subjects protocol.Subjects
	link     *bus.Link
	runner   *worker.Runner
	// hurry has stopped processes killed without grace.
	hurry func()
	// works is set in a process that makes attempts for a cluster.
	works atomic.Bool

	mu     sync.Mutex
	driver *driver // nil until there is something to drive
	closed bool
}

// Open finds the project and its state folder. Nothing is written until a
// workflow is submitted.
func Open(ctx context.Context, opts Options) (*Factory, error) {
	if opts.Slots < NoSlots {
		return nil, invalidf("slots must be at least 1, not %d", opts.Slots)
	}
	if opts.Env == nil {
		opts.Env = os.Environ()
	}
	root, err := project.Find(opts.Dir)
	if err != nil {
		return nil, invalid{err}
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
		return nil, invalid{err}
	} else if err != nil {
		return nil, err
	}

	hurry := make(chan struct{})
	f := &Factory{
		opts:     opts,
		project:  root,
		store:    dir,
		subjects: protocol.DefaultFactory,
		runner:   &worker.Runner{Store: dir, Env: opts.Env, Adapter: opts.adapter, BuiltIn: builtIn, Executable: opts.Executable, Hurry: hurry, Logger: opts.Logger},
		hurry:    sync.OnceFunc(func() { close(hurry) }),
	}
	if opts.Cluster != nil {
		return f, f.joinCluster(*opts.Cluster)
	}
	f.link = bus.New(bus.Options{Dir: dir, Service: f.startRouter, Prepare: f.journalFiles().Prepare, Logger: opts.Logger})
	return f, nil
}

// StateDir returns the absolute path of the state folder.
func (f *Factory) StateDir() string { return string(f.store) }

// Close interrupts the attempts that this Factory is making, waits for their
// processes to end, and leaves its unfinished pipelines to be resumed. The
// processes get a few seconds to end by themselves, and the notifications that
// are owed a few to be delivered, unless ctx ends first.
func (f *Factory) Close(ctx context.Context) error {
	f.mu.Lock()
	d := f.driver
	f.driver, f.closed = nil, true
	f.mu.Unlock()
	if d == nil {
		return nil
	}
	defer context.AfterFunc(ctx, f.hurry)()
	return d.stop(ctx)
}

// Suspend calls pause with the store let go of. A process that is about to be
// stopped, as by Ctrl-Z, uses it so as not to hold up the project's others.
func (f *Factory) Suspend(pause func()) { f.link.StepAside(pause) }

// ask sends a request to the Router, wherever that runs, until it is answered.
func (f *Factory) ask(ctx context.Context, request protocol.Request, value any) error {
	return f.link.Do(ctx, func(ctx context.Context, conn *nats.Conn) error {
		return f.call(ctx, conn, request, value)
	})
}

// mayChange keeps an agent from approving itself. It is a guard, not a sandbox.
func (f *Factory) mayChange() error {
	if f.runner.Inside(os.Environ()) {
		return errors.New("refused: a step cannot change the factory that runs it")
	}
	return nil
}

// operator names the user of this process, for the journal.
func operator() string {
	name := cmp.Or(os.Getenv("USER"), fmt.Sprint("uid ", os.Getuid()))
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	if host, err := os.Hostname(); err == nil {
		return name + "@" + host
	}
	return name
}

// invalid makes an error match ErrInvalid, and leaves its message alone.
type invalid struct{ error }

func (e invalid) Unwrap() []error { return []error{e.error, ErrInvalid} }

func invalidf(format string, args ...any) error {
	return protocol.Refuse(ErrInvalid, format, args...)
}
