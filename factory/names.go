package factory

import (
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// findPipeline takes an id, else a workflow's name or a task's id, else a unique prefix of an id.
func findPipeline(state *fold.State, name string) (*fold.Pipeline, error) {
	if p := state.Pipeline(name); p != nil {
		return p, nil
	}
	var names, prefixed []string
	for _, p := range slices.Backward(state.Pipelines) {
		if p.Workflow.Name == name || p.Task != nil && p.Task.ID == name {
			return state.Pipeline(p.ID), nil
		}
		names = append(names, p.Workflow.Name)
		if name != "" && strings.HasPrefix(p.ID, name) {
			prefixed = append(prefixed, p.ID)
		}
	}
	switch len(prefixed) {
	case 0:
		return nil, invalidf("there is no pipeline %q%s", name, text.Suggest(name, names))
	case 1:
		return state.Pipeline(prefixed[0]), nil
	default:
		return nil, invalidf("%q starts the ids of %d pipelines: %s", name, len(prefixed), text.Head(text.List(prefixed), 200))
	}
}

// selectPipelines returns the named pipelines, or all, oldest first.
func selectPipelines(state *fold.State, names []string) ([]*fold.Pipeline, error) {
	if len(names) == 0 {
		state.Load()
		return state.Pipelines, nil
	}
	wanted := map[*fold.Pipeline]bool{}
	for _, name := range names {
		p, err := findPipeline(state, name)
		if err != nil {
			return nil, err
		}
		wanted[p] = true
	}
	return slices.DeleteFunc(slices.Clone(state.Pipelines), func(p *fold.Pipeline) bool { return !wanted[p] }), nil
}

// findAsk takes an Ask's id, or a pipeline with one open. For a pipeline with
// none it gives the last, so that a second answer is told about the first.
func findAsk(state *fold.State, name string) (snapshot, error) {
	id, _, _ := strings.Cut(name, "-")
	if p := state.Pipeline(id); p != nil && p.Ask(name) != nil {
		return snapshot{p, name}, nil
	}
	p, err := findPipeline(state, name)
	if err != nil {
		return snapshot{}, invalidf("there is no Ask %q, and %v", name, err)
	}
	var open []string
	for _, ask := range p.OpenAsks() {
		open = append(open, ask.ID)
	}
	switch {
	case len(open) == 1:
		return snapshot{p, open[0]}, nil
	case len(open) > 1:
		return snapshot{}, invalidf("the pipeline %s has %d open Asks; name one of %s", name, len(open), text.List(open))
	case len(p.Asks) > 0:
		return snapshot{p, p.Asks[len(p.Asks)-1].ID}, nil
	default:
		return snapshot{}, invalidf("the pipeline %s has no open Ask", name)
	}
}

func noSuchStep(p *fold.Pipeline, step string) error {
	var steps []string
	for _, b := range p.Beads {
		steps = append(steps, b.Step.ID)
	}
	return invalidf("the pipeline %s has no step %q%s", p.ID, step, text.Suggest(step, steps))
}
