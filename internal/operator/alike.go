package operator

import (
	"context"
	"maps"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/project/loader"
	"github.com/ralphfactory/ralph-factory/internal/site"
)

// Outcome is what became of one of several Asks that were answered together.
type Outcome struct {
	Receipt
	// Err says why it could not be answered, or is nil.
	Err error
}

// GiveToAlike gives the answer to every open Ask that is like
// a.Ask, oldest first. One that cannot be answered holds up no other. An error
// means that none was tried.
func (a Answer) GiveToAlike(ctx context.Context, s *site.Site, l loader.Loader) ([]Outcome, error) {
	if err := a.check(s); err != nil {
		return nil, err
	}
	release, err := s.Client.Link.Acquire(ctx) // Otherwise each answer would start a Router of its own.
	if err != nil {
		return nil, err
	}
	defer release()
	_, first, err := findAsk(ctx, s.Client, a.Ask)
	if err != nil {
		return nil, err
	}
	alike, err := site.Read(ctx, s.Client, func(v site.View) ([]Receipt, error) {
		return alikeAsks(v.State, first.Likeness(), a.Action), nil
	})
	if err != nil {
		return nil, err
	}
	if len(alike) == 0 { // It is an approval, or else its own refusal says what is wrong.
		a.Ask = first.ID
		receipt, err := a.Give(ctx, s, l)
		if err != nil {
			return nil, err
		}
		return []Outcome{{Receipt: receipt}}, nil
	}
	outcomes := make([]Outcome, len(alike))
	for i, ask := range alike {
		a.Ask = ask.Ask
		given, err := a.Give(ctx, s, l)
		ask.Saved, ask.Lesson = given.Saved, given.Lesson
		outcomes[i] = Outcome{ask, err}
	}
	return outcomes, nil
}

// alikeAsks names the open Asks that have a likeness, oldest first, or none if none of them takes the action.
func alikeAsks(state *fold.State, likeness string, action beads.Action) (alike []Receipt) {
	bySeq, taken := map[uint64]Receipt{}, false
	for _, p := range state.Pipelines {
		for _, ask := range p.OpenAsks() {
			if likeness != "" && ask.Likeness() == likeness {
				bySeq[ask.Seq] = Receipt{Ask: ask.ID, Pipeline: p.ID, Step: ask.Step}
				taken = taken || slices.Contains(p.Actions(ask), action)
			}
		}
	}
	if !taken {
		return nil
	}
	for _, seq := range slices.Sorted(maps.Keys(bySeq)) {
		alike = append(alike, bySeq[seq])
	}
	return alike
}
