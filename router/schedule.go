package router

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
)

// advance follows every change to a pipeline. It does what needs no slot, and
// queues the pipeline for one if it has work. A pipeline that nobody drives
// stands still.
func (c *core) advance(p *fold.Pipeline) {
	defer c.tellFollowers(p)
	delete(c.alarms, p)
	w := c.workers[p.Driver]
	if w == nil || p.Outcome != "" {
		return
	}
	if p.Blocked {
		c.unblock(p)
	}
	if p.Outcome != "" {
		return
	}
	for c.moveOn(w, p) {
	}
	if p.Finished() && w.drives[p].running == 0 {
		c.end(p, completed(p))
		return
	}
	if c.pooled && w.leaving && w.drives[p].running == 0 {
		c.toPool(p)
		return
	}
	c.setAlarm(p)
}

// completed returns the event that completes p.
func completed(p *fold.Pipeline) beads.Event {
	e := beads.Event{Type: beads.PipelineCompleted}
	if p.WorkSkipped() {
		e.Fate = beads.Skipped
	}
	return e
}

// moveOn deals with the ready beads, and reports whether that may have readied more.
func (c *core) moveOn(w *worker, p *fold.Pipeline) (again bool) {
	for _, b := range p.Ready(c.now) {
		switch fate := fateByChildren(p, b); {
		case fate != "":
			c.giveUp(p, b, fate, "as its parts were")
			again = true
		case c.state.NeedsClearance(p, b):
			c.askClearance(p, b)
		case b.NeedsWorker():
			w.enqueue(p)
		default:
			question := template.Fill(b.Step.Approve, p.Values(b, b.Step.Approve))
			c.emit(p, b, beads.Event{Type: beads.ApprovalAsked, Ask: nextAskID(p), Text: question})
		}
	}
	return again
}

// fateByChildren returns Failed if part of an advisory step has been given up,
// Skipped if no part of a step was done, and otherwise "".
func fateByChildren(p *fold.Pipeline, b *fold.Bead) beads.BeadState {
	some := func(state beads.BeadState) bool {
		return slices.ContainsFunc(b.Children, func(id string) bool { return p.Bead(id).State == state })
	}
	switch {
	case b.Next != beads.Check || len(b.Children) == 0:
		return ""
	case some(beads.Failed):
		return beads.Failed
	case !some(beads.Done):
		return beads.Skipped
	default:
		return ""
	}
}

func (c *core) setAlarm(p *fold.Pipeline) {
	wakeAt := func(t time.Time) {
		if at, set := c.alarms[p]; t.After(c.now) && (!set || t.Before(at)) {
			c.alarms[p] = t
		}
	}
	for b := range p.Open() {
		wakeAt(b.RetryAt)
	}
	if p.Tally.Running == 0 { // Spares a long pipeline a walk after each step.
		return
	}
	for _, b := range p.Beads {
		if b.Active != nil {
			wakeAt(c.outOfTime(p, b))
		}
	}
}

func nextAskID(p *fold.Pipeline) string { return fmt.Sprintf("%s-%d", p.ID, len(p.Asks)+1) }

// nextAlarm returns when the core next needs a [tick].
func (c *core) nextAlarm() (at time.Time, ok bool) {
	for _, times := range []iter.Seq[time.Time]{maps.Values(c.alarms), maps.Values(c.probes)} {
		for t := range times {
			if !ok || t.Before(at) {
				at, ok = t, true
			}
		}
	}
	return at, ok
}

// wake advances the pipelines whose alarm has come.
func (c *core) wake() {
	maps.DeleteFunc(c.probes, func(_ string, until time.Time) bool { return !until.After(c.now) })
	var due []*fold.Pipeline
	for p, at := range c.alarms {
		if !at.After(c.now) {
			due = append(due, p)
		}
	}
	for _, p := range oldestFirst(due) {
		for _, b := range p.Beads {
			c.enforceTime(p, b)
		}
		c.advance(p)
	}
}

// oldestFirst gives an order to pipelines that were taken from a map.
func oldestFirst(pipelines []*fold.Pipeline) []*fold.Pipeline {
	slices.SortFunc(pipelines, func(a, b *fold.Pipeline) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID))
	})
	return pipelines
}
