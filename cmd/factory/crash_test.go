package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

var crashRounds = flag.Int("crashes", 4, "how many projects TestKilledAtAnyMoment kills, three times each")

// chain is a workflow whose steps note each execution in a file.
func chain(steps int) string {
	w := "steps:\n"
	for i := range steps {
		w += fmt.Sprintf("  - {id: s%d, run: 'echo \"$RALPH_PIPELINE $RALPH_STEP\" >> ran; sleep 0.02'}\n", i)
	}
	return w
}

func TestKilledAtAnyMoment(t *testing.T) {
	t.Parallel()
	for round := range *crashRounds {
		t.Run(fmt.Sprint(round), killThriceAndResume)
	}
}

func killThriceAndResume(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"w.yaml": chain(8)})
	next := func() []string {
		if p.fields("id", "status", "--json") == "" {
			return []string{"run", "w.yaml", "w.yaml", "w.yaml"}
		}
		return []string{"resume"}
	}
	// accepted holds how often each step had run when its result was first seen accepted.
	accepted := map[string]int{}
	noteAccepted := func() {
		for line := range strings.Lines(p.fields("type pipeline step", "events")) {
			if step, ok := strings.CutPrefix(line, "step.done "); ok && accepted[step] == 0 {
				accepted[step] = strings.Count(p.read("ran"), step)
			}
		}
	}

	for range 3 {
		victim := p.start(next()...)
		time.Sleep(rand.N(250 * time.Millisecond)) // The moment itself is what is varied.
		_ = victim.cmd.Process.Kill()              // It may have finished.
		victim.wait()
		noteAccepted()
	}
	p.run(0, next()...)
	noteAccepted()

	p.expect("states", p.fields("state", "status", "--json"), strings.Repeat("completed\n", 3))
	if done := strings.Count(p.fields("type", "events"), "step.done"); done != 24 || len(accepted) != 24 {
		t.Errorf("%d results accepted for %d steps, want 24", done, len(accepted))
	}
	for step, times := range accepted {
		if now := strings.Count(p.read("ran"), step); now != times || now == 0 {
			t.Errorf("%s ran %d times, and %d when it was accepted", step, now, times)
		}
	}
}

func TestResumeEndsOnlyItsOwnOrphans(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("macOS is best effort")
	}
	p := newProject(t, map[string]string{"w.yaml": `steps:
  - id: a
    run: |
      if [ -e orphan ]; then ps -o state= -p "$(cat orphan)" | grep -v Z && exit 1; exit 0; fi
      env > environment
      (env -i setsid sh -c 'trap "" TERM; echo $$ > orphan; exec sleep 300' &)
      sleep 300
`})
	run := p.start("run", "w.yaml")
	orphan := p.pid("orphan")

	// A stranger that looks like the attempt in all but descent.
	stranger := p.command("300")
	stranger.Path, stranger.Env = "/bin/sleep", strings.Split(strings.TrimSpace(p.read("environment")), "\n")
	if err := stranger.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = stranger.Wait() })

	run.signal(syscall.SIGKILL)
	run.wait()
	if !testkit.Alive(orphan) {
		t.Fatal("the orphan died by itself")
	}
	p.run(0, "resume")
	if testkit.Alive(orphan) || !testkit.Alive(stranger.Process.Pid) {
		t.Errorf("orphan alive: %v; stranger alive: %v", testkit.Alive(orphan), testkit.Alive(stranger.Process.Pid))
	}
	p.expect("failures", p.fields("failure_type", "failures", "--json"), "interrupted\n")
}

func TestStepThatMustNotRunTwiceAsks(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{
		"w.yaml": `steps: {id: deploy, on_failure: {interrupted: escalate}, run: 'echo $$ >> pid; sleep 300'}`,
	})
	run := p.start("run", "w.yaml")
	orphan := p.pid("pid")
	run.signal(syscall.SIGKILL)
	run.wait()
	p.run(3, "resume")
	p.expect("asks", p.fields("failure_type reason", "asks", "--json"), "interrupted not_retryable\n")
	if strings.Count(p.read("pid"), "\n") != 1 || testkit.Alive(orphan) {
		t.Error("the step ran again, or runs on")
	}
}

func TestKilledAgentsChangesCountForItsReplacement(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"w.yaml": `agents:
  scripted: {use: command, command: '[ -e pid ] || { echo $$ > pid; sleep 300; }'}
steps: {id: a, agent: scripted, verify: test -s pid}
`})
	run := p.start("run", "w.yaml")
	p.pid("pid")
	run.signal(syscall.SIGKILL)
	run.wait()
	p.run(0, "resume")
}

func TestCommandsComeAndGoWithoutHarm(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"w.yaml": chain(4)})
	const runs = 6
	var commands sync.WaitGroup
	for range runs {
		commands.Go(func() {
			for _, args := range [][]string{{"status"}, {"run", "w.yaml"}, {"events"}} {
				if out, err := p.command(args...).CombinedOutput(); err != nil {
					t.Errorf("%v: %v\n%s", args, err, out)
				}
			}
		})
	}
	commands.Wait()
	p.expect("attempts", p.fields("state beads.attempts", "status", "--json"), strings.Repeat("completed 1,1,1,1\n", runs))
	if got := strings.Count(p.read("ran"), "\n"); got != 4*runs {
		t.Errorf("%d executions, want %d", got, 4*runs)
	}
}

func TestLargeInputsAndOutputs(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"w.yaml": `agents:
  scripted:
    use: command
    command: |
      if [ "$RALPH_ATTEMPT" = 1 ]; then
        yes ok | head -c 1000000; echo 'FAIL: TestNeedle'; yes ok | head -c 1000000; exit 1
      fi
      cat > prompt; cp "$RALPH_DIAGNOSTICS_FILE" diagnostics
steps:
  - id: a
    agent: scripted
    produces: prompt
    prompt: ` + strings.Repeat("x", 1200_000) + `
  - id: b
    run: ': ` + strings.Repeat("y", 200_000) + `; touch b'
`})
	p.run(0, "run", "w.yaml")
	if got := strings.Count(p.read("prompt"), "xx"); got != 600_000 {
		t.Errorf("the prompt has %d pairs of x", got)
	}
	if d := p.read("diagnostics"); len(d) > 20_000 || !strings.Contains(d, "TestNeedle") {
		t.Errorf("the diagnostics are %d bytes, or lack the error", len(d))
	}
	p.expect("after a replay", p.fields("state", "status", "--json"), "completed\n")
}
