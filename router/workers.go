package router

import (
	"cmp"
	"container/list"
	"maps"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/jobs"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/meter"
)

// worker is what the core knows of one worker.
type worker struct {
	id string
	// slots is 0 until the worker has said hello to this Router.
	slots int
	offer protocol.Offer
	// leaving is set once the worker has withdrawn its slots.
	leaving bool
	// jobs holds the jobs that the worker has been given and has not completed, with their usage so far.
	jobs map[protocol.JobID]*meter.Usage
	// drives holds the pipelines whose Driver the worker is.
	drives map[*fold.Pipeline]*share
	// queue holds the driven pipelines that may have work, longest waiting first.
	// Tasks that have had no job yet are in unbegun instead, and get only the slots that queue leaves.
	queue, unbegun list.List
}

// share is a pipeline's part of its worker.
type share struct {
	running int
	// ordinal is as [fold.State.Ordinal].
	ordinal int
	// queued is its place in line, which is one of the worker's two, or nil.
	queued *list.Element
	line   *list.List
}

// worker returns the worker with that id, which it starts to track if need be.
func (c *core) worker(id string) *worker {
	if c.workers[id] == nil {
		c.workers[id] = &worker{id: id, jobs: map[protocol.JobID]*meter.Usage{}, drives: map[*fold.Pipeline]*share{}}
	}
	return c.workers[id]
}

func (w *worker) room() int { return w.slots - len(w.jobs) }

func (w *worker) take(p *fold.Pipeline, ordinal int) { w.drives[p] = &share{ordinal: ordinal} }

func (w *worker) drop(p *fold.Pipeline) {
	w.dequeue(p)
	delete(w.drives, p)
}

func (w *worker) sortedJobs() []protocol.JobID {
	return slices.SortedFunc(maps.Keys(w.jobs), func(a, b protocol.JobID) int {
		return cmp.Or(cmp.Compare(a.Pipeline, b.Pipeline), a.Number-b.Number)
	})
}

// greet takes a worker's offer, and makes up for any order that the worker has missed.
func (c *core) greet(h protocol.Hello) {
	w := c.worker(h.Worker)
	w.slots, w.offer, w.leaving = h.Slots, h.Offer, h.Slots == 0
	if c.pooled && w.leaving {
		for _, p := range oldestFirst(slices.Collect(maps.Keys(w.drives))) {
			c.advance(p)
		}
	}
	held := map[protocol.JobID]bool{}
	for _, id := range h.Jobs {
		held[id] = true
		if w.jobs[id] == nil {
			c.send(w.id, protocol.Order{Stop: &id})
		}
	}
	for _, id := range w.sortedJobs() {
		switch p := c.state.Pipeline(id.Pipeline); {
		case p.Outcome != "", p.Bead(id.Step).Stale, p.Bead(id.Step).Interruption != nil:
			c.send(w.id, protocol.Order{Stop: &id})
		case !held[id]:
			c.send(w.id, protocol.Order{Start: jobs.Among(c.state, p, p.Bead(id.Step))})
		default:
			c.enforceTime(p, p.Bead(id.Step))
		}
	}
}

// lose deals with a worker that is gone: its jobs are interrupted, and its
// pipelines are free to be taken up.
func (c *core) lose(id string) {
	w := c.workers[id]
	if w == nil {
		return
	}
	why := "the factory was killed during the attempt"
	if c.pooled {
		why = "its worker fell silent during the attempt"
	}
	for _, job := range w.sortedJobs() {
		failure := escalation.Analyze(escalation.Interrupted, why, nil)
		c.settle(w, protocol.Completion{Job: job, Result: beads.Result{Failure: &failure, Usage: *w.jobs[job], Lost: true}})
	}
	c.releaseAll(w)
	delete(c.workers, id)
}

// releaseAll takes all of w's pipelines from it.
func (c *core) releaseAll(w *worker) {
	for _, p := range oldestFirst(slices.Collect(maps.Keys(w.drives))) {
		if c.pooled {
			c.toPool(p)
			continue
		}
		c.emit(p, nil, beads.Event{Type: beads.PipelineReleased})
		w.drop(p)
		delete(c.alarms, p)
	}
}

// release carries out a [protocol.Release] on one machine.
func (c *core) release(r protocol.Release) bool {
	w := c.workers[r.Worker]
	if w == nil {
		return true
	}
	for p := range w.drives {
		if r.OnlyEnded || p.CanMove() {
			return false
		}
	}
	c.releaseAll(w)
	return true
}

// drive gives p, which has no job running, to a worker.
func (c *core) drive(p *fold.Pipeline, worker string) {
	c.emit(p, nil, beads.Event{Type: beads.PipelineDriven, Worker: worker})
	c.worker(worker).take(p, c.state.Ordinal(p))
	c.advance(p)
}

// adopt carries out a [protocol.Adopt] for the operator named by.
func (c *core) adopt(a protocol.Adopt, by string) (protocol.Adopted, error) {
	wanted := c.state.Pipelines
	if len(a.Pipelines) > 0 {
		wanted = nil
		for _, id := range a.Pipelines {
			p, err := c.pipeline(id)
			if err != nil {
				return protocol.Adopted{}, err
			}
			wanted = append(wanted, p)
		}
	}
	adopted := protocol.Adopted{Orphans: map[string][]int{}}
	for _, p := range wanted {
		if len(p.Orphans) > 0 && p.Driver == "" {
			adopted.Orphans[p.ID] = p.Orphans
		}
		if p.Outcome != "" {
			continue
		}
		if p.PausedByHand && a.Unpause {
			c.emit(p, nil, beads.Event{Type: beads.PipelineResumed, By: by})
			c.advance(p)
		}
		switch {
		case p.Driver == "":
			c.drive(p, a.Worker)
			fallthrough
		case p.Driver == a.Worker, c.pooled:
			adopted.Driven = append(adopted.Driven, p.ID)
		default:
			adopted.Elsewhere = append(adopted.Elsewhere, p.ID)
		}
	}
	return adopted, nil
}
