package web

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

const greet = `description: Greet somebody.
inputs:
  who: {required: true, description: Whom to greet.}
  how: {default: Hello}
steps: {id: greet, run: 'echo "$RALPH_INPUT_HOW $RALPH_INPUT_WHO" > greeting'}`

func TestOnlyNamedWorkflowsStart(t *testing.T) {
	s := newSite(t)
	s.write(".ralph/workflows/greet.yaml", greet)
	s.write(".ralph/workflows/broken.yaml", "stepz: 1")
	s.write("stray.yaml", "steps: {id: a, run: 'true'}")
	mustContain(t, s.get("/api/v1/workflows"), `"Whom to greet."`, `"default": "Hello"`, "stepz", `"name": "build"`)
	for _, c := range []struct {
		status          int
		name, body, why string
	}{
		{http.StatusNotFound, "stray.yaml", "", "no workflow"},
		{http.StatusNotFound, ".ralph%2Fworkflows%2Fgreet.yaml", "", "no workflow"},
		{http.StatusBadRequest, "broken", "", "stepz"},
		{http.StatusBadRequest, "greet", "", "is required"},
		{http.StatusBadRequest, "greet", `{"input": {}}`, "unknown field"},
		{http.StatusBadRequest, "greet", `{"inputs": {"who": "x"}, "tasks": "../tasks.md"}`, "inside the project"},
	} {
		mustContain(t, s.call(c.status, http.MethodPost, "/api/v1/workflows/"+c.name+"/run", c.body), c.why)
	}
	s.call(http.StatusForbidden, http.MethodPost, "/api/v1/workflows/greet/run", `{"inputs": {"who": "x"}}`, "Origin: http://elsewhere.example")
	if got := s.get("/api/v1/pipelines"); got != "[]\n" {
		t.Errorf("it started %s", got)
	}
}

func TestBrowserStartsAWorkflowWhoseDefaultFails(t *testing.T) {
	s := newSite(t)
	s.write(".ralph/workflows/read.yaml", `inputs: {file: {default: missing.md}}
agents: {a: {use: command, command: 'echo read > out'}}
steps: {id: a, agent: a, prompt: Read, attachments: '{{inputs.file}}', produces: out}`)
	s.write("there.md", "Hello")
	b := s.visit("start")
	b.sees(".caution", "missing.md does not exist")
	b.click("[name=input-file]")
	b.press("there.md")
	b.click("[data-action=start]")
	b.sees(".heading .badge", "Completed")
}

func TestBrowserStartsAndSteers(t *testing.T) {
	s := newSite(t)
	s.write(".ralph/workflows/greet.yaml", greet)
	b := s.visit("pipelines")
	b.click("a[href='#/start']")
	b.click("[name=input-who]")
	b.press("$(whoami) <b>")
	b.click("[data-action=start]")
	b.sees(".heading .badge", "Completed")
	mustContain(t, testkit.Read(filepath.Join(s.dir, "greeting")), "Hello $(whoami) <b>")

	s.run("long", "steps: [{id: first, run: 'until test -e go; do sleep 0.05; done'}, {id: second, run: 'sleep 600'}]")
	b.open("pipelines/long")
	b.click("[data-action=pause]")
	b.sees("[data-action=resume]", "")
	s.write("go", "")
	b.sees(".reasons", "Paused by hand")
	b.click("[data-action=resume]")
	b.sees(".node.running", "second")
	b.click("[data-action=cancel]")
	b.click("[data-action=confirm]")
	s.await("long", beads.PipelineIsAborted)
	mustContain(t, s.call(http.StatusConflict, http.MethodPost, "/api/v1/pipelines/long/resume", ""), "already aborted")
}
