package protocol

import (
	"time"

	"github.com/ralphfactory/ralph-factory/meter"
)

// Output is where workers send a pipeline's [Batch]es, or "*" for all. Unlike
// the other messages they are sent once, and may be lost.
func (s Subjects) Output(pipeline string) string { return s.prefix() + ".output." + pipeline }

// Batch is what a job has said since its last one. A job's last batch is sent
// before its completion, on the same connection.
type Batch struct {
	Job     JobID
	Entries []OutputEntry
}

// OutputEntry is an agent's event, or some of what a script printed, with secrets masked.
type OutputEntry struct {
	Time time.Time
	// Kind is one of package agents' kinds of event.
	Kind   string
	Text   string      `json:",omitempty"`
	Tool   string      `json:",omitempty"`
	Failed bool        `json:",omitempty"`
	Usage  meter.Usage `json:",omitzero"`
	// Partial marks whole lines of a block that lasts as long as the job.
	Partial bool `json:",omitempty"`
	// Omitted counts the bytes that were left out of Text, or before it.
	Omitted int `json:",omitempty"`
}
