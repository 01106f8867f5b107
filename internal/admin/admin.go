// Package admin looks after a factory: doctor, init, gc, export, import and repair.
package admin

import (
	"context"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/project/loader"
	"github.com/ralphfactory/ralph-factory/internal/site"
)

// Admin looks after the factory at one site.
type Admin struct {
	site   *site.Site
	loader loader.Loader
	upkeep upkeep
}

// upkeep is the part of that work which differs between one machine and a cluster.
type upkeep interface {
	// root returns the project's root as its pipelines' definitions hold it.
	root() string
	// describeStore says what a state folder that is in order holds.
	describeStore(ctx context.Context) (string, error)
	// diagnose looks at whatever else the site needs.
	diagnose(ctx context.Context) []Finding
	// reclaim frees what finished pipelines have left, beyond this host's logs and notes.
	reclaim(ctx context.Context, pipelines []string, dryRun bool) ([]Garbage, error)
	// strands says why an unfinished pipeline from an export could not go on here, or returns "".
	strands(ctx context.Context, p *fold.Pipeline, stranded []string) string
	// storeHistory makes events the journal of a factory that has none.
	storeHistory(ctx context.Context, events []beads.Event) error
	repair(ctx context.Context) (Repaired, error)
}

// Local returns the admin of a site from [site.Local].
func Local(s *site.Site, l loader.Loader) Admin { return Admin{s, l, stateFolder{s}} }

// Cluster returns the admin of a site from [site.Cluster].
func Cluster(s *site.Site, l loader.Loader) Admin { return Admin{s, l, remote{s}} }

// stateFolder is the upkeep of a factory on one machine.
type stateFolder struct{ *site.Site }

// remote is the upkeep of a factory on a cluster.
type remote struct{ *site.Site }
