package admin

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/site/bus"
)

// Repaired is what [Admin.Repair] has done. It is zero if the journal was whole.
type Repaired struct {
	// Copy is the folder that holds the journal as it was found.
	Copy string
	// Remains are what the new journal was made of.
	Remains *journal.Remains
	// Forgotten are the ids of pipelines that only their logs or dropped events still tell of.
	Forgotten []string
}

// Repair reads the whole journal and, if it is damaged, keeps a copy and
// replaces it with one of what is left. No other process may be using the state folder.
func (a Admin) Repair(ctx context.Context) (Repaired, error) { return a.upkeep.repair(ctx) }

func (remote) repair(context.Context) (Repaired, error) {
	return Repaired{}, protocol.Invalidf("a cluster's servers mend each other's copies; if all are damaged, import an export under a new --factory name")
}

func (s stateFolder) repair(ctx context.Context) (_ Repaired, err error) {
	if err := s.MayChange(); err != nil || !s.Store.Exists() {
		return Repaired{}, err
	}
	release, err := bus.Seize(ctx, s.Store)
	if err != nil {
		return Repaired{}, err
	}
	defer func() { err = errors.Join(err, release()) }()

	remains, err := site.JournalFiles(s.Store).Salvage(journal.Mark(s.Store.Mark()))
	if err != nil {
		return Repaired{}, err
	}
	// The copy comes before a server does, which may change what it finds.
	kept, err := s.Store.CopyJournal(time.Now())
	if err != nil {
		return Repaired{}, err
	}
	if remains.Whole() && s.serves(ctx, remains.State.Seq) {
		return Repaired{}, os.RemoveAll(string(kept))
	}
	if err := s.replaceJournal(ctx, remains.Events); err != nil {
		return Repaired{}, err
	}
	known := slices.AppendSeq(s.Store.Logged(), maps.Keys(remains.Dropped))
	slices.Sort(known)
	forgotten := slices.DeleteFunc(slices.Compact(known), func(id string) bool { return remains.State.Pipeline(id) != nil })
	return Repaired{string(kept), remains, forgotten}, nil
}

// serves reports whether a server finds so many events. It skips a stream whose description is damaged.
func (s stateFolder) serves(ctx context.Context, events uint64) (found bool) {
	err := bus.Visit(ctx, s.Store, s.Logger, func(conn *nats.Conn) error {
		var state fold.State
		_, err := new(journal.Cache).Replay(ctx, conn, s.Client.Subjects, &state)
		found = state.Seq == events
		return err
	})
	return found && (err == nil || events == 0)
}
