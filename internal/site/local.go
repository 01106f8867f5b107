package site

import (
	"context"
	"os"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/engine/replica"
	"github.com/ralphfactory/ralph-factory/internal/engine/routing"
	"github.com/ralphfactory/ralph-factory/internal/operator/handoff"
	"github.com/ralphfactory/ralph-factory/internal/operator/notify"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/site/bus"
	"github.com/ralphfactory/ralph-factory/internal/site/depot"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/evidence"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/router"
)

// Local returns the site of a factory that lives in the host's state folder.
// Whichever process holds that folder's lock runs the server and the Router.
func Local(host Host) *Site {
	c := &Client{
		Subjects: protocol.DefaultFactory,
		Cache:    &journal.Cache{File: host.Store.JournalCache(), Logger: host.Logger},
		server:   embeddedServer{host.Store},
		logger:   host.Logger,
	}
	c.replica = replica.New(c.Subjects, c.Cache)
	c.Link = bus.New(bus.Options{
		Dir: host.Store, Prepare: JournalFiles(host.Store).Prepare, Logger: host.Logger,
		Service: func(ctx context.Context, conn *nats.Conn) (func(context.Context) error, error) {
			r, err := router.New(ctx, routing.Options{
				Conn: conn, Factory: string(c.Subjects), MarkFile: host.Store.Mark(), Cache: c.Cache,
				Alive: host.Store.Alive, Handoff: host.writeHandoff, Logger: host.Logger,
			})
			if err != nil {
				return nil, err
			}
			return r.Run, nil
		},
	})
	return &Site{Host: host, Client: c, Workers: localWorkers{host}, Transport: localFiles{host}}
}

// JournalFiles returns the journal in a state folder, as the embedded server keeps it.
func JournalFiles(dir store.Dir) journal.Files {
	return journal.Files{Streams: dir.Streams(), Factory: protocol.DefaultFactory}
}

// writeHandoff writes an Ask's page unless it is there.
func (h Host) writeHandoff(state *fold.State, p *fold.Pipeline, ask *fold.Ask) error {
	path := h.Store.Handoff(ask.ID)
	// An older page belongs to an Ask that a damaged journal has lost.
	if info, err := os.Stat(path); err == nil && info.Size() > 0 && info.ModTime().After(ask.Opened.Add(-evidence.ClockLag)) {
		return nil
	}
	command := h.command(context.Background(), project.Project(h.Store.DecodeRoot(p.Root)))
	return store.WriteFile(path, h.handoffPage(state, p, ask, command))
}

func (h Host) handoffPage(state *fold.State, p *fold.Pipeline, ask *fold.Ask, command string) []byte {
	var tree string
	if p.Git != nil && p.Home == "" {
		if repo, err := h.repoOf(context.Background(), p); err == nil { // Otherwise the page's commands lead there.
			tree = repo.Tree(p.Tree(p.Bead(ask.Step)).Name(p.ID), "").Root()
		}
	}
	return handoff.Page(p, ask, state.History().Precedent(ask.Fingerprint, ask.Opened), h.Store, command, tree)
}

// repoOf returns the repository that has a local pipeline's worktrees. If the folder that it was
// started in is gone, that is this project's, provided that it has the pipeline's first commit.
func (h Host) repoOf(ctx context.Context, p *fold.Pipeline) (*workspace.Repo, error) {
	repo, err := workspace.Open(ctx, h.Store.FindRoot(p.Root, p.Git.Prefix), h.Env)
	if err != nil {
		own, ownErr := workspace.Open(ctx, string(h.Project), h.Env)
		if ownErr != nil {
			return nil, err
		}
		if has, _ := own.Has(ctx, p.Git.Base); !has || own.Prefix != p.Git.Prefix {
			return nil, err
		}
		repo = own
	}
	repo.PlaceTrees(p.Workflow.Git.Worktrees)
	return repo, nil
}

