package router

import (
	"maps"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// On a cluster a pipeline belongs to no command. It waits in the pool, which
// is a driver without slots, until a worker that fits has one free. It then
// stays with that worker for as long as it can.

// fits reports whether w may have b's next job. On one machine a pipeline has no other worker to go to.
func (c *core) fits(w *worker, p *fold.Pipeline, b *fold.Bead) bool {
	return !c.pooled || w.offer.Fits(protocol.NeedsOf(p, b))
}

// toPool takes a pipeline that has no job running from its worker.
func (c *core) toPool(p *fold.Pipeline) {
	c.workers[p.Driver].drop(p)
	c.drive(p, protocol.Pool)
}

// stuck reports whether p can move only on another worker, and is free to go.
func (c *core) stuck(w *worker, p *fold.Pipeline, ready []*fold.Bead) bool {
	return c.pooled && w.drives[p].running == 0 &&
		!slices.ContainsFunc(ready, func(b *fold.Bead) bool { return c.fits(w, p, b) && (b.Lands() || c.hasRoom(p, b)) })
}

// handOut gives pooled pipelines, longest waiting first and new tasks last, to the workers that have the most room for them.
func (c *core) handOut() {
	pool := c.workers[protocol.Pool]
	if pool == nil {
		return
	}
	var open []*worker
	for _, id := range slices.Sorted(maps.Keys(c.workers)) {
		open = append(open, c.workers[id])
	}
	for p := range waiting(&pool.queue, &pool.unbegun) {
		open = slices.DeleteFunc(open, func(w *worker) bool { return w.room() <= 0 })
		if len(open) == 0 {
			return
		}
		ready := p.Ready(c.now)
		if len(ready) == 0 {
			pool.dequeue(p)
		}
		var best *worker
		for _, w := range open {
			if (best == nil || w.room() > best.room()) && slices.ContainsFunc(ready, func(b *fold.Bead) bool { return c.fits(w, p, b) && c.admits(p, b) }) {
				best = w
			}
		}
		if best != nil {
			pool.drop(p)
			c.drive(p, best.id)
			c.fill(best)
		}
	}
}

// synced is the reply to [protocol.Sync]. It holds only once the core's output has been committed.
func (c *core) synced() protocol.Synced {
	synced := protocol.Synced{Seq: c.state.Seq}
	for _, id := range slices.Sorted(maps.Keys(c.workers)) {
		if w := c.workers[id]; c.pooled && w.slots > 0 {
			synced.Offers = append(synced.Offers, w.offer)
		}
	}
	return synced
}

// atRest reports whether none of some pipelines can move.
func (c *core) atRest(r protocol.Release) bool {
	return !slices.ContainsFunc(r.Pipelines, func(id string) bool {
		p := c.state.Pipeline(id)
		return p != nil && (p.CanMove() || r.OnlyEnded && p.Outcome == "" || p.Blocked && c.state.StateOf(p) == beads.PipelineIsRunning)
	})
}
