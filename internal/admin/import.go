package admin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/operator"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/site/bus"
	"github.com/ralphfactory/ralph-factory/internal/site/cluster"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// Imported is what [Admin.Import] has stored. Its fields are those of the Go API's Imported.
type Imported struct {
	Events, Pipelines   int
	Unfinished, Aborted []string
}

// Import stores what [Admin.Export] wrote, all or nothing, in a factory that
// has no history yet. Pipelines of the exporting project become this project's.
// Logs, branches and worktrees are not part of it.
func (a Admin) Import(ctx context.Context, r io.Reader, abortStranded bool) (Imported, error) {
	if err := a.site.MayChange(); err != nil {
		return Imported{}, err
	}
	archive, err := journal.ReadArchive(r)
	if err != nil {
		return Imported{}, protocol.Invalidf("the export cannot be imported: %v", err)
	}
	events, state := archive.Events, &fold.State{}
	for _, e := range events {
		if e.Definition != nil && e.Definition.Root == archive.Root {
			e.Definition.Root = a.upkeep.root()
		}
		if err := state.Apply(e); err != nil {
			return Imported{}, protocol.Invalidf("the export cannot be imported: %v", err)
		}
	}

	done := Imported{Events: len(events), Pipelines: len(state.Pipelines)}
	var stranded strings.Builder
	for _, p := range state.Pipelines {
		if p.Outcome != "" {
			continue
		}
		why := a.upkeep.strands(ctx, p, done.Aborted)
		if why == "" {
			done.Unfinished = append(done.Unfinished, p.ID)
			continue
		}
		done.Aborted = append(done.Aborted, p.ID)
		fmt.Fprintf(&stranded, "  %s (%s): %s\n", p.Label(), p.ID, why)
		events = append(events, beads.Event{
			Seq: uint64(len(events)) + 1, Time: time.Now().UTC(), Type: beads.PipelineAborted, Pipeline: p.ID, By: operator.Name(), Text: "imported unfinished: " + why,
		})
	}
	if len(done.Aborted) > 0 && !abortStranded {
		return Imported{}, protocol.Invalidf("these pipelines are unfinished, and cannot go on here:\n%sFinish them and export again, or import them as aborted with --abort-stranded", &stranded)
	}
	if err := a.upkeep.storeHistory(ctx, events); err != nil {
		return Imported{}, err
	}
	return done, nil
}

func (s stateFolder) strands(ctx context.Context, p *fold.Pipeline, stranded []string) (why string) {
	switch {
	case p.Home != "":
		return "its files are on the cluster that it ran on"
	case p.Root != s.root():
		return "it belongs to another project"
	case slices.ContainsFunc(p.After, func(id string) bool { return slices.Contains(stranded, id) }):
		return "it comes after another of these"
	case p.Git == nil:
		return ""
	}
	repo, err := workspace.Open(ctx, string(s.Project), s.Env)
	if err != nil {
		return "the commit that it started from is not here"
	}
	switch has, err := repo.Has(ctx, p.Git.Base); {
	case err != nil:
		return "git cannot tell whether the commit that it started from is here: " + err.Error()
	case !has:
		return "the commit that it started from is not here"
	}
	if p.Jobs > 0 && len(repo.Trees(p.ID)) == 0 {
		return "its worktree is not here"
	}
	return ""
}

func notEmpty(state *fold.State) error {
	return protocol.Invalidf("this factory has a history of %d events already; import into an empty one, such as a new --state folder or --factory name", state.Seq)
}

func (s stateFolder) storeHistory(ctx context.Context, events []beads.Event) (err error) {
	if err := s.CreateStore(ctx); err != nil {
		return err
	}
	release, err := bus.Seize(ctx, s.Store)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	var state fold.State
	if err := s.withJournal(ctx, s.Store, &state, func(*journal.Writer) error { return nil }); err != nil {
		return err
	}
	if state.Seq > 0 {
		return notEmpty(&state)
	}
	return s.replaceJournal(ctx, events)
}

// withJournal folds the journal of a store that the caller has to itself into state, and calls work with its writer.
func (s stateFolder) withJournal(ctx context.Context, dir store.Dir, state *fold.State, work func(*journal.Writer) error) error {
	return bus.Visit(ctx, dir, s.Logger, func(conn *nats.Conn) error {
		w, err := journal.Open(ctx, conn, s.Client.Subjects, journal.Mark(dir.Mark()), state)
		if err != nil {
			return err
		}
		return errors.Join(work(w), w.Close())
	})
}

// eventsPerCommit keeps the records of a rewritten journal of a usual size.
const eventsPerCommit = 500

// replaceJournal needs the store's lock.
func (s stateFolder) replaceJournal(ctx context.Context, events []beads.Event) error {
	return s.Store.ReplaceJournal(func(draft store.Dir) error {
		return s.withJournal(ctx, draft, &fold.State{}, func(w *journal.Writer) error {
			for commit := range slices.Chunk(events, eventsPerCommit) {
				if err := w.Commit(ctx, commit); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func (remote) strands(context.Context, *fold.Pipeline, []string) string {
	return "the cluster has none of its files"
}

// storeHistory makes one commit, since nothing else is atomic there. A
// Router that is running is fenced out by it, and made to start afresh.
func (r remote) storeHistory(ctx context.Context, events []beads.Event) error {
	defer r.Client.StayConnected(ctx)()
	total, tried := uint64(len(events)), false
	err := r.Client.Link.Do(ctx, func(ctx context.Context, conn *nats.Conn) error {
		var state fold.State
		w, err := journal.Open(ctx, conn, r.Client.Subjects, "", &state)
		switch {
		case err != nil:
			return err
		case state.Seq == 0:
			tried = true
			if err := w.Commit(ctx, events); err != nil {
				return err
			}
		case !tried || total == 0 || state.Pipeline(events[0].Pipeline) == nil: // Otherwise only the acknowledgement was lost.
			return notEmpty(&state)
		}
		return cluster.Depose(ctx, conn, string(r.Client.Subjects))
	})
	for seen := uint64(0); err == nil && seen < total; {
		err = site.Pause(ctx)
		if err == nil {
			seen, err = r.Client.LastSeq(ctx)
		}
	}
	return err
}
