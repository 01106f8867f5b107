package main

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// BenchmarkTwoPipelines compares one command that runs two equal pipelines with
// two commands that run one each, in turn. Each step sleeps and commits a file.
func BenchmarkTwoPipelines(b *testing.B) {
	dir, env := b.TempDir(), testkit.Env(b)
	testkit.Write(b, filepath.Join(dir, "w.yaml"), `workspace: worktree
steps:
  - {id: a, run: &step sleep 3; touch $RALPH_STEP}
  - {id: b, run: *step}
  - {id: c, run: *step}
`)
	timed := func(program string, args ...string) time.Duration {
		cmd := exec.CommandContext(b.Context(), program, args...)
		cmd.Dir, cmd.Env = dir, env
		began := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %v\n%s", args, err, out)
		}
		return time.Since(began)
	}
	timed("/bin/sh", "-ec", commitAll)
	var together, inTurn time.Duration
	for b.Loop() {
		together += timed(factoryPath(), "run", "w.yaml", "w.yaml")
		inTurn += timed(factoryPath(), "run", "w.yaml") + timed(factoryPath(), "run", "w.yaml")
	}
	b.ReportMetric(together.Seconds()/float64(b.N), "s-together")
	b.ReportMetric(inTurn.Seconds()/float64(b.N), "s-in-turn")
	b.ReportMetric(100*together.Seconds()/inTurn.Seconds(), "%-of-sequential")
}
