package router

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// This file has what the operator does with pipelines that have ended: merge, revise and discard.

func conflictf(format string, args ...any) error {
	return protocol.Refuse(protocol.ErrConflict, format, args...)
}

// pipelines returns the pipelines with those ids.
func (c *core) pipelines(ids []string) (all []*fold.Pipeline, _ error) {
	for _, id := range ids {
		p, err := c.pipeline(id)
		if err != nil {
			return nil, err
		}
		all = append(all, p)
	}
	return all, nil
}

// noteByHand records what the operator has done to branches with git. A finding about a pipeline that has moved on since is dropped.
func (c *core) noteByHand(s protocol.Settle) {
	for _, found := range s.Findings {
		p := c.state.Pipeline(found.Pipeline)
		if p == nil || p.Outcome == "" || p.EndSeq != found.EndSeq || p.Landed == beads.Merged || p.Landed == beads.Discarded && !p.Deleted {
			continue
		}
		if p.Landed != found.Landing || p.Commit != found.Result.Commit {
			c.emit(p, nil, beads.Event{Type: beads.PipelineSettled, Landing: found.Landing, Result: &found.Result})
			c.tellDependants(p)
		}
	}
}

// merge reopens completed pipelines for their landings, all or none, and with them the pipelines
// that they were built on. It returns the ids of all that are being merged, each after its foundations.
func (c *core) merge(m protocol.Merge, by string) ([]string, error) {
	named, err := c.pipelines(m.Pipelines)
	if err != nil {
		return nil, err
	}
	var queue []*fold.Pipeline
	for _, p := range named {
		if err := c.checkMerge(p); err != nil {
			return nil, err
		}
		if !p.Landed.Open() {
			continue
		}
		for _, q := range append(c.state.Foundations(p), p) {
			if q.Landed.Open() && !slices.Contains(queue, q) {
				queue = append(queue, q)
			}
		}
	}
	if i := slices.IndexFunc(queue, func(p *fold.Pipeline) bool { return p.Merge == nil && m.Targets[p.ID] == "" }); i >= 0 {
		return nil, conflictf("%s has no branch to be merged into; check one out", queue[i].Mention())
	}
	var ids []string
	for _, p := range queue {
		ids = append(ids, p.ID)
		if p.Merge != nil {
			continue
		}
		order := &beads.Merge{Target: m.Targets[p.ID], Squash: m.Squash}
		order.After = slices.DeleteFunc(slices.Clone(p.After), func(id string) bool { return c.state.Pipeline(id).Merge == nil })
		c.reopen(p, m.Worker, beads.Event{By: by, Merge: order, Effects: []beads.Effect{{Step: workflows.LandingID, Restart: true}}})
	}
	return ids, nil
}

// checkMerge refuses a pipeline that cannot be merged. One that is merged, or changed nothing, needs no merge and gets no refusal.
func (c *core) checkMerge(p *fold.Pipeline) error {
	switch {
	case p.Git == nil:
		return conflictf("%s worked in the project's own folder, so it has no branch to merge", p.Mention())
	case p.Landed == beads.Merged:
		return nil
	}
	if why := unmergeable(p); why != "" {
		return conflictf("%s cannot be merged: it %s", p.Mention(), why)
	}
	for _, earlier := range c.state.Foundations(p) {
		if why := unmergeable(earlier); why != "" && earlier.Landed != beads.Merged {
			return conflictf("%s cannot be merged: it is built on %s, which %s", p.Mention(), earlier.Mention(), why)
		}
	}
	return nil
}

// unmergeable says what keeps a pipeline's own work from being merged, or returns "".
func unmergeable(p *fold.Pipeline) string {
	switch {
	case p.Deleted:
		return fmt.Sprintf("was discarded, since its branch is gone; git branch %s %.12s brings it back", p.Branch(), p.Commit)
	case p.Landed == beads.Discarded:
		return "was discarded"
	case p.Outcome == beads.PipelineIsAborted:
		return "was aborted; revise takes it up again"
	case p.Outcome == "" && p.Merge == nil:
		return "has not completed"
	case p.Outcome != "" && p.CanMove():
		return "is still ending its steps"
	default:
		return ""
	}
}

// tainted says why b, if it is a landing that merges or pushes, would bring back work that was discarded. Otherwise it returns "".
func (c *core) tainted(p *fold.Pipeline, b *fold.Bead) string {
	if !b.Lands() || p.Lands() != workflows.LandMerge && p.Lands() != workflows.LandPR {
		return ""
	}
	for _, earlier := range c.state.Foundations(p) {
		if earlier.Landed == beads.Discarded {
			return "the work is built on " + earlier.Mention() + ", which has been discarded since; discard this pipeline too, or merge it yourself and answer done"
		}
	}
	return ""
}

// reopen journals the event that has an ended pipeline go on, and gives the pipeline to a worker if one is named.
func (c *core) reopen(p *fold.Pipeline, worker string, e beads.Event) {
	if c.pooled {
		worker = protocol.Pool
	}
	e.Type, e.Worker = beads.PipelineReopened, worker
	c.emit(p, nil, e)
	if worker != "" {
		c.drive(p, worker)
	}
}

// takeTurn lets p's merge begin once the pipelines that it was built on are merged, and gives it up if one will not be.
func (c *core) takeTurn(p *fold.Pipeline) {
	for _, id := range p.Merge.After {
		switch earlier := c.state.Pipeline(id); {
		case earlier.Merge != nil:
			return
		case earlier.Landed != beads.Merged:
			c.abort(p, "", "it is built on "+earlier.Mention()+", which was not merged")
			return
		}
	}
	c.emit(p, nil, beads.Event{Type: beads.PipelineUnblocked, Commits: p.From})
}

