package admin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/journal"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/project/loader"
	"github.com/ralphfactory/ralph-factory/internal/site"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/worker"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// newAdmin returns the admin of a new project, which is no repository and has no store yet.
func newAdmin(t *testing.T) Admin {
	t.Helper()
	folder, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root := project.Project(folder)
	dir, env := store.Dir(root.Path("state")), testkit.Env(t)
	runner := &worker.Runner{Store: dir, Env: env}
	s := site.Local(site.Host{Project: root, Store: dir, Env: env, Runner: runner})
	return Local(s, loader.Loader{Project: root, Store: dir, Env: env, Agents: loader.Agents{Project: root, Getenv: runner.Getenv}})
}

// archive returns the export of a project at /old, with these events numbered.
func archive(t *testing.T, events ...beads.Event) io.Reader {
	t.Helper()
	for i := range events {
		events[i].Seq = uint64(i + 1)
	}
	var exported bytes.Buffer
	w, err := journal.NewArchiver(&exported, "/old")
	if err := errors.Join(err, w.Add(events), w.Seal(0)); err != nil {
		t.Fatal(err)
	}
	return &exported
}

func started(id string, d beads.Definition) beads.Event {
	d.Workflow = &workflows.Workflow{Name: id, Steps: []workflows.Step{{ID: "a", Run: "true"}}}
	return beads.Event{Type: beads.PipelineStarted, Pipeline: id, Definition: &d}
}

func TestImportNamesEachPipelineThatCannotGoOn(t *testing.T) {
	a := newAdmin(t)
	history := func() io.Reader {
		return archive(t,
			started("shared", beads.Definition{Root: "/old"}),
			started("foreign", beads.Definition{Root: "/other"}),
			started("later", beads.Definition{Root: "/old", After: []string{"foreign"}}),
			started("remote", beads.Definition{Root: "/old", Home: "h"}),
			started("tree", beads.Definition{Root: "/old", Git: &beads.Git{Base: "abc"}}))
	}
	_, err := a.Import(t.Context(), history(), false)
	for _, want := range []string{"(foreign): it belongs to another", "(later): it comes after", "(remote): its files are on the cluster", "(tree): the commit"} {
		if !errors.Is(err, protocol.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if a.site.Store.Exists() {
		t.Error("a refused import made the store")
	}
	done, err := a.Import(t.Context(), history(), true)
	if got, want := fmt.Sprint(done, err), "{5 5 [shared] [foreign later remote tree]} <nil>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := a.Import(t.Context(), history(), true); err == nil || !strings.Contains(err.Error(), "already") {
		t.Errorf("a second import gives %v", err)
	}
}

func TestGCTakesTheLogsAndNotesOfWhatEndedInTime(t *testing.T) {
	a, noon := newAdmin(t), time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	own := beads.Definition{Root: "/old"}
	_, err := a.Import(t.Context(), archive(t,
		started("early", own), beads.Event{Type: beads.PipelineAborted, Pipeline: "early", Time: noon.Add(-time.Hour)},
		started("late", own), beads.Event{Type: beads.PipelineAborted, Pipeline: "late", Time: noon.Add(time.Hour)},
		started("open", own)), false)
	if err != nil {
		t.Fatal(err)
	}
	dir, ids := a.site.Store, []string{"early", "late", "open"}
	for _, id := range ids {
		testkit.Write(t, dir.Log(id, 1, "a"), "log")
		testkit.Write(t, dir.Note(id, 1, "start"), "note")
	}
	for _, dryRun := range []bool{true, false} {
		found, err := a.GC(t.Context(), noon, dryRun)
		if want := []Garbage{{Pipeline: "early", Path: dir.Logs("early")}}; err != nil || !slices.Equal(found, want) {
			t.Errorf("found %v: %v", found, err)
		}
		for _, id := range ids {
			if stays := dryRun || id != "early"; isDir(dir.Logs(id)) != stays || isDir(dir.Notes(id)) != stays {
				t.Errorf("with dryRun %v, the files of %s should stay: %v", dryRun, id, stays)
			}
		}
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	a := newAdmin(t)
	config := a.site.Project.ConfigFile()
	testkit.Write(t, config, "slots: 3\n")
	done, err := a.Init([]string{"task"})
	if got, want := fmt.Sprint(done.Written, done.Kept, err), "[.ralph/workflows/task.yaml docs/prompts/rules.md] [.ralph/config.yaml] <nil>"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := testkit.Read(config); got != "slots: 3\n" {
		t.Errorf("the configuration is now %q", got)
	}
}
