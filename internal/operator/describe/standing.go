package describe

import (
	"fmt"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Standing says why a pipeline stands as it does. It returns "" for one that completed with every step done.
func Standing(state *fold.State, p *fold.Pipeline) string {
	switch open := p.OpenAsks(); {
	case p.Outcome == beads.PipelineIsAborted && p.AbortedBy != "":
		return p.AbortReason + ", by " + p.AbortedBy + landedAnyway(p.LastLanding())
	case p.Outcome == beads.PipelineIsAborted:
		return p.AbortReason
	case p.Undone:
		return stepsIn(p, beads.Failed, beads.Skipped) + ", so its task stays open"
	case p.Outcome != "":
		return stepsIn(p, beads.Failed, beads.Skipped)
	case len(open) > 0:
		return fmt.Sprintf("%s waits for an answer to %s", open[0].Step, open[0].ID)
	case p.PausedByHand:
		return "paused by hand"
	case p.Blocked && p.Behind != "" && state.Pipeline(p.Behind).RedAtStart() != nil:
		return "the checks fail at the start, so it waits behind " + p.Behind
	case p.Blocked && p.Behind != "":
		return "it waits for the starting run of " + p.Behind
	case p.Blocked:
		return Awaited(state, p)
	case p.Driver == "":
		return "nothing drives it"
	}
	for _, b := range p.Beads {
		if b.OnHold && b.State == beads.Waiting {
			return fmt.Sprintf("%s waits for its provider until %s", b.Step.ID, b.RetryAt.Local().Format(time.DateTime))
		}
	}
	return stepsIn(p, beads.Running, beads.Waiting)
}

// stepsIn lists the steps in the given states, as "lint failed, docs skipped".
func stepsIn(p *fold.Pipeline, states ...beads.BeadState) string {
	var steps []string
	for _, b := range p.Beads {
		if slices.Contains(states, b.State) {
			steps = append(steps, b.Step.ID+" "+string(b.State))
		}
	}
	return text.List(steps)
}
