package factory

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// Serve drives the pipelines that nobody else does, as they come free, until
// ctx ends; it then returns nil. It leaves alone a pause made by hand. On a
// cluster it works as [Factory.Work] does, and is the Router whenever no other
// process is. Call [Factory.Close] afterwards.
func (f *Factory) Serve(ctx context.Context) error {
	if err := f.mayChange(); err != nil {
		return err
	}
	f.works.Store(true)
	d, err := f.drive(ctx)
	switch {
	case err != nil:
	case f.OnCluster():
		err = f.stand(ctx)
	case f.opts.Slots == NoSlots:
		<-ctx.Done()
	default:
		err = f.persist(ctx, d.takeUp)
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // That is how it is told to stop.
	}
	return err
}

// takeUp adopts every free pipeline, and then each that is let go.
func (d *driver) takeUp(ctx context.Context, conn *nats.Conn) error {
	subjects := d.factory.subjects
	cursor, err := journal.End(ctx, conn, subjects)
	if err == nil {
		_, err = d.adopt(ctx, protocol.Adopt{})
	}
	if err != nil {
		return err
	}
	return cursor.Follow(ctx, conn, subjects, func(commit []beads.Event) (err error) {
		var free []string
		for _, e := range commit {
			if e.Type == beads.PipelineReleased {
				free = append(free, e.Pipeline)
			}
		}
		if len(free) > 0 {
			_, err = d.adopt(ctx, protocol.Adopt{Pipelines: free})
		}
		return err
	})
}
