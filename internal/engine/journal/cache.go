package journal

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"sync"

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
// The zero value is no cache. A Cache is safe for concurrent use.
type Cache struct {
	File   string
	Logger zerolog.Logger

	mu sync.Mutex
	// loaded is the snapshot in the file that info describes. It is never
	// changed, so a process's Router and readers all start from one copy.
	loaded *snapshot
	info   fs.FileInfo
}

// read returns the snapshot in the file as it now is.
func (c *Cache) read() (*snapshot, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	info, err := os.Stat(c.File)
	if err != nil {
		return nil, err
	}
	if c.loaded == nil || !os.SameFile(info, c.info) || info.Size() != c.info.Size() || !info.ModTime().Equal(c.info.ModTime()) {
		c.loaded, err = readSnapshot(c.File)
		c.info = info
	}
	return c.loaded, err
}

// load returns an empty snapshot in place of one that cannot be trusted.
func (c *Cache) load(ctx context.Context, stream jetstream.Stream) *snapshot {
	if c.File == "" {
		return &snapshot{}
	}
	s, err := c.read()
	if err == nil {
		err = s.cursor().check(ctx, stream)
	}
	if err == nil {
		return s
	}
	if !errors.Is(err, fs.ErrNotExist) {
		c.Logger.Debug().Err(err).Msg("ignored the journal's cache")
	}
	return &snapshot{}
}

// Replay folds the journal into an empty state, and returns how far it has
// read. A journal that no Router has made yet reads as empty.
func (c *Cache) Replay(ctx context.Context, conn *nats.Conn, factory protocol.Subjects, state *fold.State) (Cursor, error) {
	stream, err := find(ctx, conn, factory)
	if err != nil {
		return Cursor{}, unlessAbsent(err)
	}
	return c.replay(ctx, stream, state)
}

// replay also brings the cache up to date, if it lags.
func (c *Cache) replay(ctx context.Context, stream jetstream.Stream, state *fold.State) (Cursor, error) {
	s := c.load(ctx, stream)
	if restored, err := s.restore(); err == nil {
		*state = *restored
	} else {
		c.Logger.Debug().Err(err).Msg("ignored the journal's cache")
		s = &snapshot{}
	}
	cursor, apply, size := s.cursor(), FoldInto(state), stream.CachedInfo().State.Bytes
	if c.File == "" || size < s.Bytes+cacheLag {
		err := read(ctx, stream, &cursor, false, apply)
		return cursor, err
	}
	next := &snapshot{packed: maps.Clone(s.packed)}
	err := read(ctx, stream, &cursor, false, func(events []beads.Event) error {
		if err := apply(events); err != nil {
			return err
		}
		return next.add(events)
	})
	if err != nil {
		return cursor, err
	}
	next.head = head{After: cursor.after, Stored: cursor.stored, Bytes: size, Summary: state.Summary()}
	if err := next.write(c.File); err != nil {
		c.Logger.Debug().Err(err).Msg("could not write the journal's cache")
	}
	return cursor, nil
}

// Recall calls visit with the events of the wanted pipelines that come before
// the one numbered until. Each pipeline's are in order.
func (c *Cache) Recall(ctx context.Context, conn *nats.Conn, factory protocol.Subjects, wanted func(pipeline string) bool, until uint64, visit func(beads.Event) error) error {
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
	cursor := s.cursor()
	return cursor.Read(ctx, conn, factory, each)
}
