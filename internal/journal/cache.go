package journal

import (
	"context"
	"errors"
	"os"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/fold"
	"github.com/ralphfactory/ralph-factory/internal/protocol"
)

// cacheLag is how many bytes the journal may grow by before its cache is written anew.
const cacheLag = 128 << 10

// Cache spares readers of an embedded server's journal most of it. It is made
// only of events that were read back from the journal, and is used only while
// the server's files still begin with the very bytes that those were read
// from. So it is never ahead of the journal, and hides no damage to it.
//
// The zero value is no cache.
type Cache struct {
	// File holds it, and Streams is the server's folder.
	File, Streams string
	Logger        zerolog.Logger
}

// load returns an empty snapshot in place of one that cannot be trusted.
func (c Cache) load(factory protocol.Subjects) *snapshot {
	if c.File == "" {
		return &snapshot{}
	}
	s, err := readSnapshot(c.File)
	if err == nil {
		err = s.Seal.check(blocksDir(c.Streams, factory))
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
func (c Cache) replay(ctx context.Context, stream jetstream.Stream, factory protocol.Subjects, state *fold.State) error {
	s := c.load(factory)
	// The server may have given up on messages that its files still hold.
	if held := stream.CachedInfo().State; s.After > held.LastSeq || held.Msgs != held.LastSeq {
		s = &snapshot{}
	}
	if restored, err := s.Summary.Restore(s.events); err == nil {
		*state = *restored
	} else {
		c.Logger.Debug().Err(err).Msg("ignored the journal's cache")
		s = &snapshot{}
	}
	cursor, apply := Cursor{s.After}, foldInto(state)

	// Sealed before it is read, so that reading vouches for what is sealed.
	seal := c.reseal(factory, s.Seal)
	if seal == nil {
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
	s.Seal, s.After, s.Summary = seal, cursor.after, state.Summary()
	if err := s.write(c.File); err != nil {
		c.Logger.Debug().Err(err).Msg("could not write the journal's cache")
	}
	return nil
}

// reseal returns the seal of the journal as it is now, or nil if the cache is to stay as it is.
func (c Cache) reseal(factory protocol.Subjects, old seal) seal {
	if c.File == "" {
		return nil
	}
	dir := blocksDir(c.Streams, factory)
	now, err := listBlocks(dir)
	if err != nil || now.size()-old.size() < cacheLag || now.sum(dir) != nil {
		return nil
	}
	return now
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
	s := c.load(factory)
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
