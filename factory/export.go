package factory

import (
	"context"
	"io"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
)

// Export writes the whole journal as JSON lines, for [Factory.Import]. Pipelines
// may run meanwhile, and w may be slow. After an error, what has been written
// lacks its last line and cannot be imported.
func (f *Factory) Export(ctx context.Context, w io.Writer) error {
	defer f.stayConnected(ctx)()
	committed, err := query[uint64](ctx, f, question{LastSeq: true})
	if err != nil {
		return err
	}
	archive, err := journal.NewArchiver(w, f.journalledRoot())
	if err != nil {
		return err
	}
	var cursor journal.Cursor
	for more := committed > 0; more; {
		var page []beads.Event
		err := f.link.Do(ctx, func(ctx context.Context, conn *nats.Conn) error {
			return cursor.Read(ctx, conn, f.subjects, func(commit []beads.Event) error {
				if page = append(page, commit...); len(page) >= eventsPerVisit {
					return journal.Stop
				}
				return nil
			})
		})
		if err != nil {
			return err
		}
		if err := archive.Add(page); err != nil {
			return err
		}
		more = len(page) >= eventsPerVisit
	}
	return archive.Seal(committed)
}

// journalledRoot is the project's root as its pipelines' definitions hold it.
func (f *Factory) journalledRoot() string {
	if f.OnCluster() {
		return string(f.project)
	}
	return f.store.EncodeRoot(string(f.project))
}
