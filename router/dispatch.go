package router

import (
	"maps"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/jobs"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/meter"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// dispatch fills each worker's free slots.
func (c *core) dispatch() {
	for _, id := range slices.Sorted(maps.Keys(c.workers)) {
		c.fill(c.workers[id])
	}
	c.handOut()
}

// fill starts jobs on w until it has no free slot, or no bead can start.
func (c *core) fill(w *worker) {
	for w.room() > 0 {
		switch p, b := c.choose(w); {
		case b == nil:
			return
		case c.turnAway(p, b):
			c.advance(p)
		default:
			c.start(w, p, b)
		}
	}
}

// choose takes from w's queue the pipeline that has the fewest jobs running,
// and among equals the pipeline that is first in line, with its first bead that
// can start. So a wide pipeline cannot crowd out a narrow one. A new task is
// begun only when nothing in the queue can start.
func (c *core) choose(w *worker) (best *fold.Pipeline, bead *fold.Bead) {
	for p := range waiting(&w.queue) {
		if best != nil && w.drives[p].running >= w.drives[best].running {
			continue
		}
		if b := c.startable(w, p); b != nil {
			best, bead = p, b
		}
		if best != nil && w.drives[best].running == 0 {
			break
		}
	}
	if best != nil {
		return best, bead
	}
	var full *workflows.Workflow // Its agents have no room for one task, and so have none for the next.
	for p := range waiting(&w.unbegun) {
		if p.Workflow == full && untouched(p) {
			continue
		}
		if b := c.startable(w, p); b != nil {
			return p, b
		}
		if s := w.drives[p]; s != nil && s.queued != nil && !c.pooled && untouched(p) {
			full = p.Workflow
		}
	}
	return nil, nil
}

// untouched reports that a task which has had no job has had no Ask either, and so stands as every new task of its workflow does.
func untouched(p *fold.Pipeline) bool { return len(p.Asks) == 0 }

// startable returns p's first bead that can start on w, or nil. It takes p out of line if waiting there is of no use.
func (c *core) startable(w *worker, p *fold.Pipeline) *fold.Bead {
	ready := p.Ready(c.now)
	if len(ready) == 0 {
		w.dequeue(p)
		c.setAlarm(p) // A clock set back can make a bead that was due wait again.
	} else if c.stuck(w, p, ready) {
		c.toPool(p)
	} else if i := slices.IndexFunc(ready, func(b *fold.Bead) bool { return c.fits(w, p, b) && c.admits(p, b) }); i >= 0 {
		return ready[i]
	}
	return nil
}

// admits reports whether a ready bead's turn has come: to start, or to be turned away.
func (c *core) admits(p *fold.Pipeline, b *fold.Bead) bool {
	if !c.hasRoom(p, b) || awaitsScout(p, b) || c.state.NeedsClearance(p, b) {
		return false
	}
	if !callsAgent(b) {
		return b.NeedsWorker()
	}
	agent, hold := c.pickAgent(p, b)
	limit := p.Workflow.Agents[agent].Slots
	return hold != nil || agent != "" && (limit == 0 || c.busyAgents[agent] < limit)
}

func callsAgent(b *fold.Bead) bool { return b.Mode().Launches() && b.Agent() != "" }

// start gives b's next job to w.
func (c *core) start(w *worker, p *fold.Pipeline, b *fold.Bead) {
	e := beads.Event{Type: beads.AttemptStarted, Attempt: b.Executed + 1, Mode: b.Mode()}
	switch {
	case e.Mode == beads.When && b.Scouts:
		e.Type, e.Attempt, e.Text = beads.WhenStarted, 0, "trying the checks on the starting commit"
	case e.Mode == beads.When:
		e.Type, e.Attempt = beads.WhenStarted, 0
	case b.Continues:
		e.Type, e.Attempt = beads.AttemptContinued, b.Executed
	}
	if e.Mode == beads.Work && b.Step.Iterations > 0 {
		e.Iteration = b.Iterations + 1
	}
	if callsAgent(b) {
		e.Agent, _ = c.pickAgent(p, b)
		c.probe(p, e.Agent)
	}
	c.emit(p, b, e)
	c.occupy(w, p, b)
	c.send(w.id, protocol.Order{Start: jobs.Among(c.state, p, b)})
	w.dequeue(p)
	w.enqueue(p)
	if !c.outOfTime(p, b).IsZero() {
		c.setAlarm(p)
	}
}

// occupy counts b's active job against its worker, pipeline and agent.
func (c *core) occupy(w *worker, p *fold.Pipeline, b *fold.Bead) {
	w.jobs[jobID(p, b)] = &meter.Usage{}
	w.drives[p].running++
	c.busyAgents[b.Active.Agent]++
	if merges(p, b) {
		c.merging[queueOf(p, w.id)] = true
	}
}

// vacate undoes occupy.
func (c *core) vacate(w *worker, p *fold.Pipeline, b *fold.Bead) {
	delete(w.jobs, jobID(p, b))
	w.drives[p].running--
	c.busyAgents[b.Active.Agent]--
	if merges(p, b) {
		delete(c.merging, queueOf(p, w.id))
	}
}

func jobID(p *fold.Pipeline, b *fold.Bead) protocol.JobID {
	return protocol.JobID{Pipeline: p.ID, Step: b.Step.ID, Number: b.Active.Number}
}
