package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/proof/wording"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
)

// name is a pipeline's label, less its workflow's name where a task has a title to show.
func name(p factory.Pipeline) string {
	if p.Title != "" {
		return fold.Label("", p.Task, p.Title, "")
	}
	return p.Label()
}

// standing is a pipeline's state, or what has become of its work once that is settled.
func standing(p factory.Pipeline) string {
	if p.Landing == beads.Merged || p.Landing == beads.Discarded {
		return string(p.Landing)
	}
	return string(p.State)
}

func ended(p factory.Pipeline) bool { return !p.Ended.IsZero() }

// widest returns the cells of the longest of the items' texts.
func widest[T any](items []T, text func(T) string) (cells int) {
	for _, item := range items {
		cells = max(cells, display.Cells(text(item)))
	}
	return cells
}

func finished(p factory.Pipeline) (n int) {
	for _, b := range p.Beads {
		if b.State == beads.Done || b.State == beads.Skipped {
			n++
		}
	}
	return n
}

// pipelineRows returns a row for each pipeline, in columns.
func (s *scene) pipelineRows(pipelines []factory.Pipeline, width int) (rows []string) {
	steps := func(p factory.Pipeline) string { return fmt.Sprintf("%d/%d", finished(p), len(p.Beads)) }
	names, counts := min(widest(pipelines, name), width/3), widest(pipelines, steps)
	for _, p := range pipelines {
		mark, tone := s.pipelineMark(p)
		left, right := mark+" "+s.Paint(display.Strong, s.Pad(name(p), names))+"  ", cost(s.usage(p))
		if s.Mode() != display.Compact {
			bar := width / 8
			filled := bar * finished(p) / max(1, len(p.Beads))
			left += s.Paint(tone, strings.Repeat(s.Filled, filled)) + s.Paint(display.Faint, strings.Repeat(s.Unfilled, bar-filled)) + " "
			right += s.Paint(display.Faint, fmt.Sprintf(" %7s", span(cmp.Or(p.Ended, s.now).Sub(p.Started))))
		}
		rows = append(rows, spread(s.Context, fmt.Sprintf("%s%*s  %s", left, counts, steps(p), s.doing(p)), right, width))
	}
	return rows
}

func (s *scene) pipelineMark(p factory.Pipeline) (string, display.Tone) {
	switch {
	case p.OpenAsks > 0:
		return s.Paint(display.Pressing, "?"), display.Warning
	case p.State == beads.PipelineIsRunning:
		return s.spinner(), display.Active
	case p.State == beads.PipelineIsCompleted:
		return s.Paint(display.Good, s.Done), display.Good
	case p.State == beads.PipelineIsAborted:
		return s.Paint(display.Bad, s.Failed), display.Bad
	default:
		return s.Paint(display.Warning, s.Waiting), display.Warning
	}
}

// doing says what a pipeline is at.
func (s *scene) doing(p factory.Pipeline) string {
	const most = 8
	var parts []string
	for _, ask := range s.asks {
		if ask.Pipeline == p.ID {
			parts = append(parts, s.Paint(display.Warning, text.Line(ask.Step)+" waits for you"))
		}
	}
	for _, b := range p.Beads {
		if len(parts) < most && b.State == beads.Running {
			parts = append(parts, text.Line(b.Step+" "+b.Cycles.String()))
		} else if len(parts) == 0 && b.State == beads.Waiting && p.State == beads.PipelineIsRunning && !hasChildren(p, b) {
			parts = append(parts, s.Paint(display.Faint, text.Line(b.Step)+" waits"))
		}
	}
	switch {
	case len(parts) > 0:
		return dotted(s.Context, parts...)
	case p.Awaits != "":
		return s.Paint(display.Faint, text.Line(strings.TrimPrefix(p.Awaits, "it ")))
	case p.State == beads.PipelineIsRunning:
		return s.Paint(display.Faint, "queued")
	case standing(p) != string(p.State):
		return s.Paint(display.Faint, standing(p))
	case p.Proof != nil && p.Proof.Verdict == beads.Doubted:
		return dotted(s.Context, s.Paint(display.Faint, string(p.State)), s.Paint(display.Warning, wording.Verdict(*p.Proof)), s.Paint(display.Faint, text.Line(cmp.Or(p.URL, p.Branch))))
	case p.Proof != nil:
		return s.Paint(display.Faint, dotted(&display.Context{Glyphs: s.Glyphs}, string(p.State), string(p.Proof.Verdict), text.Line(cmp.Or(p.URL, p.Branch))))
	default:
		return s.Paint(display.Faint, dotted(&display.Context{Glyphs: s.Glyphs}, string(p.State), text.Line(cmp.Or(p.URL, p.Branch))))
	}
}

func hasChildren(p factory.Pipeline, parent factory.Bead) bool {
	return slices.ContainsFunc(p.Beads, func(b factory.Bead) bool { return strings.HasPrefix(b.Step, parent.Step+"/") })
}

// stepRows returns a row for each of some of a pipeline's steps, in columns.
func (s *scene) stepRows(p factory.Pipeline, steps []factory.Bead, width int) (rows []string) {
	title := func(b factory.Bead) string {
		return strings.Repeat("  ", strings.Count(b.Step, "/")) + text.Line(b.Step[strings.LastIndex(b.Step, "/")+1:])
	}
	names := min(widest(steps, title), width/2)
	for _, b := range steps {
		var took, attempts string
		if b.State == beads.Running {
			b.Usage, b.Ended = b.Usage.Add(s.spending[stepKey{p.ID, b.Step}]), s.now
		}
		if !b.Started.IsZero() && !b.Ended.IsZero() {
			took = span(b.Ended.Sub(b.Started))
		}
		if b.Attempts > 1 {
			attempts = fmt.Sprint("attempt ", b.Attempts)
		}
		left := s.stepMark(p, b) + " " + s.Pad(title(b), names) + "  " + s.Paint(display.Faint, text.Line(b.Agent+" "+b.Cycles.String()+" "+attempts))
		rows = append(rows, spread(s.Context, left, strings.TrimSpace(cost(b.Usage)+" "+s.Paint(display.Faint, took)), width))
	}
	return rows
}

func (s *scene) stepMark(p factory.Pipeline, b factory.Bead) string {
	if slices.ContainsFunc(s.asks, func(a factory.Ask) bool { return a.Pipeline == p.ID && a.Step == b.Step }) {
		return s.Paint(display.Pressing, "?")
	}
	switch b.State {
	case beads.Running:
		return s.spinner()
	case beads.Done:
		return s.Paint(display.Good, s.Done)
	case beads.Failed:
		return s.Paint(display.Bad, s.Failed)
	case beads.Waiting, beads.Paused:
		return s.Paint(display.Warning, s.Waiting)
	case beads.Skipped, beads.Cancelled:
		return s.Paint(display.Faint, s.Skipped)
	default:
		return s.Paint(display.Faint, s.Pending)
	}
}
