package factory

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/site/bus"
)

// ErrDamaged is matched by the error for a journal that has lost committed events. See [Factory.Repair].
var ErrDamaged = journal.ErrDamaged

// Repaired is what [Factory.Repair] has done. It is zero if the journal was whole.
type Repaired struct {
	// Copy is the folder that holds the journal as it was found.
	Copy string
	// Lost are the runs of events that cannot be read, by their old numbers.
	Lost []Span
	// Kept counts the events of the new journal, and Dropped those that could
	// be read but may depend on lost ones.
	Kept, Dropped int
	// SetBack are the pipelines that were unfinished where events are lost, as
	// they stand now. What they did from there on is forgotten.
	SetBack []Pipeline
	// Forgotten are the ids of pipelines that are no longer in the journal, as
	// far as their logs or later events show.
	Forgotten []string
}

// Span is the events from First to Last, inclusive.
type Span struct{ First, Last uint64 }

// Repair reads the whole journal and, if it is damaged, keeps a copy and
// replaces it with one of what is left. No other process may be using the state folder.
func (f *Factory) Repair(ctx context.Context) (_ Repaired, err error) {
	if f.OnCluster() {
		return Repaired{}, invalidf("a cluster's servers mend each other's copies; if all are damaged, import an export under a new --factory name")
	}
	if err := f.mayChange(); err != nil || !f.store.Exists() {
		return Repaired{}, err
	}
	release, err := bus.Seize(ctx, f.store)
	if err != nil {
		return Repaired{}, err
	}
	defer func() { err = errors.Join(err, release()) }()

	remains, err := f.journalFiles().Salvage(journal.Mark(f.store.Mark()))
	if err != nil {
		return Repaired{}, err
	}
	// The copy comes before a server does, which may change what it finds.
	kept, err := f.store.CopyJournal(time.Now())
	if err != nil {
		return Repaired{}, err
	}
	if remains.Whole() && f.serves(ctx, remains.State.Seq) {
		return Repaired{}, os.RemoveAll(string(kept))
	}
	if err := f.replaceJournal(ctx, remains.Events); err != nil {
		return Repaired{}, err
	}
	return f.account(remains, string(kept)), nil
}

// serves reports whether a server finds so many events. It skips a stream whose description is damaged.
func (f *Factory) serves(ctx context.Context, events uint64) (found bool) {
	err := bus.Visit(ctx, f.store, f.opts.Logger, func(conn *nats.Conn) error {
		state, err := journal.Replay(ctx, conn, f.subjects)
		found = state.Seq == events
		return err
	})
	return found && (err == nil || events == 0)
}

// account says how the remains differ from what was there.
func (f *Factory) account(remains *journal.Remains, kept string) Repaired {
	done, state := Repaired{Copy: kept, Kept: len(remains.Events)}, &remains.State
	for _, gap := range remains.Gaps {
		done.Lost = append(done.Lost, Span{gap[0], gap[1]})
	}
	for _, count := range remains.Dropped {
		done.Dropped += count
	}
	for _, p := range state.Pipelines {
		if remains.SetBack[p.ID] {
			done.SetBack = append(done.SetBack, viewPipeline(p, state.StateOf(p)))
		}
	}
	known := slices.AppendSeq(f.store.Logged(), maps.Keys(remains.Dropped))
	slices.Sort(known)
	done.Forgotten = slices.DeleteFunc(slices.Compact(known), func(id string) bool { return state.Pipeline(id) != nil })
	return done
}
