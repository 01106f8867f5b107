package journal

import (
	"context"
	"errors"
	"os"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// cacheLag is how many bytes the journal may grow by before its cache is written anew.
const cacheLag = 128 << 10

// Cache spares readers of an embedded server's journal most of it. It is made
// only of events that were read back from the journal, and is used only while
// that still holds the last of them. So it is never ahead of the journal. Damage
// to the messages that it stands for is for [Files.Inspect] to find.
//
// The zero value is no cache.
type Cache struct {
	File   string
	Logger zerolog.Logger
}

// load returns an empty snapshot in place of one that cannot be trusted.
func (c Cache) load(ctx context.Context, stream jetstream.Stream) *snapshot {
	if c.File == "" {
		return &snapshot{}
	}
	s, err := readSnapshot(c.File)
	if err == nil {
		err = s.check(ctx, stream)
	}
	if err == nil {
		return s
	}
	if !errors.Is(err, os.ErrNotExist) {
		c.Logger.Debug().Err(err).Msg("ignored the journal's cache")
	}
	return &snapshot{}
}

// replay folds the journal into state, and brings the cache up to date if it
// lags. Nothing may write the journal meanwhile.
func (c Cache) replay(ctx context.Context, stream jetstream.Stream, state *fold.State) error {
	s := c.load(ctx, stream)
	if restored, err := s.Summary.Restore(s.events); err == nil {
		*state = *restored
	} else {
		c.Logger.Debug().Err(err).Msg("ignored the journal's cache")
		s = &snapshot{}
	}
	cursor, apply, held := Cursor{s.After}, foldInto(state), stream.CachedInfo().State
	if c.File == "" || held.Bytes < s.Bytes+cacheLag {
		return read(ctx, stream, &cursor, false, apply)
	}
	err := read(ctx, stream, &cursor, false, func(events []beads.Event) error {
		if err := apply(events); err != nil {
			return err
		}
		return s.add(events)
	})
	if err != nil {
		return err
	}
	last, err := stream.GetMsg(ctx, cursor.after)
	if err == nil {
		s.After, s.Stored, s.Bytes, s.Summary = cursor.after, last.Time, held.Bytes, state.Summary()
		err = s.write(c.File)
	}
	if err != nil {
		c.Logger.Debug().Err(err).Msg("could not write the journal's cache")
	}
	return nil
}

// Recall calls visit with the events of the wanted pipelines that come before
// the one numbered until. Each pipeline's are in order.
func (c Cache) Recall(ctx context.Context, conn *nats.Conn, factory protocol.Subjects, wanted func(pipeline string) bool, until uint64, visit func(beads.Event) error) error {
	each := func(events []beads.Event) error {
		for _, e := range events {
			if e.Seq >= until {
				return Stop
			}
			if wanted(e.Pipeline) {
				if err := visit(e); err != nil {
					return err
				}
			}
		}
		return nil
	}
	stream, err := find(ctx, conn, factory)
	if err != nil {
		return err
	}
	s := c.load(ctx, stream)
	for _, p := range s.Summary.Pipelines {
		if !wanted(p.ID) {
			continue
		}
		events, err := s.events(p.ID)
		if err == nil {
			err = each(events)
		}
		if err != nil && !errors.Is(err, Stop) {
			return err
		}
	}
	return (&Cursor{s.After}).Read(ctx, conn, factory, each)
}
