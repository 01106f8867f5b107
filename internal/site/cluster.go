package site

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/engine/routing"
	"github.com/ralphfactory/ralph-factory/internal/operator/notify"
	"github.com/ralphfactory/ralph-factory/internal/site/bus"
	"github.com/ralphfactory/ralph-factory/internal/site/cluster"
	"github.com/ralphfactory/ralph-factory/internal/site/depot"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker"
	"github.com/ralphfactory/ralph-factory/router"
)

// ClusterOptions name a factory on an external NATS cluster.
type ClusterOptions struct {
	// URLs are separated by commas, and Options add credentials and TLS.
	URLs    string
	Options []nats.Option
	// Name tells factories on one cluster apart. It may be "" for the default.
	Name string
	// Labels are those that this process's worker offers.
	Labels []string
	// MissingCLIs returns the agent CLIs that this host lacks.
	MissingCLIs func() []string
}

// Cluster returns the site of a factory on a cluster, and has the host's
// runner work for it. It connects to nothing yet.
func Cluster(host Host, opts ClusterOptions) (*Site, error) {
	name := cmp.Or(opts.Name, protocol.DefaultFactory)
	if err := cluster.CheckName(name); err != nil {
		return nil, protocol.Invalid(err)
	}
	c := &Client{Subjects: protocol.Subjects(name), Cache: &journal.Cache{}, logger: host.Logger}
	c.server, c.replica = remoteServer{c}, replica.New(c.Subjects, c.Cache)
	c.Link = bus.New(bus.Options{Dial: cluster.Dialer(opts.URLs, opts.Options), Logger: host.Logger, Final: func(err error) bool {
		return errors.Is(err, journal.ErrDamaged) || errors.Is(err, journal.ErrNewer) || cluster.Full(err)
	}})

	hostname, _ := os.Hostname() // Without one, the path alone tells checkouts apart.
	home := fmt.Sprintf("%.8x", sha256.Sum256([]byte(hostname+"\x00"+string(host.Project))))
	workers := &pool{
		client: c, logger: host.Logger, missingCLIs: opts.MissingCLIs,
		offer: protocol.Offer{Host: hostname, Labels: opts.Labels, Home: home},
	}
	host.Runner.Env = cluster.Private(host.Runner.Env)
	files := depot.Depot{Files: &cluster.Files{Factory: name, Do: workers.fileWork}, Store: host.Store, Env: host.Runner.Env}
	host.Runner.Remote = &worker.Remote{Depot: files, Factory: name, Folder: string(host.Project), Home: home}
	command := fmt.Sprintf("factory --nats %s --factory %s", text.ShellWord(cluster.Public(opts.URLs)), name)
	return &Site{Host: host, Client: c, Workers: workers, Transport: &clusterFiles{host, c, files, home, command}}, nil
}

// remoteServer outlives its Routers, and may have none.
type remoteServer struct{ client *Client }

func (remoteServer) exists() bool { return true }

// replyTime is how long a Router on a cluster gets before it is asked again: it may be frozen.
const replyTime = 4 * time.Second

func (s remoteServer) call(ctx context.Context, conn *nats.Conn, request protocol.Request, value any) error {
	ctx, cancel := context.WithTimeout(ctx, replyTime)
	defer cancel()
	return s.client.Subjects.Ask(ctx, conn, request, value)
}

func (remoteServer) unmet(synced *protocol.Synced) func(*fold.Pipeline, *fold.Bead) string {
	return func(p *fold.Pipeline, b *fold.Bead) string {
		if synced == nil {
			return "no Router is running; start one with factory serve"
		}
		return protocol.Unmet(p, b, synced.Offers)
	}
}

func (remoteServer) routerless(err error) bool { return errors.Is(err, nats.ErrNoResponders) }

func (s remoteServer) stayConnected(ctx context.Context) (release func()) {
	release, err := s.client.Link.Acquire(ctx)
	if err != nil {
		return func() {} // The context has ended, and the next call will say so.
	}
	return release
}

func (s remoteServer) grown(ctx context.Context, cursor journal.Cursor, _ uint64) bool {
	end, err := s.client.End(ctx)
	return err != nil || cursor.Behind(end)
}

// pool is a cluster's workers. Pipelines belong to no process there: the Router chooses a worker for each.
type pool struct {
	client      *Client
	logger      zerolog.Logger
	offer       protocol.Offer
	missingCLIs func() []string
	// enlisted is set once this process makes attempts for the cluster.
	enlisted atomic.Bool
}

// fileWork outwaits an outage in a worker, whose results are not to be lost over one.
func (p *pool) fileWork(ctx context.Context, work func(context.Context, *nats.Conn) error) error {
	if p.enlisted.Load() {
		return p.client.Persist(ctx, work)
	}
	return p.client.Link.Do(ctx, work)
}

func (*pool) Owner(string) string { return protocol.Pool }

func (p *pool) Offer(enlisted bool) protocol.Offer {
	p.enlisted.Store(enlisted)
	offer := p.offer
	offer.HomeOnly, offer.Lacks = !enlisted, p.missingCLIs()
	return offer
}

func (*pool) Release(worker string, pipelines func() []string) protocol.Release {
	return protocol.Release{Worker: worker, Pipelines: pipelines()}
}

// Checker has a landing checked here, since it is this checkout that the operator has merged in.
func (*pool) Checker(p *fold.Pipeline, b *fold.Bead) string {
	if b.Lands() || p.Driver == protocol.Pool {
		return ""
	}
	return p.Driver
}

func (p *pool) Gone(ctx context.Context, pipeline *fold.Pipeline) bool {
	moved, err := Read(ctx, p.client, func(v View) (bool, error) {
		now := v.Pipeline(pipeline.ID)
		return now != nil && now.Driver != pipeline.Driver, nil
	})
	return err == nil && moved
}

// Serve stands for Router, and is the Router whenever it holds the lease.
func (p *pool) Serve(ctx context.Context, _ func(context.Context) error) error {
	candidate := &cluster.Candidate{Factory: string(p.client.Subjects), ID: uuid.NewString()}
	return p.client.Persist(ctx, func(ctx context.Context, conn *nats.Conn) error {
		err := candidate.Lead(ctx, conn, func(ctx context.Context, leads func() bool) error {
			r, err := router.New(ctx, routing.Options{Conn: conn, Factory: candidate.Factory, Leads: leads, Cache: p.client.Cache, Logger: p.logger})
			if err != nil {
				return err
			}
			p.logger.Info().Msg("this process is now the Router")
			return r.Run(ctx)
		})
		p.logger.Info().AnErr("cause", err).Msg("standing by")
		return err
	})
}

// Announce does nothing, since no host sees another's processes.
func (*pool) Announce(string) (leave func() error, err error) {
	return func() error { return nil }, nil
}

// Notifying looks less often, since many hosts look, and names no handoff page, since those are written on demand.
func (*pool) Notifying(context.Context) notify.Options {
	origin := notify.Origin{Command: "factory", Handoff: func(string) string { return "" }}
	return notify.Options{Poll: 2 * time.Second, Alive: func(string) bool { return true }, Origin: origin}
}
