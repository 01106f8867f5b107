package fold

import (
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
)

// FROZEN. Format 1 stored no effects: the fold worked them out, by the policy
// of that release. This file is that policy, and gives stored events their
// meaning for ever. The policy in force is in router/ladder.go; change it there.

// format1Effects returns what b's event e, which is yet to be applied, does if it names no effects.
func format1Effects(p *Pipeline, b *Bead, e beads.Event) ([]beads.Effect, error) {
	switch e.Type {
	case beads.AttemptFailed:
		return format1Failure(b, e), nil
	case beads.LadderRetry:
		return format1Retry(b, e), nil
	case beads.AskAnswered:
		return format1Answer(p, b, e), nil
	case beads.StepReworked:
		return format1Rework(p, b)
	case beads.AttemptCancelled:
		return format1Stale(p, b, e), nil
	default:
		return nil, nil
	}
}

func format1Failure(b *Bead, e beads.Event) []beads.Effect {
	if e.Decision == nil || !e.Decision.Spent || e.Result == nil || e.Result.Failure == nil {
		return nil
	}
	effect := beads.Effect{Step: b.Step.ID, NewLoop: true}
	if b.Next == beads.Check || b.Next == beads.Commit && e.Result.Failure.Type != escalation.MergeConflict && !b.RunsOnce {
		effect.Next = beads.Work
	}
	return []beads.Effect{effect}
}

func format1Retry(b *Bead, e beads.Event) []beads.Effect {
	switch {
	case e.Decision == nil:
	case e.Decision.Response == escalation.Split:
		return []beads.Effect{{Step: b.Step.ID, Next: beads.Split}}
	case e.Decision.Response == escalation.Resolve:
		return []beads.Effect{{Step: b.Step.ID, Next: beads.Resolve}}
	}
	return nil
}

func format1Answer(p *Pipeline, b *Bead, e beads.Event) []beads.Effect {
	ask := p.Ask(e.Ask)
	if ask == nil || e.Answer == nil {
		return nil
	}
	var effects []beads.Effect
	action := e.Answer.Action
	own := beads.Effect{Step: b.Step.ID, NewRound: action == beads.MarkDone}
	if action == beads.Reassign {
		own.Agent = e.Answer.Agent
		if landing := p.Landing(); landing != nil && landing.Agent() == b.Agent() {
			effects = append(effects, beads.Effect{Step: landing.Step.ID, Agent: e.Answer.Agent})
		}
	}
	if (action == beads.Retry || action == beads.Reassign) && !b.State.Final() {
		own.NewRound = true
		last := b.LastJob()
		splitFailed := b.Next == beads.Split && last != nil && last.Decision != nil && last.Decision.Spent
		if splitFailed || b.Next == beads.Commit && ask.FailureType == escalation.Error {
			own.Next = beads.Work
		}
		if ask.FailureType == escalation.Rejected {
			own.Reworks = new(0)
		}
	}
	return append(effects, own)
}

func format1Rework(p *Pipeline, rejecter *Bead) ([]beads.Effect, error) {
	if rejecter.Step.OnReject == nil || p.Bead(rejecter.Step.OnReject.Goto) == nil {
		return nil, errIncomplete
	}
	reset, before := p.Downstream(rejecter.Step.OnReject.Goto), p.Ancestors(rejecter)
	effects := []beads.Effect{{Step: rejecter.Step.ID, Reworks: new(rejecter.Reworks + 1)}}
	for _, step := range p.Steps() {
		if !reset[step.ID] {
			continue
		}
		effect := beads.Effect{Step: step.ID, Restart: true, Findings: before[step.ID]}
		if before[step.ID] && step.OnReject != nil && reset[step.OnReject.Goto] {
			effect.Reworks = new(0)
		}
		effects = append(effects, effect)
	}
	return effects, nil
}

func format1Stale(p *Pipeline, b *Bead, e beads.Event) []beads.Effect {
	if !b.Stale || e.Result == nil || e.Result.Findings == "" {
		return nil
	}
	effects := []beads.Effect{{Step: b.Step.ID, Reworks: new(b.Reworks + 1)}}
	for id := range p.Ancestors(b) {
		if ancestor := p.Bead(id); len(ancestor.Findings) > 0 && !ancestor.State.Final() {
			effects = append(effects, beads.Effect{Step: id, Findings: true})
		}
	}
	return effects
}
