// Package fold folds the journal's events into the state of pipelines and their beads.
//
// It has no clock and no policy: an event says what happened, and its
// [beads.Effect]s say what the Router decided. So a journal gives the same state
// whichever release replays it.
package fold

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
)

// State is the fold of a journal. The zero value is the state of an empty journal.
// Only [State.Apply] may change it, or anything reached from it.
type State struct {
	// Seq is the number of the last event applied.
	Seq uint64
	// Pipelines are oldest first. In a state that was restored, one that has
	// ended may have only the fields of its [Outline], until [State.Pipeline]
	// has returned it or [State.Load] has been called.
	Pipelines []*Pipeline
	// Holds are by account. A hold stays, past its end, until the provider has taken a call.
	Holds map[string]*beads.Hold
	// Charges holds the costs of about the last day, oldest first.
	Charges []Charge
	// Fixes are by the fingerprint of the failure that they fixed.
	Fixes map[string]Fix

	byID map[string]*Pipeline
	// byTask holds the pipelines of each task, oldest first.
	byTask map[taskKey][]*Pipeline
	// dependants and ordinals are by a pipeline's id.
	dependants map[string][]*Pipeline
	ordinals   map[string]int
	// awaited remembers the answers of [State.liveliest] as of the event awaitedAt, so that a chain of tasks is walked once.
	awaited   map[*Pipeline]beads.PipelineState
	awaitedAt uint64
}

// Pipeline returns the pipeline with that id, or nil.
func (s *State) Pipeline(id string) *Pipeline {
	return s.byID[id].whole()
}

type taskKey struct{ source, id string }

// Doing returns the latest pipeline that does or has done a task, or nil if there is none
// but those that were aborted or discarded, or whose work was skipped.
func (s *State) Doing(source, id string) *Pipeline {
	for _, p := range slices.Backward(s.byTask[taskKey{source, id}]) {
		if p.Landed == beads.Merged || p.Outcome != beads.PipelineIsAborted && p.Landed != beads.Discarded && !p.Undone {
			return p.whole()
		}
	}
	return nil
}

// Apply folds in the next event. It fails with [ErrUnknown] for an event of a
// later release. Any other error is an event that does not follow from the
// state, which means a damaged journal. After an error the state is unusable.
func (s *State) Apply(e beads.Event) error {
	if e.Seq != s.Seq+1 {
		return fmt.Errorf("event %d follows event %d", e.Seq, s.Seq)
	}
	if err := s.apply(e); err != nil {
		return fmt.Errorf("event %d (%s): %w", e.Seq, e.Type, err)
	}
	s.Seq = e.Seq
	return nil
}

var errIncomplete = errors.New("it is incomplete, or out of place")

func (s *State) apply(e beads.Event) error {
	if err := CheckVocabulary(e); err != nil {
		return err
	}
	p := s.Pipeline(e.Pipeline)
	switch {
	case e.Type == beads.PipelineStarted && p == nil:
		return s.start(e)
	case p == nil:
		return fmt.Errorf("there is no pipeline %q", e.Pipeline)
	case e.Step == "":
		if err := p.apply(e); err != nil {
			return err
		}
		return p.applyEffects(e.Effects, e)
	}
	b := p.Bead(e.Step)
	if b == nil {
		return fmt.Errorf("there is no step %q", e.Step)
	}
	effects, err := p.effectsOf(b, e)
	if err != nil {
		return err
	}
	if err := s.applyToBead(p, b, e); err != nil {
		return err
	}
	return p.applyEffects(effects, e)
}

func (s *State) start(e beads.Event) error {
	p := &Pipeline{ID: e.Pipeline, Started: e.Time}
	if err := p.define(e.Definition); err != nil {
		return err
	}
	if s.byID == nil {
		s.byID, s.byTask = map[string]*Pipeline{}, map[taskKey][]*Pipeline{}
	}
	p.Blocked = len(p.WaitsFor()) > 0
	s.add(p)
	return nil
}

func (s *State) add(p *Pipeline) {
	s.byID[p.ID], s.Pipelines = p, append(s.Pipelines, p)
	if p.Task != nil {
		key := taskKey{p.Task.Source, p.Task.ID}
		s.byTask[key] = append(s.byTask[key], p)
		if s.ordinals == nil {
			s.dependants, s.ordinals = map[string][]*Pipeline{}, map[string]int{}
		}
		s.ordinals[p.ID] = len(s.Pipelines) - 1
		for _, id := range p.After {
			s.dependants[id] = append(s.dependants[id], p)
		}
	}
}

// applyToBead applies a step's event, some of which concern other pipelines too.
func (s *State) applyToBead(p *Pipeline, b *Bead, e beads.Event) error {
	switch e.Type {
	case beads.AgentHeld, beads.AgentReleased:
		if e.Hold == nil {
			return errIncomplete
		}
		if s.Holds == nil {
			s.Holds = map[string]*beads.Hold{}
		}
		if e.Type == beads.AgentHeld {
			s.Holds[e.Hold.Account] = e.Hold
		} else {
			delete(s.Holds, e.Hold.Account)
		}
	case beads.BudgetGranted:
		switch e.Scope {
		case beads.StepScope:
			p.Top(b).Tally.grant(e.Time)
		case beads.PipelineScope:
			p.Tally.grant(e.Time)
		case beads.DailyScope:
			s.Charges = nil
		default:
			return fmt.Errorf("its scope %q: %w", e.Scope, ErrUnknown)
		}
	default:
		if e.Result != nil && b.Active != nil {
			s.charge(e)
		}
		if e.Type == beads.StepDone {
			s.learn(p, b)
		}
		return p.applyToBead(b, e)
	}
	return nil
}
