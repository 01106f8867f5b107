package fold

import (
	"fmt"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Summary is a state less what each pipeline's own events tell. Unlike an
// event it is no stored format: only the build that made one may restore it.
type Summary struct {
	Seq       uint64
	Holds     map[string]*beads.Hold
	Charges   []Charge
	Fixes     map[string]Fix
	Pipelines []Outline
}

// Outline is what a state must know of a pipeline without loading it.
type Outline struct {
	// Name is its workflow's, and Given the one that the operator gave it, or "".
	ID, Name, Given string
	After           []string
	Landed          beads.Landing
	Undone          bool
	// Task has only the fields of its key, and its URL.
	Task *beads.Task
	// Outcome is "" unless the pipeline has ended and left nothing to be cleared up.
	Outcome beads.PipelineState
	Ended   time.Time
	EndSeq  uint64
	History History
}

// stored is the rest of a pipeline that is not loaded.
type stored struct {
	events  func(pipeline string) ([]beads.Event, error)
	history History
}

// Summary returns the state's. It shares memory with it.
func (s *State) Summary() Summary {
	sum := Summary{s.Seq, s.Holds, s.Charges, s.Fixes, make([]Outline, len(s.Pipelines))}
	for i, p := range s.Pipelines {
		o := Outline{ID: p.ID, Name: p.Workflow.Name, Given: p.Name, After: p.After, Landed: p.Landed, Undone: p.Undone}
		if p.Task != nil {
			o.Task = &beads.Task{Source: p.Task.Source, ID: p.Task.ID, Title: p.Task.Title, URL: p.Task.URL}
		}
		if p.Outcome != "" && p.Driver == "" && len(p.Orphans) == 0 && !p.CanMove() {
			o.Outcome, o.Ended, o.EndSeq, o.History = p.Outcome, p.Ended, p.EndSeq, History{}
			o.History.addPipeline(p)
		}
		sum.Pipelines[i] = o
	}
	return sum
}

// Restore returns the state that sum was made of. Events gives those of one
// pipeline. For one that has ended it is called only when that is needed, and
// must not fail then.
func (sum Summary) Restore(events func(pipeline string) ([]beads.Event, error)) (*State, error) {
	s := &State{Seq: sum.Seq, Holds: sum.Holds, Charges: sum.Charges, Fixes: sum.Fixes}
	s.byID, s.byTask = make(map[string]*Pipeline, len(sum.Pipelines)), map[taskKey][]*Pipeline{}
	named := map[string]*workflows.Workflow{}
	for _, o := range sum.Pipelines {
		if named[o.Name] == nil {
			named[o.Name] = &workflows.Workflow{Name: o.Name}
		}
		p := &Pipeline{
			ID: o.ID, Definition: beads.Definition{Workflow: named[o.Name], Name: o.Given, Task: o.Task, After: o.After}, Landed: o.Landed, Undone: o.Undone,
			Outcome: o.Outcome, Ended: o.Ended, EndSeq: o.EndSeq, stored: &stored{events, o.History},
		}
		if o.Outcome == "" {
			if err := p.load(); err != nil {
				return nil, err
			}
		}
		s.add(p)
	}
	return s, nil
}

// Load makes every one of the state's Pipelines whole.
func (s *State) Load() {
	for _, p := range s.Pipelines {
		p.whole()
	}
}

// whole returns p, which may be nil, with all its fields.
func (p *Pipeline) whole() *Pipeline {
	if p != nil && p.stored != nil {
		if err := p.load(); err != nil {
			panic(fmt.Sprintf("beads: events that were folded once cannot be folded again: %v", err))
		}
	}
	return p
}

func (p *Pipeline) load() error {
	events, err := p.stored.events(p.ID)
	if err != nil {
		return err
	}
	var alone State
	for _, e := range events {
		if err := alone.apply(e); err != nil {
			return fmt.Errorf("event %d (%s): %w", e.Seq, e.Type, err)
		}
	}
	if alone.byID[p.ID] == nil {
		return fmt.Errorf("there is no pipeline %q", p.ID)
	}
	*p = *alone.byID[p.ID]
	return nil
}
