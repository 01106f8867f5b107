// Package tui is what the factory draws on a terminal: the footer and the Asks
// under a transcript ([Inline]), and the full-screen board ([Watch]).
package tui

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
	"github.com/ralphfactory/ralph-factory/meter"
)

const (
	frameEvery = 120 * time.Millisecond
	// leastRest is the shortest time between two looks at the factory.
	leastRest = 100 * time.Millisecond
)

// snapshot is one look at the factory.
type snapshot struct {
	pipelines []factory.Pipeline
	asks      []factory.Ask
	err       error
}

func look(ctx context.Context, f *factory.Factory, names []string) (s snapshot) {
	s.pipelines, s.err = f.Pipelines(ctx, names...)
	if s.err == nil && slices.ContainsFunc(s.pipelines, hasAsks) {
		s.asks, s.err = f.Asks(ctx, names...)
	}
	return s
}

func hasAsks(p factory.Pipeline) bool { return p.OpenAsks > 0 }

// refreshSignal asks for another look. Requests that come during a look are merged.
type refreshSignal chan struct{}

func (n refreshSignal) give() {
	select {
	case n <- struct{}{}:
	default:
	}
}

// keepLooking looks once, and again for each signal, until ctx ends. It rests in
// between, so that even a large factory's Router spends little time on it.
func keepLooking(ctx context.Context, f *factory.Factory, names []string, again refreshSignal, see func(snapshot)) {
	for {
		began := time.Now()
		s := look(ctx, f, names)
		if ctx.Err() != nil {
			return
		}
		see(s)
		if s.err != nil {
			again.give()
		}
		select {
		case <-time.After(min(max(leastRest, 10*time.Since(began)), 2*time.Second)):
		case <-ctx.Done():
		}
		select {
		case <-again:
		case <-ctx.Done():
			return
		}
	}
}

type stepKey struct{ pipeline, step string }

// scene is what the footer and the board both show.
type scene struct {
	*display.Context
	snapshot
	now time.Time
	// spending contains what running jobs have used so far, which no pipeline's usage includes yet.
	spending map[stepKey]meter.Usage
}

func newScene(d *display.Context) scene {
	return scene{Context: d, now: time.Now(), spending: map[stepKey]meter.Usage{}}
}

// see keeps the last good look if this one failed.
func (s *scene) see(next snapshot) {
	s.err = next.err
	if s.err == nil {
		s.snapshot = next
	}
}

func (s *scene) usage(p factory.Pipeline) meter.Usage {
	for _, b := range p.Beads {
		if b.State == beads.Running {
			p.Usage = p.Usage.Add(s.spending[stepKey{p.ID, b.Step}])
		}
	}
	return p.Usage
}

// cost returns "" for no usage at all.
func cost(u meter.Usage) string {
	if u == (meter.Usage{}) {
		return ""
	}
	return text.Cost(u)
}

// span returns a duration as a glance takes it in.
func span(d time.Duration) string {
	switch s := int(max(0, d.Seconds())); {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	default:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	}
}

func (s *scene) spinner() string {
	return s.Paint(display.Active, s.Spinner[s.now.UnixMilli()/frameEvery.Milliseconds()%int64(len(s.Spinner))])
}

// dotted joins the parts that are not empty.
func dotted(d *display.Context, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(p string) bool { return p == "" }), d.Paint(display.Faint, " "+d.Dot+" "))
}

// hints pairs keys with what they do.
func hints(d *display.Context, pairs ...string) string {
	var parts []string
	for pair := range slices.Chunk(pairs, 2) {
		parts = append(parts, d.Paint(display.Strong, pair[0])+" "+d.Paint(display.Faint, pair[1]))
	}
	return dotted(d, parts...)
}

// spread puts one text at each end of a row. The left gives way.
func spread(d *display.Context, left, right string, width int) string {
	if right == "" {
		return d.Fit(left, width)
	}
	return d.Fit(d.Pad(left, width-display.Cells(right)-1)+" "+right, width)
}

// tally counts the pipelines by state, and sums their cost.
func (s *scene) tally() (states, total string) {
	var sum meter.Usage
	count := map[beads.PipelineState]int{}
	for _, p := range s.pipelines {
		count[p.State]++
		sum = sum.Add(s.usage(p))
	}
	part := func(state beads.PipelineState, tone display.Tone) string {
		if count[state] == 0 {
			return ""
		}
		return s.Paint(tone, fmt.Sprint(count[state], " ", state))
	}
	return dotted(s.Context, part(beads.PipelineIsRunning, display.Active), part(beads.PipelineIsPaused, display.Warning),
		part(beads.PipelineIsInterrupted, display.Warning), part(beads.PipelineIsCompleted, display.Good), part(beads.PipelineIsAborted, display.Bad)), cost(sum)
}
