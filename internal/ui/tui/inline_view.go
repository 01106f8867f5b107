package tui

import (
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

const mostInFooter = 6

func (i *Inline) view() []string {
	width, height := i.Screen()
	width, height = width-1, height-2 // The last column and the cursor's row are spared.
	if width < 10 || height < 1 {
		return nil
	}
	var asking []string
	if i.prompt != nil {
		var more string
		if n := len(i.queue(i.asks)) - 1; n > 0 {
			more = fmt.Sprintf("%d more after this", n)
		}
		asking = i.prompt.view(width, max(1, height-3), more)
	}
	progress := i.progress(width, min(mostInFooter, height/4, height-len(asking)-1))
	if len(asking) > 0 && len(progress) > 0 {
		asking = append(asking, "")
	}
	return append(asking, progress...)
}

// progress returns a row for each unfinished pipeline, as far as there is room, and their sum.
func (i *Inline) progress(width, height int) []string {
	open := slices.DeleteFunc(slices.Clone(i.pipelines), ended)
	if i.quiet || len(open) == 0 || height < 1 {
		return nil
	}
	if len(i.pipelines) == 1 {
		return i.pipelineRows(open, width)
	}
	slices.SortStableFunc(open, func(a, b factory.Pipeline) int { return urgency(b) - urgency(a) })
	states, total := i.tally()
	if n := len(i.asks); n > 0 {
		states = dotted(i.Context, states, i.Paint(display.Pressing, text.Count(n, "Ask")))
	}
	return append(i.pipelineRows(open[:min(len(open), height-1)], width), i.Fit("  "+dotted(i.Context, states, total), width))
}

// urgency ranks pipelines for the footer, where pipelines at work come first.
func urgency(p factory.Pipeline) int {
	if slices.ContainsFunc(p.Beads, func(b factory.Bead) bool { return b.State == beads.Running }) {
		return 2
	}
	return min(p.OpenAsks, 1)
}