// tellQueue follows the end of p's merge, which other merges may have waited for.
func (c *core) tellQueue(p *fold.Pipeline) {
	for _, later := range c.state.Pipelines {
		if later.Blocked && later.Merge != nil && slices.Contains(later.Merge.After, p.ID) {
			c.takeTurn(later)
			c.advance(later)
		}
	}
}

// revise reopens an ended pipeline at one of its steps, with the operator's note.
func (c *core) revise(r protocol.Revise, by string) error {
	p, err := c.pipeline(r.Pipeline)
	if err != nil || r.Token != "" && p.Token == r.Token {
		return err
	}
	if err := c.checkRevision(p); err != nil {
		return err
	}
	from := cmp.Or(r.From, lastWriter(p))
	if !slices.ContainsFunc(p.Workflow.Steps, func(s workflows.Step) bool { return s.ID == from }) {
		return protocol.Refuse(protocol.ErrInvalid, "the workflow of %s has no step %q", p.Mention(), from)
	}
	c.reopen(p, r.Worker, beads.Event{By: by, Text: r.Note, Token: r.Token, Effects: afterRevision(p, from)})
	return nil
}

func (c *core) checkRevision(p *fold.Pipeline) error {
	switch {
	case p.Outcome == "":
		return conflictf("%s has not ended; resume carries it on, and interrupt --note or answer --note reaches its agent", p.Mention())
	case p.CanMove():
		return conflictf("%s is still ending its steps", p.Mention())
	case p.Landed == beads.Discarded:
		return conflictf("%s cannot be revised: it %s", p.Mention(), unmergeable(p))
	}
	if p.Task != nil {
		if other := c.state.Doing(p.Task.Source, p.Task.ID); other != nil && other.Started.After(p.Started) {
			return conflictf("the task of %s has gone to the pipeline %s since", p.Mention(), other.ID)
		}
	}
	for _, earlier := range c.state.Foundations(p) {
		if earlier.Landed == beads.Discarded || p.Blocked && earlier.Outcome == beads.PipelineIsAborted {
			return conflictf("%s depends on %s, which %s", p.Mention(), earlier.Mention(), unmergeable(earlier))
		}
	}
	return nil
}

// lastWriter returns the step that a revision begins at unless the operator names one: the last agent
// that changed code, or else the last that was meant to, or else the last script that did, or else the first step.
func lastWriter(p *fold.Pipeline) string {
	changed := func(b *fold.Bead) bool {
		return slices.ContainsFunc(p.Beads, func(part *fold.Bead) bool {
			return p.Top(part) == b && slices.ContainsFunc(part.Jobs, func(j *fold.Job) bool { return j.Result.Changed || j.Result.Commit != "" })
		})
	}
	for _, wrote := range []func(*fold.Bead) bool{
		func(b *fold.Bead) bool { return p.Writes(b) && (b.SkippedByHand() || changed(b)) },
		func(b *fold.Bead) bool { return p.Writes(b) && b.Executed > 0 },
		func(b *fold.Bead) bool { return b.Step.Kind() == workflows.RunStep && changed(b) },
	} {
		for _, step := range slices.Backward(p.Workflow.Steps) {
			if wrote(p.Bead(step.ID)) {
				return step.ID
			}
		}
	}
	return p.Workflow.Steps[0].ID
}

// afterRevision restarts a step, the steps that an abort cut short, and all that descend from either.
func afterRevision(p *fold.Pipeline, from string) (effects []beads.Effect) {
	restarts := p.Downstream(from)
	for _, step := range p.Steps() {
		if b := p.Bead(step.ID); !restarts[step.ID] && (b.State == beads.Cancelled || b.State == beads.Failed && !b.Step.Advisory) {
			maps.Copy(restarts, p.Downstream(step.ID))
		}
	}
	for _, step := range p.Steps() {
		if restarts[step.ID] || step.Kind() == workflows.LandStep {
			effects = append(effects, beads.Effect{Step: step.ID, Restart: true, Reworks: new(0)})
		}
	}
	return effects
}

// discard gives up the work of pipelines, all or none, and ends those that are unfinished. It returns their ids, with those of a cascade.
func (c *core) discard(d protocol.Discard, by string) ([]string, error) {
	doomed, err := c.pipelines(d.Pipelines)
	if err != nil {
		return nil, err
	}
	for _, p := range doomed {
		switch {
		case p.Git == nil:
			return nil, conflictf("%s works in the project's own folder, so its work cannot be told from yours", p.Mention())
		case p.Landed == beads.Merged:
			return nil, conflictf("%s is merged; git revert takes its work out again", p.Mention())
		}
	}
	later := c.state.BuiltOn(d.Pipelines)
	if len(later) > 0 && !d.Cascade {
		var names []string
		for _, p := range later {
			names = append(names, p.Mention())
		}
		return nil, conflictf("other pipelines are built on that work, and --cascade discards them too:\n  %s", strings.Join(names, "\n  "))
	}
	doomed = append(doomed, later...)
	var ids []string
	for _, p := range doomed {
		ids = append(ids, p.ID)
	}
	for _, p := range slices.Backward(doomed) { // Dependants first, so that each is ended for this reason.
		if p.Outcome == "" {
			c.abort(p, by, "discarded")
		}
		if p.Landed != beads.Discarded || p.Deleted {
			c.emit(p, nil, beads.Event{Type: beads.PipelineSettled, Landing: beads.Discarded, By: by, Text: p.DiscardedRef(), Result: &beads.Result{}})
		}
	}
	return ids, nil
}
