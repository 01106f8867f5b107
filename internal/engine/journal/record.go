package journal

import (
	"encoding/json"
	"fmt"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// formatVersion is what this release writes, and the newest that it reads.
const formatVersion = 1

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
	err := json.Unmarshal(data, &r)
	events := make([]beads.Event, len(r.Events))
	var definitions protocol.Definitions
	for i := 0; i < len(events) && err == nil; i++ {
		events[i] = r.Events[i].Event
		events[i].Definition, err = definitions.Read(r.Events[i].Definition)
	}
	switch {
	case r.Version > formatVersion:
		return nil, fmt.Errorf("%w: it has format %d, and this version reads up to %d; upgrade the factory", ErrNewer, r.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("%w: a record cannot be read: %w", ErrDamaged, err)
	default:
		return events, nil
	}
}
