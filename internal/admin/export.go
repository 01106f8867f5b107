package admin

import (
	"context"
	"io"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
)

// Export writes the whole journal as an archive. After an error the archive lacks its seal.
func (a Admin) Export(ctx context.Context, w io.Writer) error {
	defer a.site.Client.StayConnected(ctx)()
	committed, err := a.site.Client.LastSeq(ctx)
	if err != nil {
		return err
	}
	archive, err := journal.NewArchiver(w, a.upkeep.root())
	if err != nil {
		return err
	}
	history := a.site.Client.History()
	for more := committed > 0; more; {
		var page []beads.Event
		page, more, err = history.Next(ctx, func(beads.Event) bool { return true })
		if err == nil {
			err = archive.Add(page)
		}
		if err != nil {
			return err
		}
	}
	return archive.Seal(committed)
}

func (s stateFolder) root() string { return s.Store.EncodeRoot(string(s.Project)) }

func (r remote) root() string { return string(r.Project) }
