package router

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// answer takes the first answer to an Ask, and refuses any other.
func (c *core) answer(a protocol.Answer) (protocol.Answered, error) {
	p, err := c.pipeline(a.Pipeline)
	if err != nil {
		return protocol.Answered{}, err
	}
	ask := p.Ask(a.Ask)
	if repeat := ask != nil && ask.Answer != nil && ask.Answer.Token == a.Answer.Token; !repeat {
		if err := checkAnswer(p, ask, a); err != nil || a.DryRun {
			return protocol.Answered{}, err
		}
		c.obey(p, ask, a)
	}
	return protocol.Answered{Saved: p.Driver == "" && p.Outcome == ""}, nil
}

func checkAnswer(p *fold.Pipeline, ask *fold.Ask, a protocol.Answer) error {
	switch action := a.Answer.Action; {
	case ask == nil:
		return protocol.Refuse(protocol.ErrInvalid, "there is no Ask %q", a.Ask)
	case ask.Answer != nil:
		return protocol.Refuse(protocol.ErrAnswered, "the Ask %s was already answered: %s said %s", ask.ID, ask.Answer.By, ask.Answer.Action)
	case !ask.Open:
		return protocol.Refuse(protocol.ErrConflict, "the Ask %s is closed: its pipeline is %s", ask.ID, cmp.Or(string(p.Outcome), "being reworked"))
	case !slices.Contains(p.Actions(ask), action):
		return protocol.Refuse(protocol.ErrInvalid, "%q does not answer the Ask %s, which takes %s", action, ask.ID, text.List(p.Actions(ask)))
	}
	workflow := p.Workflow
	if a.Reload != nil {
		workflow = a.Reload.Workflow
		if err := checkReload(p, ask, workflow); err != nil {
			return err
		}
	}
	if a.Answer.Action != beads.Reassign {
		return nil
	}
	if _, known := workflow.Agents[a.Answer.Agent]; !known {
		return protocol.Refuse(protocol.ErrInvalid, "the pipeline has no agent %q%s (an agent added since it started needs --reload)",
			a.Answer.Agent, text.Choices(a.Answer.Agent, slices.Sorted(maps.Keys(workflow.Agents))))
	}
	id := p.Top(p.Bead(ask.Step)).Step.ID
	if slices.ContainsFunc(workflow.Steps, func(s workflows.Step) bool { return s.ID == id && s.Kind() != workflows.AgentStep }) {
		return protocol.Refuse(protocol.ErrInvalid, "the step %q is no longer an agent step", ask.Step)
	}
	return nil
}

// checkReload refuses a workflow that pulls a step from under a running job or
// an open Ask. The failed step being answered for may be changed at will.
func checkReload(p *fold.Pipeline, answered *fold.Ask, next *workflows.Workflow) error {
	if next == nil {
		return protocol.Refuse(protocol.ErrInvalid, "the reload lacks its workflow")
	}
	asked := map[string]bool{}
	for _, ask := range p.OpenAsks() {
		asked[ask.Step] = ask != answered || ask.Kind == beads.ApprovalAsk
	}
	for _, b := range p.Beads {
		stays := func(s workflows.Step) bool {
			return s.ID == p.Top(b).Step.ID && (s.Kind() == workflows.ApproveStep) == (b.Step.Kind() == workflows.ApproveStep)
		}
		if !b.Lands() && (b.Active != nil || asked[b.Step.ID] || b.Parent != "" && !b.State.Final()) && !slices.ContainsFunc(next.Steps, stays) {
			return protocol.Refuse(protocol.ErrConflict, "the step %q is still %s, so the workflow cannot drop it or change its kind", b.Step.ID, b.State)
		}
	}
	return nil
}

func (c *core) pause(id, by string) error {
	p, err := c.pipeline(id)
	switch {
	case err != nil:
		return err
	case p.Outcome != "":
		return protocol.Refuse(protocol.ErrConflict, "the pipeline %s is already %s", id, p.Outcome)
	case !p.PausedByHand:
		c.emit(p, nil, beads.Event{Type: beads.PipelinePaused, By: by})
		c.tellFollowers(p)
	}
	return nil
}

func (c *core) cancel(id, by string) error {
	p, err := c.pipeline(id)
	switch {
	case err != nil:
		return err
	case p.Outcome == beads.PipelineIsCompleted:
		return protocol.Refuse(protocol.ErrConflict, "the pipeline %s is already completed", id)
	case p.Outcome == "":
		c.abort(p, by, "cancelled")
	}
	return nil
}

// abort ends a pipeline. One that was reopened to be merged is completed again, and only its merge is given up.
func (c *core) abort(p *fold.Pipeline, by, why string) {
	e := beads.Event{Type: beads.PipelineAborted}
	if p.Merge != nil {
		e = completed(p)
	}
	e.By, e.Text = by, why
	c.end(p, e)
}

// end journals a pipeline's end. Its worker keeps it until the running jobs have stopped.
func (c *core) end(p *fold.Pipeline, e beads.Event) {
	w, merging := c.workers[p.Driver], p.Merge != nil
	c.emit(p, nil, e)
	delete(c.alarms, p)
	for _, b := range p.Beads {
		if b.Active != nil {
			c.send(w.id, protocol.Order{Stop: new(jobID(p, b))})
		}
	}
	if w != nil && p.Driver == "" {
		w.drop(p)
	}
	if merging {
		c.tellQueue(p)
	}
	c.tellDependants(p)
	c.tellFollowers(p)
}
