package replica

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Find returns the pipeline that a user means by a name: an id, else the newest
// pipeline of a workflow or a task so named, else a unique prefix of an id.
func Find(state *fold.State, name string) (*fold.Pipeline, error) {
	if p := state.Pipeline(name); p != nil {
		return p, nil
	}
	var names, prefixed []string
	for _, p := range slices.Backward(state.Pipelines) {
		if p.Called() == name || p.Workflow.Name == name || p.Task != nil && p.Task.ID == name {
			return state.Pipeline(p.ID), nil
		}
		names = append(names, p.Called())
		if name != "" && strings.HasPrefix(p.ID, name) {
			prefixed = append(prefixed, p.ID)
		}
	}
	switch len(prefixed) {
	case 0:
		return nil, protocol.Invalidf("there is no pipeline %q%s", name, text.Suggest(name, names))
	case 1:
		return state.Pipeline(prefixed[0]), nil
	default:
		return nil, protocol.Invalidf("%q starts the ids of %d pipelines: %s", name, len(prefixed), text.Head(text.List(prefixed), 200))
	}
}

// Select returns the named pipelines, or all, oldest first.
func Select(state *fold.State, names []string) ([]*fold.Pipeline, error) {
	if len(names) == 0 {
		state.Load()
		return state.Pipelines, nil
	}
	wanted := map[*fold.Pipeline]bool{}
	for _, name := range names {
		p, err := Find(state, name)
		if err != nil {
			return nil, err
		}
		wanted[p] = true
	}
	return slices.DeleteFunc(slices.Clone(state.Pipelines), func(p *fold.Pipeline) bool { return !wanted[p] }), nil
}

// FindAsk takes an Ask's id, or a pipeline with one open. For a pipeline with
// none it gives the last, so that a second answer is told about the first.
func FindAsk(state *fold.State, name string) (*fold.Pipeline, *fold.Ask, error) {
	id, _, _ := strings.Cut(name, "-")
	if p := state.Pipeline(id); p != nil && p.Ask(name) != nil {
		return p, p.Ask(name), nil
	}
	p, err := Find(state, name)
	if err != nil {
		return nil, nil, protocol.Invalidf("there is no Ask %q, and %v", name, err)
	}
	var open []string
	for _, ask := range p.OpenAsks() {
		open = append(open, ask.ID)
	}
	switch {
	case len(open) == 1:
		return p, p.Ask(open[0]), nil
	case len(open) > 1:
		return nil, nil, protocol.Invalidf("the pipeline %s has %d open Asks; name one of %s", name, len(open), text.List(open))
	case len(p.Asks) > 0:
		return p, p.Asks[len(p.Asks)-1], nil
	default:
		return nil, nil, protocol.Invalidf("the pipeline %s has no open Ask", name)
	}
}

// FindStep returns the bead of a step that a user has named.
func FindStep(p *fold.Pipeline, step string) (*fold.Bead, error) {
	if b := p.Bead(step); b != nil {
		return b, nil
	}
	var steps []string
	for _, b := range p.Beads {
		steps = append(steps, b.Step.ID)
	}
	return nil, protocol.Invalidf("the pipeline %s has no step %q%s", p.ID, step, text.Suggest(step, steps))
}

// Copy returns a pipeline that shares nothing with p, to be used outside a view.
func Copy(p *fold.Pipeline) (*fold.Pipeline, error) {
	data, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	copied := &fold.Pipeline{}
	return copied, json.Unmarshal(data, copied)
}
