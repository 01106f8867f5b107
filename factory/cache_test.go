package factory

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/operator/handoff"
	"github.com/ralphfactory/ralph-factory/internal/operator/notify"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// cachedProject is one whose journal is long enough to have a cache.
type cachedProject struct {
	t   *testing.T
	dir string
}

func newCachedProject(t *testing.T) cachedProject {
	p := cachedProject{t, t.TempDir()}
	for name, workflow := range map[string]string{
		"long":  "steps: {id: a, run: 'echo out # " + strings.Repeat("x", 50<<10) + "'}",
		"paid":  `steps: {id: a, run: 'echo ''{"usage": {"input_tokens": 7, "cost_usd": 0}}'' > $RALPH_RESULT_FILE'}`,
		"flaky": "steps: {id: a, backoff: 1ms, run: 'echo error: flaky; test $RALPH_ATTEMPT = 2'}",
		"fails": "steps: [{id: z, run: 'true'}, {id: a, attempts: 1, run: 'echo error: no key; test -e key'}]",
		"waits": "steps: [{id: a, run: 'true'}, {id: b, approve: ok}, {id: c, run: 'true'}]",
	} {
		testkit.Write(t, filepath.Join(p.dir, name+".yaml"), workflow)
	}
	p.run("paid", "flaky", "fails", "waits")
	testkit.Write(t, filepath.Join(p.dir, "key"), "")
	p.answer("fails", beads.Retry)
	if err := os.Remove(filepath.Join(p.dir, "key")); err != nil {
		t.Fatal(err)
	}
	p.run("fails")
	p.answer("fails", beads.Abort)
	p.run("fails")
	p.grow()
	return p
}

func (p cachedProject) drive(start func(*Factory) error) (events []Event) {
	f := open(p.t, p.dir)
	err := start(f)
	if err == nil {
		_, err = f.Follow(p.t.Context(), FollowOptions{OnEvent: func(e Event) { events = append(events, e) }})
	}
	if err := errors.Join(err, f.Close(p.t.Context())); err != nil {
		p.t.Fatal(err)
	}
	return events
}

func (p cachedProject) run(workflows ...string) {
	for i := range workflows {
		workflows[i] += ".yaml"
	}
	p.drive(func(f *Factory) error {
		_, err := f.Submit(p.t.Context(), Submission{Workflows: workflows})
		return err
	})
}

func (p cachedProject) answer(pipeline string, action beads.Action) []Event {
	return p.drive(func(f *Factory) error {
		must(f.Answer(p.t.Context(), Answer{Ask: pipeline, Action: action, Note: "make the key"}))
		_, err := f.Resume(p.t.Context(), pipeline)
		return err
	})
}

// grow has the cache written anew.
func (p cachedProject) grow() {
	before, _ := os.ReadFile(p.cache())
	p.run("long", "long", "long")
	must(open(p.t, p.dir).Recent(p.t.Context()))
	if bytes.Equal(before, must(os.ReadFile(p.cache()))) {
		p.t.Fatal("the cache has not caught up")
	}
}

func (p cachedProject) cache() string { return filepath.Join(p.dir, "state", "journal.cache") }

// view reads something of a factory.
type view func(*Factory) (any, error)

// views returns one of each kind or more, by name.
func (p cachedProject) views() map[string]view {
	ctx := p.t.Context()
	board := func(after uint64) view {
		return func(f *Factory) (any, error) {
			return site.Read(ctx, f.site.Client, func(v site.View) (any, error) { return notify.BoardOf(v.State, after), nil })
		}
	}
	all := map[string]view{
		"pipelines":      func(f *Factory) (any, error) { return f.Pipelines(ctx) },
		"some pipelines": func(f *Factory) (any, error) { return f.Pipelines(ctx, "flaky", "paid") },
		"asks":           func(f *Factory) (any, error) { return f.Asks(ctx) },
		"failures":       func(f *Factory) (any, error) { return f.Failures(ctx, FailureFilter{}) },
		"some failures":  func(f *Factory) (any, error) { return f.Failures(ctx, FailureFilter{Pipeline: "flaky"}) },
		"causes":         func(f *Factory) (any, error) { return f.Causes(ctx, FailureFilter{}) },
		"usage":          func(f *Factory) (any, error) { return f.Usage(ctx, time.Time{}) },
		"hourly usage":   func(f *Factory) (any, error) { return f.HourlyUsage(ctx, time.Time{}) },
		"recent":         func(f *Factory) (any, error) { return f.Recent(ctx) },
		"detail":         func(f *Factory) (any, error) { return f.Detail(ctx, "paid") },
		"last event":     func(f *Factory) (any, error) { return f.site.Client.LastSeq(ctx) },
		"whole board":    board(0),
		"board of Asks":  board(math.MaxUint64),
		"report": func(f *Factory) (any, error) {
			report, err := f.Report(ctx, ReportOptions{})
			report.Time = time.Time{}
			return report, err
		},
		"lessons' readers": func(f *Factory) (any, error) {
			_, err := f.AddLesson(ctx, Lesson{Scope: "workflow", Name: "unknown", Text: "advice"})
			return err.Error(), nil
		},
	}
	for _, pipeline := range must(open(p.t, p.dir).Pipelines(ctx)) {
		all["pipeline "+pipeline.ID] = func(f *Factory) (any, error) { return f.site.Client.Pipeline(ctx, pipeline.ID[:10]) }
		if pipeline.Name != "fails" {
			continue
		}
		all["handoff "+pipeline.ID] = func(f *Factory) (any, error) {
			return site.Read(ctx, f.site.Client, func(v site.View) (any, error) {
				failed := v.Pipeline(pipeline.ID)
				ask := failed.Asks[0]
				return handoff.Page(failed, ask, v.History().Precedent(ask.Fingerprint, ask.Opened), "", "", ""), nil
			})
		}
	}
	return all
}

