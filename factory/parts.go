package factory

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/acp"
	"github.com/ralphfactory/ralph-factory/agents/antigravity"
	"github.com/ralphfactory/ralph-factory/agents/claude"
	"github.com/ralphfactory/ralph-factory/agents/codex"
	"github.com/ralphfactory/ralph-factory/agents/command"
	"github.com/ralphfactory/ralph-factory/agents/gemini"
	"github.com/ralphfactory/ralph-factory/agents/loop/step"
	"github.com/ralphfactory/ralph-factory/agents/opencode"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/routing"
	"github.com/ralphfactory/ralph-factory/internal/operator/handoff"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/evidence"
	"github.com/ralphfactory/ralph-factory/router"
	"github.com/ralphfactory/ralph-factory/workflows"
)

const commandAdapter, loopAdapter = "command", "loop"

// adapter returns what drives an agent.
func (o Options) adapter(a workflows.Agent) (agents.Agent, error) {
	switch a.Use {
	case commandAdapter:
		return command.Agent{Script: a.Command}, nil
	case "acp":
		return acp.Agent{Bin: a.Bin, Args: a.Args, Script: a.Command, Model: a.Model}, nil
	case "claude":
		if a.Mode == "interactive" {
			return claude.Interactive{Bin: a.Bin, Model: a.Model, Args: a.Args}, nil
		}
		return claude.Agent{Bin: a.Bin, Model: a.Model, Args: a.Args}, nil
	case "codex":
		return codex.Agent{Bin: a.Bin, Model: a.Model, Args: a.Args}, nil
	case "opencode":
		return opencode.Agent{Bin: a.Bin, Model: a.Model, Args: a.Args}, nil
	case "gemini":
		return gemini.Agent{Bin: a.Bin, Model: a.Model, Args: a.Args}, nil
	case "antigravity":
		return antigravity.Agent{Bin: a.Bin, Model: a.Model, Args: a.Args}, nil
	case loopAdapter:
		return step.Agent{Model: a.Model, BaseURL: a.BaseURL, Servers: servers(a.MCPServers), Open: o.OpenModel}, nil
	default:
		return nil, fmt.Errorf("this version has no adapter %q", a.Use)
	}
}

func servers(listed []workflows.MCPServer) (all []agents.Server) {
	for _, s := range listed {
		words := []string{strings.TrimSpace(s.Command)}
		for _, arg := range s.Args {
			words = append(words, text.ShellWord(arg))
		}
		all = append(all, agents.Server{Name: s.Name, Program: "/bin/sh", Args: []string{"-ec", strings.Join(words, " ")}})
	}
	return all
}

// startRouter is called whenever this process becomes the store's host.
func (f *Factory) startRouter(ctx context.Context, conn *nats.Conn) (func(context.Context) error, error) {
	return f.newRouter(ctx, conn, nil)
}

// newRouter takes leads on a cluster, as [routing.Options] do.
func (f *Factory) newRouter(ctx context.Context, conn *nats.Conn, leads func() bool) (func(context.Context) error, error) {
	opts := routing.Options{
		Conn:      conn,
		Factory:   string(f.subjects),
		MarkFile:  f.store.Mark(),
		CacheFile: f.cache().File,
		Alive:     f.store.Alive,
		View:      f.view,
		Handoff:   f.writeHandoff,
		Logger:    f.opts.Logger,
	}
	if leads != nil { // There each reader writes its own handoff pages.
		opts.Leads, opts.MarkFile, opts.Handoff = leads, "", nil
	}
	r, err := router.New(ctx, opts)
	if err != nil {
		return nil, err
	}
	return r.Run, nil
}

// cache returns the journal's. A cluster has none.
func (f *Factory) cache() journal.Cache {
	if f.OnCluster() {
		return journal.Cache{}
	}
	return journal.Cache{File: f.store.JournalCache(), Logger: f.opts.Logger}
}

func (f *Factory) journalFiles() journal.Files {
	return journal.Files{Streams: f.store.Streams(), Factory: f.subjects}
}

// commandFrom returns how this factory is called from a project's root.
func (f *Factory) commandFrom(ctx context.Context, root project.Project) string {
	if usual, _ := store.Locate(root.StateDir(ctx)); usual != f.store && !f.OnCluster() {
		return "factory --state " + text.ShellWord(string(f.store))
	}
	return "factory"
}

// writeHandoff writes an Ask's page unless it is there.
func (f *Factory) writeHandoff(state *fold.State, p *fold.Pipeline, ask *fold.Ask) error {
	path := f.store.Handoff(ask.ID)
	// An older page is that of an Ask which a damaged journal has lost.
	if info, err := os.Stat(path); err == nil && info.Size() > 0 && info.ModTime().After(ask.Opened.Add(-evidence.ClockLag)) {
		return nil
	}
	cmd := f.commandFrom(context.Background(), project.Project(f.store.DecodeRoot(p.Root)))
	return store.WriteFile(path, pageRequest{ask.ID, f.store, cmd}.render(state, p))
}

// pageRequest is for an Ask's handoff page, as the host with that state folder is to read it.
type pageRequest struct {
	Ask     string
	Dir     store.Dir
	Command string
}

func (r pageRequest) render(state *fold.State, p *fold.Pipeline) []byte {
	ask := p.Ask(r.Ask)
	return handoff.Page(p, ask, state.History().Precedent(ask.Fingerprint, ask.Opened), r.Dir, r.Command)
}
