package web

import (
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/ui/jsonview"
)

func TestListsAreTheCommands(t *testing.T) {
	s := newSite(t)
	if got := s.get("/api/v1/pipelines"); got != "[]\n" {
		t.Errorf("with no pipelines: %s", got)
	}
	s.await(s.run("w", stuck), beads.PipelineIsPaused)

	pipelines, err1 := s.factory.Pipelines(t.Context())
	asks, err2 := s.factory.Asks(t.Context())
	failures, err3 := s.factory.Failures(t.Context(), factory.FailureFilter{})
	causes, err4 := s.factory.Causes(t.Context(), factory.FailureFilter{})
	var want strings.Builder
	if err := errors.Join(err1, err2, err3, err4,
		jsonview.Pipelines(&want, pipelines), jsonview.Asks(&want, asks), jsonview.Failures(&want, failures), jsonview.Causes(&want, causes)); err != nil {
		t.Fatal(err)
	}
	got := s.get("/api/v1/pipelines") + s.get("/api/v1/asks?pipeline=w") + s.get("/api/v1/failures?step=build") + s.get("/api/v1/failures/causes")
	if diff := cmp.Diff(want.String(), got); diff != "" {
		t.Error(diff)
	}
	later := "?since=" + time.Now().UTC().Add(time.Hour).Format(time.RFC3339)
	for _, path := range []string{"failures?step=prepare", "failures?type=timeout", "failures" + later, "usage/hourly" + later} {
		if got := s.get("/api/v1/" + path); got != "[]\n" {
			t.Errorf("%s: %s", path, got)
		}
	}
}

func TestDetailHasNeedsAndJobs(t *testing.T) {
	s := newSite(t)
	s.await(s.run("w", stuck), beads.PipelineIsPaused)
	type job struct {
		Attempt         int
		Agent, Response string
	}
	type bead struct {
		Step, State string
		Needs       []string
		Jobs        []job
	}
	got := decode[struct{ Beads []bead }](t, s.get("/api/v1/pipelines/w"))
	want := []bead{
		{"prepare", "done", []string{}, []job{{Attempt: 1}}},
		{"build", "paused", []string{"prepare"}, []job{{1, "builder", "retry"}, {2, "builder", "escalate"}}},
		{"finish", "pending", []string{"build"}, []job{}},
	}
	if diff := cmp.Diff(want, got.Beads); diff != "" {
		t.Error(diff)
	}
}

func TestDetailTellsVoidJobs(t *testing.T) {
	s := newSite(t)
	s.run("w", `steps:
  - {id: build, run: 'if [ -e built ]; then echo yes > again; sleep 600; fi; touch built'}
  - {id: ship, approve: Ship, on_reject: {goto: build}}`)
	s.await("w", beads.PipelineIsPaused)
	voids := func() string {
		return fmt.Sprint(decode[struct {
			Beads []struct{ Jobs []struct{ Void bool } }
		}](t, s.get("/api/v1/pipelines/w")).Beads[0].Jobs)
	}
	mustContain(t, voids(), "[{false}]")
	s.call(http.StatusOK, http.MethodPost, "/api/v1/asks/w/answer", `{"action": "reject"}`)
	testkit.Await(t, "the rework", func() bool { return testkit.Read(filepath.Join(s.dir, "again")) != "" })
	mustContain(t, voids(), "[{true} {false}]")
	if _, err := s.factory.Cancel(t.Context(), "w"); err != nil {
		t.Fatal(err)
	}
	mustContain(t, voids(), "[{true} {true}]")
}

