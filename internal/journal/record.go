package journal

import (
	"encoding/json"
	"fmt"

	"github.com/ralphfactory/ralph-factory/beads"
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
	var r record
	// The version is filled in even if the events have a shape unknown here.
	switch err := json.Unmarshal(data, &r); {
	case r.Version > formatVersion:
		return nil, fmt.Errorf("%w: it has format %d, and this version reads up to %d; upgrade the factory", ErrNewer, r.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("%w: a record cannot be read: %w", ErrDamaged, err)
	default:
		return r.Events, nil
	}
}
