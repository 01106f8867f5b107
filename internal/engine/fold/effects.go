package fold

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// effectsOf returns the effects of b's event e, which is yet to be applied.
func (p *Pipeline) effectsOf(b *Bead, e beads.Event) ([]beads.Effect, error) {
	if len(e.Effects) > 0 {
		return e.Effects, nil
	}
	return format1Effects(p, b, e)
}

// applyEffects carries out what the Router has decided about the event e.
func (p *Pipeline) applyEffects(effects []beads.Effect, e beads.Event) error {
	if len(effects) == 0 {
		return nil
	}
	if err := p.restartSteps(effects); err != nil {
		return err
	}
	for _, effect := range effects {
		b := p.Bead(effect.Step)
		if b == nil {
			return fmt.Errorf("there is no step %q", effect.Step)
		}
		b.undergo(effect, e)
	}
	return nil
}

// undergo applies all of an effect but the restart.
func (b *Bead) undergo(effect beads.Effect, e beads.Event) {
	b.Next, b.Reassigned = cmp.Or(effect.Next, b.Next), cmp.Or(effect.Agent, b.Reassigned)
	if effect.NewRound {
		b.newRound()
	}
	if effect.NewLoop {
		b.Iterations = 0
	}
	if effect.Reworks != nil {
		b.Reworks = *effect.Reworks
	}
	if !effect.Findings {
		return
	}
	if effect.Restart {
		b.Findings = nil
	}
	finding := Finding{e.Step, e.Text}
	if e.Result != nil {
		finding.Text = e.Result.Findings
	}
	b.Findings = append(b.Findings, finding)
}

// restartSteps restarts together all the steps that the effects say to, since
// what they leave in the worktree is abandoned together.
func (p *Pipeline) restartSteps(effects []beads.Effect) error {
	restarts := map[string]bool{}
	for _, effect := range effects {
		if effect.Restart {
			restarts[effect.Step] = true
		}
	}
	if len(restarts) == 0 {
		return nil
	}
	steps := slices.DeleteFunc(p.Steps(), func(s *workflows.Step) bool { return !restarts[s.ID] })
	if len(steps) < len(restarts) {
		return errIncomplete
	}
	p.abandon(slices.DeleteFunc(slices.Clone(p.Beads), func(b *Bead) bool { return !restarts[p.Top(b).Step.ID] }))
	for _, step := range steps {
		b := p.Bead(step.ID)
		b.Step = step // A reload may have left the definition alone while the step was finished.
		p.reset(b)
	}
	p.front = nil
	return nil
}
