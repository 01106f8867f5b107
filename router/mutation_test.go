package router

import (
	"encoding/json"
	"flag"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

var mutants = flag.Bool("mutants", false, "check that the simulation catches faults that are put in on purpose")

func TestSimulationCatchesFaults(t *testing.T) {
	for _, m := range []struct{ name, file, right, wrong string }{
		{"an attempt too many", "../escalation/ladder.go", "round.Spent()+1 >= p.Attempts", "round.Spent() >= p.Attempts"},
		{"a repeated error is retried", "../escalation/ladder.go", "&& round.saw(f)", "&& false"},
		{"needs are ignored", "../internal/engine/fold/frontier.go", "if p.allFinal(b.Step.Needs) {", "if true {"},
		{"a pause holds nothing", "../internal/engine/fold/pipeline.go", "(!paused || b.begun())", "(!paused || true)"},
		{"a rung is skipped", "ladder.go", "c.emit(p, b, beads.Event{Type: beads.LadderHandoff, Ask: ask})", ""},
		{"a stale result counts", "completions.go", "|| b.Stale ", ""},
		{"a late result counts", "completions.go", "w.jobs[done.Job] != nil", "c.state.Pipeline(done.Job.Pipeline).Bead(done.Job.Step).Active != nil"},
		{"a lost order is not sent again", "workers.go", "case !held[id]:", "case false:"},
		{"a commit runs beside a script", "trees.go", "case mine.sole || theirs.sole:", "case false:"},
		{"a limit holds nobody back", "holds.go", "case hold.Until.After(c.now):", "case false:"},
		{"a rework keeps its findings back", "ladder.go", "Findings: judged[step.ID]}", "Findings: false}"},
		{"state changes outside the journal", "operator.go", "c.emit(p, nil, beads.Event{Type: beads.PipelinePaused, By: by})", "p.Handovers++"},
	} {
		t.Run(m.name, func(t *testing.T) {
			file, _ := filepath.Abs(m.file)
			source, dir := testkit.Read(file), t.TempDir()
			if !strings.Contains(source, m.right) {
				t.Fatalf("%s no longer holds %q", m.file, m.right)
			}
			if !*mutants {
				t.Skip("it builds the package once for each fault; give -mutants")
			}
			overlay, _ := json.Marshal(map[string]any{"Replace": map[string]string{file: dir + "/mutant.go"}})
			testkit.Write(t, dir+"/mutant.go", strings.Replace(source, m.right, m.wrong, 1))
			testkit.Write(t, dir+"/overlay.json", string(overlay))
			out, _ := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", dir+"/overlay.json", "-run", "^TestSimulation$", ".",
				"-rapid.checks=20000", "-rapid.shrinktime=0", "-rapid.nofailfile").CombinedOutput()
			if !strings.Contains(string(out), "--- FAIL: TestSimulation") {
				t.Errorf("it was not caught:\n%.2000s", out)
			}
		})
	}
}
