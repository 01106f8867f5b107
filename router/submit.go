package router

import (
	"cmp"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// submit returns the id of each submission's pipeline. A task that is under
// way or done is not started again.
func (c *core) submit(s protocol.Submit) ([]string, error) {
	for _, sub := range s.Pipelines {
		if sub.ID == "" || sub.Definition.Workflow == nil || len(sub.Depends) > 0 && sub.Definition.Task == nil {
			return nil, protocol.Refuse(protocol.ErrInvalid, "a submission lacks its id, its workflow or its task")
		}
	}
	ids := make([]string, len(s.Pipelines))
	var leaders []*fold.Pipeline
	for i, sub := range s.Pipelines {
		p := cmp.Or(c.state.Pipeline(sub.ID), c.state.Having(sub.Definition.Task, sub.Alias))
		if p != nil && p.ID != sub.ID && c.stranded(p) {
			c.abort(p, "", "the task is started afresh")
			p = nil
		}
		if p == nil {
			p = c.begin(sub, s.Worker, leaders)
			if p.StartingRun && p.Behind == "" {
				leaders = append(leaders, p)
			}
		}
		ids[i] = p.ID
	}
	return ids, nil
}

func (c *core) begin(sub protocol.Submission, worker string, leaders []*fold.Pipeline) *fold.Pipeline {
	for _, id := range sub.Depends {
		if earlier := c.state.Doing(sub.Definition.Task.Source, id); earlier != nil {
			sub.Definition.After = append(sub.Definition.After, earlier.ID)
		}
	}
	lineUp(&sub.Definition, leaders)
	c.emit(nil, nil, beads.Event{Type: beads.PipelineStarted, Pipeline: sub.ID, Definition: &sub.Definition})
	p := c.state.Pipeline(sub.ID)
	c.drive(p, worker)
	return p
}

// stranded reports that p waits for a task whose work was skipped. That task has been done by hand, or gets a new pipeline.
func (c *core) stranded(p *fold.Pipeline) bool {
	return p.Blocked && p.Outcome == "" && p.Merge == nil && slices.ContainsFunc(p.After, func(id string) bool { return c.state.Pipeline(id).Undone })
}

// unblock lets p start if all the pipelines that it comes after have completed.
func (c *core) unblock(p *fold.Pipeline) {
	if p.Merge != nil {
		c.takeTurn(p)
		return
	}
	if p.Behind != "" {
		c.letPass(p)
		return
	}
	var commits []string
	for _, id := range p.After {
		switch earlier := c.state.Pipeline(id); {
		case earlier.Outcome != beads.PipelineIsCompleted || earlier.Undone:
			return
		case earlier.Landed == beads.Merged && earlier.Merged.As != "" && !earlier.Merged.At.After(p.Started):
			commits = append(commits, earlier.Merged.As) // Its own commits would bring the same work a second time.
		case earlier.Commit != "":
			commits = append(commits, earlier.Commit)
		}
	}
	c.emit(p, nil, beads.Event{Type: beads.PipelineUnblocked, Commits: commits})
}

// tellDependants follows the end of a task's pipeline. Those that come after
// it go on, or are aborted with it.
func (c *core) tellDependants(p *fold.Pipeline) {
	if p.Task == nil {
		return
	}
	for _, later := range c.state.Dependants(p) {
		switch {
		case !later.Blocked || later.Merge != nil || later.Outcome != "":
		case p.Landed == beads.Discarded:
			c.abort(later, "", "the task "+p.Task.ID+", which it depends on, was discarded")
		case p.Outcome == beads.PipelineIsAborted && p.Landed != beads.Merged:
			c.abort(later, "", "the task "+p.Task.ID+", which it depends on, was aborted")
		default:
			c.unblock(later)
			c.advance(later)
		}
	}
}
