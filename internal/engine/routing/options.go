// Package routing holds what a Router is started with. That is wiring between
// the factory's own parts, and is internal so that it can change.
package routing

import (
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
)

// Options configure a Router. Its functions are called on the Router's own
// goroutine: they must be quick, and neither change nor keep what they are given.
type Options struct {
	// Conn leads to a JetStream server that syncs every write.
	Conn *nats.Conn
	// Factory is the name in the subjects and the journal's stream.
	Factory string
	// Leads is set on a cluster, and reports whether this Router still holds the
	// lease. It then chooses each pipeline's worker, and knows workers by their hellos.
	Leads func() bool
	// On one machine MarkFile keeps the journal's high-water mark, and Alive
	// reports whether a worker still exists.
	MarkFile string
	Alive    func(worker string) bool
	// Cache spares most of the replay, if it has a file.
	Cache *journal.Cache
	// Handoff, if set, writes the page of an escalation. It is called again for
	// each open one whenever a Router starts.
	Handoff func(*fold.State, *fold.Pipeline, *fold.Ask) error
	Logger  zerolog.Logger
}
