package jobs

import (
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

const (
	// A job is told of at most maxRecalled earlier tasks or iterations, in at most maxRecollection bytes each.
	maxRecalled     = 8
	maxRecollection = 2 << 10
)

// Among is [New], with what an agent, or a merge, is to know of the state's other pipelines.
func Among(s *fold.State, p *fold.Pipeline, b *fold.Bead) *protocol.Job {
	job := New(p, b)
	if job.Agent != nil {
		job.Groundwork = groundwork(s, p)
	}
	switch {
	case !b.Lands() || job.Place == nil:
	case p.Proposes():
		job.Place.Proposal = proposal(s, p)
	case p.Lands() == workflows.LandMerge:
		job.Place.Absorbed = absorbed(s, p)
	}
	return job
}

// groundwork returns what the builders of the tasks that p depends on said of their work, the nearest task first.
func groundwork(s *fold.State, p *fold.Pipeline) (all []protocol.Groundwork) {
	for _, id := range p.After[:min(len(p.After), maxRecalled)] {
		earlier := s.Pipeline(id)
		var said []string
		for _, b := range earlier.Beads {
			if b.Parent == "" && b.Step.Agent != "" && b.Step.Gate == nil && !b.Lands() && b.State == beads.Done {
				said = append(said, b.Output)
			}
		}
		if summary := strings.TrimSpace(strings.Join(said, "\n\n")); summary != "" {
			all = append(all, protocol.Groundwork{Task: earlier.Task.ID, Title: earlier.Task.Title, Summary: abridge(summary)})
		}
	}
	return all
}

// iterationNotes returns what a loop's latest iterations said, oldest first.
func iterationNotes(earlier []*fold.Job) (notes []protocol.IterationNote) {
	for _, j := range earlier {
		if said := strings.TrimSpace(j.Result.Output); j.Iteration > 0 && said != "" {
			notes = append(notes, protocol.IterationNote{Iteration: j.Iteration, Text: abridge(said)})
		}
	}
	return notes[max(0, len(notes)-maxRecalled):]
}

// abridge keeps both ends of a long text: what was done comes first, and advice for the next agent last.
func abridge(s string) string {
	if len(s) <= maxRecollection {
		return s
	}
	return text.Head(s, maxRecollection/2) + "\n" + strings.ToValidUTF8(s[len(s)-maxRecollection/2:], "")
}
