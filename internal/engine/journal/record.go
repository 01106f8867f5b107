package journal

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// formatVersion is the format of the records and exports that this release
// writes, and the newest that it reads. Format 2 adds [beads.Effect]s, and has a
// reader refuse any key that it does not know, so later keys need no new format.
const formatVersion = store.Format

// newerFormat is the advice for a record or an export of a later format.
func newerFormat(found, known int) error {
	return fmt.Errorf("it has format %d, and this version reads up to %d; upgrade the factory", found, known)
}

// newerKey is the advice for a [protocol.ErrUnknownKey].
func newerKey(err error) error { return fmt.Errorf("it has %w; upgrade the factory", err) }

// record is the stored form of one commit. Its events are stored all or not at
// all: a record too large for one message is split, and counts only if its
// last part is there.
type record struct {
	Version int           `json:"v"`
	Events  []beads.Event `json:"events"`
}

func encode(events []beads.Event) ([]byte, error) {
	return json.Marshal(record{formatVersion, events})
}

func decode(data []byte) ([]beads.Event, error) {
	var r struct {
		record
		Events []struct {
			beads.Event
			Definition *protocol.RawDefinition `json:"definition"`
		} `json:"events"`
	}
	// The version is filled in even if the events have a shape unknown here.
	err := protocol.Decode(data, &r)
	events := make([]beads.Event, len(r.Events))
	var definitions protocol.Definitions
	for i := 0; i < len(events) && err == nil; i++ {
		events[i] = r.Events[i].Event
		events[i].Definition, err = definitions.Read(r.Events[i].Definition)
	}
	switch {
	case r.Version > formatVersion:
		return nil, fmt.Errorf("%w: %w", ErrNewer, newerFormat(r.Version, formatVersion))
	case errors.Is(err, protocol.ErrUnknownKey):
		return nil, fmt.Errorf("%w: %w", ErrNewer, newerKey(err))
	case err != nil:
		return nil, fmt.Errorf("%w: a record cannot be read: %w", ErrDamaged, err)
	default:
		return events, nil
	}
}
