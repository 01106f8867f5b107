package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/factory"
)

// night returns a report of n completed pipelines and n that wait, each for a
// cause of its own, with one aborted in their midst. Words are their names and errors.
func night(n int, words string) (r factory.Report) {
	for i := range n {
		id := fmt.Sprint("p", i)
		p := factory.Standing{Pipeline: factory.Pipeline{ID: id, Name: words, State: beads.PipelineIsCompleted}}
		if i == n/2 {
			p.State, p.Why = beads.PipelineIsAborted, words
		}
		r.Finished = append(r.Finished, p)
		r.Unfinished = append(r.Unfinished, factory.Standing{Pipeline: factory.Pipeline{State: beads.PipelineIsPaused, OpenAsks: 1}})
		r.Branches = append(r.Branches, factory.Branch{Pipeline: id, Name: "ralph/" + id, Files: 1})
		r.Causes = append(r.Causes, factory.Cause{Type: escalation.Error, Error: words, Steps: []string{words}, Count: 1})
		r.Steps = append(r.Steps, factory.StepUsage{Name: words, Step: id, Runs: 1})
		r.Asks = append(r.Asks, factory.Ask{
			ID: id + "-1", Name: words, Step: words, Text: words, Fingerprint: id, Actions: []beads.Action{beads.Retry, beads.Abort},
			SeenBefore: &beads.Resolution{Answer: &beads.Answer{Note: words}},
		})
	}
	return r
}

func TestLengthDoesNotGrowWithTheNight(t *testing.T) {
	opts := Options{Command: "factory", Zone: time.UTC}
	short, long := Render(night(50, "w"), opts), Render(night(200, "w"), opts)
	if a, b := strings.Count(short, "\n"), strings.Count(long, "\n"); a != b {
		t.Errorf("%d lines for 100 pipelines, and %d for 400", a, b)
	}
	for _, want := range []string{"400 pipelines: 199 completed, 1 aborted, 200 paused.", "REMARK\np100 ", "And 180 more", "\nfactory asks\n"} {
		if !strings.Contains(long, want) {
			t.Errorf("no %q in\n%s", want, long)
		}
	}
	opts.All = true
	if all := Render(night(200, "w"), opts); strings.Count(all, "factory answer") != 200 || strings.Contains(all, "more;") {
		t.Errorf("not all is in\n%s", all)
	}
}

func TestTextStaysText(t *testing.T) {
	r := night(1, "<b>|*a* _b_ [c](d) ~~e~~\x1b[2J\n```\n# f\nfactory forged")
	if plain := Render(r, Options{Zone: time.UTC}); strings.Contains(plain, "\x1b") || strings.Contains(plain, "\nfactory forged") {
		t.Errorf("got\n%s", plain)
	}
	var html strings.Builder
	source := Render(r, Options{Markdown: true, Zone: time.UTC})
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(source), &html); err != nil {
		t.Fatal(err)
	}
	for tag, want := range map[string]int{"<h1>": 1, "<h2>": 6, "<table>": 3, "<em>": 0, "<a ": 0, "<del>": 0, "raw HTML": 0, "<td>aborted</td>": 2} {
		if got := strings.Count(html.String(), tag); got != want {
			t.Errorf("%d of %s, want %d, in\n%s", got, tag, want, &html)
		}
	}
}
