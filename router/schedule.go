package router

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/protocol"
	"github.com/ralphfactory/ralph-factory/internal/template"
)

// advance follows every change to a pipeline. It does what needs no slot, and
// queues the pipeline for one if it has work. A pipeline that nobody drives
// stands still.
func (c *core) advance(p *beads.Pipeline) {
	delete(c.alarms, p)
	w := c.workers[p.Driver]
	if w == nil || p.Outcome != "" {
		return
	}
	if p.Finished() {
		c.emit(p, nil, beads.Event{Type: beads.PipelineCompleted})
		w.drop(p)
		return
	}
	for _, b := range p.Ready(c.now) {
		if needsSlot(b) {
			w.enqueue(p)
			continue
		}
		question := template.Fill(b.Step.Approve, p.Values(b.Step.Approve))
		c.emit(p, b, beads.Event{Type: beads.ApprovalAsked, Ask: nextAskID(p), Text: question})
	}
	c.setAlarm(p)
}

func (c *core) setAlarm(p *beads.Pipeline) {
	for _, b := range p.Beads {
		if at, set := c.alarms[p]; b.RetryAt.After(c.now) && (!set || b.RetryAt.Before(at)) {
			c.alarms[p] = b.RetryAt
		}
	}
}

func needsSlot(b *beads.Bead) bool { return b.Step.Approve == "" || needsWhen(b) }

func needsWhen(b *beads.Bead) bool { return b.Step.When != "" && !b.WhenPassed }

func nextAskID(p *beads.Pipeline) string { return fmt.Sprintf("%s-%d", p.ID, len(p.Asks)+1) }

// nextAlarm returns when wake should next be called.
func (c *core) nextAlarm() (at time.Time, ok bool) {
	for _, t := range c.alarms {
		if !ok || t.Before(at) {
			at, ok = t, true
		}
	}
	return at, ok
}

// wake advances the pipelines in which a backoff has passed.
func (c *core) wake() {
	var due []*beads.Pipeline
	for p, at := range c.alarms {
		if !at.After(c.now) {
			due = append(due, p)
		}
	}
	for _, p := range oldestFirst(due) {
		c.advance(p)
	}
}

// oldestFirst gives an order to pipelines that were taken from a map.
func oldestFirst(pipelines []*beads.Pipeline) []*beads.Pipeline {
	slices.SortFunc(pipelines, func(a, b *beads.Pipeline) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID))
	})
	return pipelines
}

// dispatch fills each worker's free slots.
func (c *core) dispatch() {
	for _, id := range slices.Sorted(maps.Keys(c.workers)) {
		for w := c.workers[id]; len(w.jobs) < w.slots; {
			p, b := c.choose(w)
			if b == nil {
				break
			}
			c.start(w, p, b)
		}
	}
}

// choose takes from w's queue the pipeline that has the fewest jobs running,
// and of those the one that has waited longest, with its first bead that can
// start. So a wide pipeline cannot crowd out a narrow one.
func (c *core) choose(w *worker) (*beads.Pipeline, *beads.Bead) {
	var (
		best *beads.Pipeline
		bead *beads.Bead
	)
	for e := w.queue.Front(); e != nil && (best == nil || w.drives[best].running > 0); {
		p := e.Value.(*beads.Pipeline)
		e = e.Next()
		if best != nil && w.drives[p].running >= w.drives[best].running {
			continue
		}
		ready := p.Ready(c.now)
		if len(ready) == 0 {
			w.dequeue(p)
			c.setAlarm(p) // A clock set back can make a bead that was due wait again.
		} else if i := slices.IndexFunc(ready, func(b *beads.Bead) bool { return c.admits(p, b) }); i >= 0 {
			best, bead = p, ready[i]
		}
	}
	return best, bead
}

// admits reports whether a ready bead may have a slot now.
func (c *core) admits(p *beads.Pipeline, b *beads.Bead) bool {
	limit := p.Workflow.Agents[b.Agent()].Slots
	return needsWhen(b) || needsSlot(b) && (limit == 0 || c.busyAgents[b.Agent()] < limit)
}

func (c *core) start(w *worker, p *beads.Pipeline, b *beads.Bead) {
	if needsWhen(b) {
		c.emit(p, b, beads.Event{Type: beads.WhenStarted})
	} else {
		c.emit(p, b, beads.Event{Type: beads.AttemptStarted, Attempt: len(b.Attempts) + 1, Agent: b.Agent()})
	}
	c.occupy(w, p, b)
	c.send(w.id, protocol.Order{Start: protocol.NewJob(p, b)})
	w.dequeue(p)
	w.enqueue(p)
}

// occupy counts b's active job against its worker, pipeline and agent.
func (c *core) occupy(w *worker, p *beads.Pipeline, b *beads.Bead) {
	w.jobs[jobID(p, b)] = true
	w.drives[p].running++
	c.busyAgents[b.Active.Agent]++
}

// vacate undoes occupy.
func (c *core) vacate(w *worker, p *beads.Pipeline, b *beads.Bead) {
	delete(w.jobs, jobID(p, b))
	w.drives[p].running--
	c.busyAgents[b.Active.Agent]--
}

func jobID(p *beads.Pipeline, b *beads.Bead) protocol.JobID {
	return protocol.JobID{Pipeline: p.ID, Step: b.Step.ID, Number: b.Active.Job}
}