// read takes a view from a factory of its own, which has loaded nothing for another.
func (p cachedProject) read(v view) string {
	return string(must(json.Marshal(must(v(open(p.t, p.dir))))))
}

func (p cachedProject) compareViews(when string) {
	p.t.Helper()
	views, cache := p.views(), string(must(os.ReadFile(p.cache())))
	for name, v := range views {
		testkit.Write(p.t, p.cache(), cache)
		with := p.read(v)
		// A folder in the cache's place keeps the Router from writing one for the reader.
		if err := errors.Join(os.Remove(p.cache()), os.Mkdir(p.cache(), 0o700)); err != nil {
			p.t.Fatal(err)
		}
		if without := p.read(v); with != without {
			p.t.Errorf("%s, %s gives\n%.2000s\nwith the cache, and without it\n%.2000s", when, name, with, without)
		}
		if err := os.Remove(p.cache()); err != nil {
			p.t.Fatal(err)
		}
	}
	testkit.Write(p.t, p.cache(), cache)
}

func TestViewsAreTheSameWithAndWithoutTheCache(t *testing.T) {
	p := newCachedProject(t)
	p.compareViews("when it is new")

	events := p.answer("waits", beads.Approve)
	if i := slices.IndexFunc(events, func(e Event) bool { return e.Type == beads.StepDone }); i < 0 || events[i].Bead.Step != "c" {
		t.Errorf("the resumed pipeline told %+v", events)
	}
	p.run("flaky")
	p.compareViews("when it lags")
	p.grow()
	p.compareViews("when it has been added to")
}

func TestDamagedCacheIsRebuilt(t *testing.T) {
	p := newCachedProject(t)
	report, cache := p.views()["report"], must(os.ReadFile(p.cache()))
	want := p.read(report)
	flipped := bytes.Clone(cache)
	flipped[len(flipped)-10] ^= 1
	foreign := must(os.ReadFile(newCachedProject(t).cache()))
	for name, bad := range map[string][]byte{"empty": nil, "cut": cache[:len(cache)/2], "flipped": flipped, "another store's": foreign} {
		testkit.Write(t, p.cache(), string(bad))
		if got := p.read(report); got != want {
			t.Errorf("%s: got %.2000s", name, got)
		}
		if bytes.Equal(must(os.ReadFile(p.cache())), bad) {
			t.Errorf("%s: it was not rebuilt", name)
		}
	}
}

func TestCacheHidesNoDamageToTheJournal(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"a flipped bit": func(block []byte) []byte { block[len(block)/3] ^= 1; return block },
		"a lost tail":   func(block []byte) []byte { return block[:len(block)-100] },
	} {
		t.Run(name, func(t *testing.T) {
			p := newCachedProject(t)
			block := must(filepath.Glob(filepath.Join(p.dir, "state/nats/jetstream/*/streams/*/msgs/1.blk")))[0]
			testkit.Write(t, block, string(damage(must(os.ReadFile(block)))))
			for range 2 {
				if _, err := open(t, p.dir).Recent(t.Context()); !errors.Is(err, journal.ErrDamaged) {
					t.Errorf("got %v", err)
				}
			}
		})
	}
}

func TestRecentLeavesOutWhatEndedEarlier(t *testing.T) {
	p := newCachedProject(t)
	p.run(slices.Repeat([]string{"paid"}, recentPipelines-1)...)
	p.answer("waits", beads.Approve)
	recent := must(open(t, p.dir).Recent(t.Context()))
	var names []string
	for _, pipeline := range recent.Pipelines {
		names = append(names, pipeline.Name)
	}
	if got, want := fmt.Sprint(names, recent.Earlier), "[waits fails"+strings.Repeat(" paid", recentPipelines-1)+"] 7"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