func TestAnswering(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{"a", "b", "c"} {
		s.await(s.run(name, stuck), beads.PipelineIsPaused)
	}
	for body, why := range map[string]string{
		"":                                "must be JSON",
		`{"action": "retry", "not": "x"}`: "unknown field",
		`{"action": "rety"}`:              "unknown action",
		`{"action": "approve"}`:           "approve",
		`{"action": "retry", "note": "` + strings.Repeat("x", 65<<10) + `"}`: "at most 64 KiB",
	} {
		mustContain(t, s.call(http.StatusBadRequest, http.MethodPost, "/api/v1/asks/a/answer", body), why)
	}
	const answer = `{"action": "retry", "note": "Say swordfish"}`
	mustContain(t, s.call(http.StatusOK, http.MethodPost, "/api/v1/asks/a/answer", answer), `"step":"build"`)
	mustContain(t, s.call(http.StatusConflict, http.MethodPost, "/api/v1/asks/a/answer", `{"action": "abort"}`), "retry")

	outcomes := decode[[]struct{ Error *string }](t, s.call(http.StatusOK, http.MethodPost, "/api/v1/asks/b/answer-alike", answer))
	if len(outcomes) != 2 || outcomes[0].Error != nil || outcomes[1].Error != nil {
		t.Errorf("got %+v", outcomes)
	}
	for _, name := range []string{"a", "b", "c"} {
		s.await(name, beads.PipelineIsCompleted)
	}
}

func TestBadRequestsSayWhy(t *testing.T) {
	s := newSite(t)
	s.await(s.run("w", "steps: {id: a, run: 'true'}"), beads.PipelineIsCompleted)
	for path, want := range map[string]struct {
		status int
		why    string
	}{
		"pipelines/nothing":          {http.StatusNotFound, "no pipeline"},
		"pipelines/nothing/output":   {http.StatusNotFound, "no pipeline"},
		"pipelines/w/logs?step=b":    {http.StatusNotFound, "no step"},
		"pipelines/w/diff":           {http.StatusNotFound, "own folder"},
		"pipelines/w/logs?attempt=0": {http.StatusBadRequest, "attempt must be"},
		"pipelines/w/logs?tail=x":    {http.StatusBadRequest, "tail must be"},
		"failures?type=eror":         {http.StatusBadRequest, "unknown failure type"},
		"usage?since=lately":         {http.StatusBadRequest, "lately"},
		"events?after=-1":            {http.StatusBadRequest, "seq"},
	} {
		mustContain(t, decode[struct{ Error string }](t, s.call(want.status, http.MethodGet, "/api/v1/"+path, "")).Error, want.why)
	}
}

func TestLogs(t *testing.T) {
	s := newSite(t)
	s.await(s.run("w", `steps: {id: a, run: 'printf "first\n\033[31mlast\033[0m\a\n"'}`), beads.PipelineIsCompleted)
	for query, want := range map[string]string{
		"step=a":          "first\n\x1b[31mlast\x1b[0m\a\n",
		"step=a&tail=100": "first\nlast\\x07",
		"step=a&tail=18":  "…st\nlast\\x07",
	} {
		if got := s.get("/api/v1/pipelines/w/logs?" + query); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestDiffHoldsUncommittedWork(t *testing.T) {
	s := newSite(t)
	s.commit()
	written := filepath.Join(t.TempDir(), "written")
	s.run("w", "workspace: worktree\nsteps: {id: a, run: 'echo draft > new.txt; echo yes > "+written+"; sleep 600'}")
	testkit.Await(t, "the file", func() bool { return testkit.Read(written) != "" })
	mustContain(t, s.get("/api/v1/pipelines/w/diff"), "+++ b/new.txt", "+draft")
}

func TestMetrics(t *testing.T) {
	s := newSite(t)
	s.await(s.run("w", stuck), beads.PipelineIsPaused)
	s.restart()
	mustContain(t, s.get("/metrics"),
		`ralph_pipelines{state="paused"} 1`, `ralph_pipelines{state="running"} 0`, `ralph_steps{state="done"} 1`, "ralph_attempts_total 3\n",
		`ralph_asks_open{kind="failure"} 1`, `ralph_failures_total{type="error"} 2`, `ralph_failures_total{type="timeout"} 0`,
		`ralph_tokens_total{agent="builder",direction="input"} 1800`, `ralph_cost_usd_total{agent="builder"} 0.5`, "go_goroutines")
}
