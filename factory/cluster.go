package factory

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site/bus"
	"github.com/ralphfactory/ralph-factory/internal/site/cluster"
	"github.com/ralphfactory/ralph-factory/internal/site/depot"
	"github.com/ralphfactory/ralph-factory/internal/worker"
)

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

// remote returns nil unless the factory is on a cluster.
func (f *Factory) remote() *worker.Remote { return f.runner.Remote }

// OnCluster reports whether the factory was opened with [Options.Cluster].
func (f *Factory) OnCluster() bool { return f.remote() != nil }

// exists reports whether there is a journal to read. Reading must not make one.
func (f *Factory) exists() bool { return f.OnCluster() || f.store.Exists() }

// joinCluster is Open's last step on a cluster. It connects to nothing yet.
func (f *Factory) joinCluster(c Cluster) error {
	name := cmp.Or(c.Name, protocol.DefaultFactory)
	if err := cluster.CheckName(name); err != nil {
		return invalid{err}
	}
	f.subjects = protocol.Subjects(name)
	f.link = bus.New(bus.Options{Dial: cluster.Dialer(c.URLs, c.Options), Logger: f.opts.Logger, Final: func(err error) bool {
		return errors.Is(err, journal.ErrDamaged) || errors.Is(err, journal.ErrNewer) || cluster.Full(err)
	}})
	host, _ := os.Hostname() // Without one, the path alone tells checkouts apart.
	f.runner.Env = cluster.Private(f.runner.Env)
	f.runner.Remote = &worker.Remote{
		Depot:   depot.Depot{Files: &cluster.Files{Factory: name, Do: f.fileWork}, Store: f.store, Env: f.runner.Env},
		Factory: name,
		Folder:  string(f.project),
		Home:    fmt.Sprintf("%.8x", sha256.Sum256([]byte(host+"\x00"+string(f.project)))),
	}
	return nil
}

// fileWork outwaits an outage in a worker, whose results are not to be lost over one.
func (f *Factory) fileWork(ctx context.Context, work func(context.Context, *nats.Conn) error) error {
	if f.works.Load() {
		return f.persist(ctx, work)
	}
	return f.link.Do(ctx, work)
}

// replyTime is how long a Router on a cluster gets before it is asked again: it may be frozen.
const replyTime = 4 * time.Second

// call is one try at a request.
func (f *Factory) call(ctx context.Context, conn *nats.Conn, request protocol.Request, value any) error {
	if !f.OnCluster() {
		return f.subjects.Ask(ctx, conn, request, value)
	}
	bounded, cancel := context.WithTimeout(ctx, replyTime)
	defer cancel()
	err := f.subjects.Ask(bounded, conn, request, value)
	if request.View == nil || !errors.Is(err, nats.ErrNoResponders) {
		return err
	}
	// Reading needs no Router.
	state, err := journal.Replay(ctx, conn, f.subjects)
	if err != nil {
		return err
	}
	answer, err := f.view(state, func(*fold.Pipeline, *fold.Bead) string { return "no Router is running; start one with factory serve" }, *request.View)
	if err != nil {
		return err
	}
	data, err := json.Marshal(answer)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// offer returns what this process's worker can do on a cluster.
func (f *Factory) offer() protocol.Offer {
	if !f.OnCluster() {
		return protocol.Offer{}
	}
	host, _ := os.Hostname()
	installed := f.installedCLIs()
	return protocol.Offer{
		Host: host, Labels: f.opts.Cluster.Labels, Home: f.remote().Home, HomeOnly: !f.works.Load(),
		Lacks: slices.DeleteFunc(slices.Clone(preferredCLIs), func(use string) bool { return slices.Contains(installed, use) }),
	}
}

// Work makes attempts for a cluster until ctx ends. It then takes no more, and
// returns when those under way have ended, or [Factory.Close] has interrupted them.
func (f *Factory) Work(ctx context.Context) error {
	if !f.OnCluster() {
		return invalidf("a worker needs a cluster: give --nats URL, or set RALPH_NATS_URL")
	}
	f.works.Store(true)
	d, err := f.drive(ctx)
	if err != nil {
		return err
	}
	select {
	case <-d.life.Done():
		return context.Cause(d.life)
	case <-ctx.Done():
	}
	d.worker.Drain()
	if err := d.worker.Settle(d.life); !errors.Is(err, errClosed) {
		return err
	}
	return nil
}

// stand is a candidate for Router, and that whenever it holds the lease, until ctx ends.
func (f *Factory) stand(ctx context.Context) error {
	candidate := &cluster.Candidate{Factory: string(f.subjects), ID: uuid.NewString()}
	return f.persist(ctx, func(ctx context.Context, conn *nats.Conn) error {
		err := candidate.Lead(ctx, conn, func(ctx context.Context, held func() bool) error {
			run, err := f.newRouter(ctx, conn, held)
			if err != nil {
				return err
			}
			f.opts.Logger.Info().Msg("this process is now the Router")
			return run(ctx)
		})
		f.opts.Logger.Info().AnErr("cause", err).Msg("standing by")
		return err
	})
}

// stayConnected keeps one connection to a cluster for several calls. On one
// machine it does nothing, since there a connection may hold the store's lock.
func (f *Factory) stayConnected(ctx context.Context) (release func()) {
	if f.OnCluster() {
		if release, err := f.link.Acquire(ctx); err == nil {
			return release
		}
	}
	return func() {}
}
