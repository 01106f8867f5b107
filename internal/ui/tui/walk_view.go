package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/action"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
	"github.com/ralphfactory/ralph-factory/internal/ui/report"
)

func (w *walk) View() tea.View { return screenOf(w.rows(w.width-2, w.height)) }

// rows returns at most height rows, none wider than width.
func (w *walk) rows(width, height int) []string {
	if width < leastColumns || height < leastRows {
		return []string{w.Fit("Too small; q quits.", width)}
	}
	bottom := []string{w.Fit(w.Paint(w.noticeTone, text.Line(w.notice)), width), w.Fit(w.keys(), width)}
	if w.dialog != nil {
		bottom = append([]string{""}, w.dialog.view(width)...)
	}
	r, room := w.reviews[w.at], height-2-len(bottom)
	body, more := w.body(r, width, room)
	place := fmt.Sprintf("%d of %d", w.at+1, len(w.reviews))
	if did := w.decided[r.ID]; did != "" {
		place = dotted(w.Context, "you said "+did, place)
	}
	var below string
	if more {
		below = "more below"
	}
	top := []string{
		spread(w.Context, w.Paint(display.Accent, "Review")+"  "+w.Paint(display.Strong, action.Title(r.Pipeline)), w.Paint(display.Faint, place), width),
		w.Paint(display.Faint, strings.Repeat(w.Rule, width-len(below))+below),
	}
	return slices.Concat(top, fill(body, room), bottom)
}

// body returns the rows of a review or its diff that are in view, and whether more follow.
func (w *walk) body(r factory.Review, width, height int) (rows []string, more bool) {
	content, tone := report.Review(r, report.Options{All: true}), reviewTone
	if w.showDiff {
		content, tone = cmp.Or(w.diffs[r.ID], "Reading"+w.Ellipsis), diffTone
	}
	// A long diff is laid out only as far as it is read.
	for line := range strings.Lines(content) {
		if len(rows) > w.top+height {
			break
		}
		line = strings.ReplaceAll(strings.TrimSuffix(text.Printable(line), "\n"), "\t", "    ")
		bar := ""
		if rest, isQuoted := strings.CutPrefix(line, "  |"); isQuoted && !w.showDiff {
			bar, line = w.Paint(display.Faint, "  "+w.Bar+" "), strings.TrimPrefix(rest, " ")
		}
		for _, row := range display.Wrap(line, width-display.Cells(bar)) {
			rows = append(rows, bar+w.Paint(tone(bar+line), row))
		}
	}
	w.top = max(0, min(w.top, len(rows)-height))
	return rows[w.top:], len(rows) > w.top+height
}

func reviewTone(line string) display.Tone {
	switch {
	case strings.HasPrefix(line, "  "+string(beads.Doubted)+":"):
		return display.Warning
	case line != "" && unicode.IsLetter(rune(line[0])):
		return display.Strong
	default:
		return display.Plain
	}
}

func diffTone(line string) display.Tone {
	switch {
	case strings.HasPrefix(line, "diff "):
		return display.Accent
	case strings.HasPrefix(line, "@@"), strings.HasPrefix(line, "index "), strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
		return display.Faint
	case strings.HasPrefix(line, "+"):
		return display.Good
	case strings.HasPrefix(line, "-"):
		return display.Bad
	default:
		return display.Plain
	}
}

func (w *walk) keys() string {
	keys := []string{"q", "quit", "d", "diff"}
	if w.showDiff {
		keys[3] = "summary"
	}
	for _, row := range w.actions {
		if w.offers(row) {
			keys = append(keys, row.Key, row.Name)
		}
	}
	if len(w.reviews) > 1 {
		keys = append(keys, "n", "next", "p", "previous")
	}
	return hints(w.Context, append(keys, w.Arrows, "scroll")...)
}