// command returns how a local factory is called from a project's root.
func (h Host) command(ctx context.Context, root project.Project) string {
	if usual, _ := store.Locate(root.StateDir(ctx)); usual != h.Store {
		return "factory --state " + text.ShellWord(string(h.Store))
	}
	return "factory"
}

// embeddedServer always has a Router beside it.
type embeddedServer struct{ store store.Dir }

func (s embeddedServer) exists() bool { return s.store.Exists() }

func (embeddedServer) call(ctx context.Context, conn *nats.Conn, request protocol.Request, value any) error {
	return protocol.Subjects(protocol.DefaultFactory).Ask(ctx, conn, request, value)
}

func (embeddedServer) unmet(*protocol.Synced) func(*fold.Pipeline, *fold.Bead) string { return nil }

func (embeddedServer) routerless(error) bool { return false }

func (embeddedServer) stayConnected(context.Context) (release func()) { return func() {} }

// grown reads the mark, and so leaves the store's lock alone.
func (s embeddedServer) grown(_ context.Context, _ journal.Cursor, seq uint64) bool {
	return journal.Mark(s.store.Mark()).Read() > seq
}

// localWorkers each keep the pipelines that their own process has submitted or resumed.
type localWorkers struct{ host Host }

func (localWorkers) Owner(worker string) string { return worker }

func (localWorkers) Offer(bool) protocol.Offer { return protocol.Offer{} }

func (localWorkers) Release(worker string, _ func() []string) protocol.Release {
	return protocol.Release{Worker: worker}
}

func (localWorkers) Checker(p *fold.Pipeline, _ *fold.Bead) string { return p.Driver }

func (w localWorkers) Gone(_ context.Context, p *fold.Pipeline) bool {
	return !w.host.Store.Alive(p.Driver)
}

func (localWorkers) Serve(ctx context.Context, takeUp func(context.Context) error) error {
	return takeUp(ctx)
}

func (w localWorkers) Announce(id string) (leave func() error, err error) {
	return w.host.Store.Enter(id)
}

func (w localWorkers) Notifying(ctx context.Context) notify.Options {
	origin := notify.Origin{Command: w.host.command(ctx, w.host.Project), Handoff: w.host.Store.Handoff}
	return notify.Options{Poll: 250 * time.Millisecond, Alive: w.host.Store.Alive, Origin: origin}
}

// localFiles has nothing to carry.
type localFiles struct{ host Host }

func (localFiles) Send(context.Context, []beads.Definition, func(string)) error { return nil }
func (localFiles) SendRules(context.Context) error                              { return nil }
func (localFiles) Collect(context.Context) error                                { return nil }
func (localFiles) FetchLog(context.Context, depot.Log) error                    { return nil }
func (localFiles) FetchHandoff(context.Context, string) error                   { return nil }

func (f localFiles) Checkout(p *fold.Pipeline) (root project.Project, here bool) {
	return project.Project(f.host.Store.DecodeRoot(p.Root)), true
}

func (f localFiles) Tree(ctx context.Context, p *fold.Pipeline, b *fold.Bead) (*workspace.Tree, error) {
	repo, err := f.host.repoOf(ctx, p)
	if err != nil {
		return nil, err
	}
	if b != nil && b.First != 0 && p.Tree(b) != beads.MainTree {
		if own := repo.Tree(p.Tree(b).Name(p.ID), ""); own.Exists() {
			return own, nil
		}
	}
	return repo.Tree(p.ID, p.Branch()), nil
}

func (f localFiles) Repo(ctx context.Context, p *fold.Pipeline) (*workspace.Repo, error) {
	return f.host.repoOf(ctx, p)
}

func (localFiles) Arrived(*fold.Pipeline) bool { return true }

func (localFiles) FetchWork(context.Context, *fold.Pipeline) (string, error) { return "", nil }

func (localFiles) SendBranch(context.Context, *fold.Pipeline, string) ([]beads.Checkpoint, error) {
	return nil, nil
}
