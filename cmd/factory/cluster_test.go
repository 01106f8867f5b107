package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

func contains(t testing.TB, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s lacks %q:\n%s", what, want, got)
	}
}

var clusterProject = map[string]string{
	".gitignore": "built\n",
	".ralph/config.yaml": `defaults: {backoff: 1ms}
agents:
  writer: {use: command, command: 'cat > prompt; echo $WORKER > first; echo ignored > built; env > env'}`,
	"across.yaml": `land: merge
steps:
  - {id: write, runs_on: a, agent: writer, produces: [first, built]}
  - {id: read, runs_on: b, run: 'echo $(cat first built) $WORKER | tee second'}`,
	"asks.yaml":    "steps: {id: a, runs_on: a, attempts: 1, run: 'test -e partial || { echo $WORKER > partial; echo oops; exit 1; }; echo $WORKER >> partial'}",
	"unfit.yaml":   "steps: {id: a, runs_on: gpu, run: 'true'}",
	"slow.yaml":    `steps: {id: a, runs_on: b, run: 'echo started | tee to-commit; echo $WORKER >> "$RALPH_INPUT_DIR/runs"; until [ -e "$RALPH_INPUT_DIR/go" ]; do sleep 0.05; done'}` + "\ninputs: {dir: }",
	"task.yaml":    "steps: {id: a, run: 'ls > $RALPH_TASK.saw'}",
	"stories.json": `{"userStories": [{"id": "A", "title": "a", "passes": false}, {"id": "B", "title": "b", "dependsOn": ["A"], "passes": false}]}`,
}

func TestClusterSharesNoDisk(t *testing.T) {
	t.Parallel()
	c := startCluster(t, []string{"--labels", "a"}, []string{"--labels", "b"})
	p := c.checkout(clusterProject)
	contains(t, "doctor", p.run(0, "doctor").stdout.String(), "every write is synced on 3 servers")

	t.Log("a step reads what the one before wrote on another worker, with a lesson that is in no commit")
	p.run(0, "lessons", "add", "--agent", "writer", "Mind the gap.")
	p.run(0, "run", "across.yaml")
	p.expect("the merged work", p.read("second"), "worker1 ignored worker2\n")
	contains(t, "the prompt", p.read("prompt"), "Mind the gap.")
	contains(t, "the log", p.run(0, "logs", "across", "read").stdout.String(), "worker1 ignored worker2")
	if env := p.read("env"); strings.Contains(env, clusterPassword) || strings.Contains(env, "NATS") {
		t.Errorf("a step got the way into the cluster:\n%s", env)
	}

	t.Log("a failed attempt's partial work outlives its worker, and the branch arrives")
	p.run(3, "run", "asks.yaml")
	contains(t, "the handoff page", testkit.Read(strings.TrimSpace(p.fields("handoff", "asks", "--json"))), "oops")
	contains(t, "the diff", p.run(0, "diff", "asks").stdout.String(), "+worker1")
	c.signal("worker1", syscall.SIGTERM)
	_ = c.running["worker1"].Wait()
	c.start("worker3", "worker", "--labels", "a")
	p.run(0, "answer", "asks", "retry")
	p.run(0, "resume", "asks")
	p.expect("the branch", p.shell("git show "+strings.TrimSpace(p.fields("branch", "status", "asks", "--json"))+":partial"), "worker1\nworker3\n")

	t.Log("a task starts from its dependency's work, and both are ticked here")
	p.run(0, "run", "task.yaml", "--tasks", "stories.json")
	contains(t, "what B saw", p.shell("git show "+strings.TrimSpace(p.fields("branch", "status", "B", "--json"))+":B.saw"), "A.saw")
	if strings.Contains(p.read("stories.json"), "false") {
		t.Error("a task is not ticked:", p.read("stories.json"))
	}

	t.Log("status says when no worker fits, and the work does not end with the command")
	unfit := p.start("run", "unfit.yaml")
	testkit.Await(t, "the pipeline", func() bool { return strings.Contains(p.fields("stalled", "status", "--json"), "needs the labels gpu") })
	unfit.signal(syscall.SIGINT)
	unfit.exits(130)
	c.start("worker4", "worker", "--labels", "gpu,big")
	testkit.Await(t, "the new worker", func() bool { return p.fields("state", "status", "unfit", "--json") == "completed\n" })

	t.Log("a worker that is told to stop lets its attempt end, which outlasts both Routers too")
	dir := t.TempDir()
	slow := p.start("run", "slow.yaml", "--set", "dir="+dir)
	testkit.Await(t, "the log to arrive", func() bool { return strings.Contains(p.start("logs", "slow").output(), "started") })
	c.signal("worker2", syscall.SIGTERM)
	for _, router := range routers {
		c.signal(router, syscall.SIGKILL)
	}
	p.expect("status without a Router", p.fields("beads.state", "status", "slow", "--json"), "running\n")
	for _, router := range routers {
		c.start(router, router, "--debug")
	}
	c.leader()
	testkit.Write(t, filepath.Join(dir, "go"), "")
	slow.exits(0)
	p.expect("executions", testkit.Read(filepath.Join(dir, "runs")), "worker2\n")
	if err := c.running["worker2"].Wait(); err != nil {
		t.Error("the worker did not end well:", err)
	}

	t.Log("another factory on the cluster sees none of this")
	p.expect("its status", p.run(0, "status", "--json", "--factory", "other").stdout.String(), "[]\n")
	contains(t, "the error", p.with("RALPH_NATS_PASSWORD=wrong").run(1, "status").stderr.String(), "Authorization")
}

func TestClusterNotifiesOnce(t *testing.T) {
	t.Parallel()
	p := startCluster(t, []string{}).checkout(map[string]string{
		".ralph/config.yaml": "notify: {command: 'echo $RALPH_EVENT >> told'}",
		"w.yaml":             "steps: {id: a, approve: ok}",
	})
	p.run(3, "run", "w.yaml")
	p.run(3, "resume")
	p.run(0, "cancel", "w")
	p.expect("what was told", p.read("told"), "ask\naborted\n")
}

func TestWorkerThatFellSilentStopsItsAttemptWhenItComesBack(t *testing.T) {
	t.Parallel()
	c, dir := startCluster(t, nil), t.TempDir()
	p := c.checkout(map[string]string{"w.yaml": `inputs: {dir: }
steps: {id: a, run: 'echo $WORKER > by; [ $WORKER = worker2 ] || { echo $$ > "$RALPH_INPUT_DIR/pid"; sleep 300; }'}`})
	run := p.start("run", "w.yaml", "--set", "dir="+dir)
	pid := testkit.AwaitPID(t, filepath.Join(dir, "pid"))
	c.signal("worker1", syscall.SIGSTOP)
	c.start("worker2", "worker")
	run.exits(0)
	events := p.fields("type", "events")

	c.signal("worker1", syscall.SIGCONT)
	testkit.Await(t, "the first attempt to be stopped", func() bool { return !testkit.Alive(pid) })
	c.signal("worker1", syscall.SIGTERM) // It ends once the Router has dealt with its late result.
	_ = c.running["worker1"].Wait()
	p.expect("the journal", p.fields("type", "events"), events)
	p.expect("failures", p.fields("failure_type", "failures", "--json"), "interrupted\n")
	p.expect("the branch", p.shell("git show "+strings.TrimSpace(p.fields("branch", "status", "--json"))+":by"), "worker2\n")
}

func TestClusterOutOfReachIsSaidAtOnce(t *testing.T) {
	t.Parallel()
	closed := (&composed{t: t, addresses: map[string]string{}}).address("nothing")
	p := newProject(t, map[string]string{"w.yaml": "steps: {id: a, run: 'true'}"}).with("RALPH_NATS_URL=nats://user:hunter2@" + closed)
	for _, command := range [][]string{{"status"}, {"run", "w.yaml"}, {"answer", "a", "retry"}, {"worker"}} {
		stderr := p.run(1, command...).stderr.String()
		if !strings.Contains(stderr, "cannot connect to NATS at nats://"+closed) || strings.Contains(stderr, "hunter2") {
			t.Errorf("%v: %s", command, stderr)
		}
	}
}

// faults each take something from the cluster, and return how to bring it back.
var faults = []struct {
	name   string
	strike func(*composed) (mend func())
}{
	{"kill the Router", func(c *composed) func() {
		router := c.leader()
		c.signal(router, syscall.SIGKILL)
		return func() { c.start(router, router, "--debug") }
	}},
	{"freeze the Router", func(c *composed) func() {
		router := c.leader()
		c.signal(router, syscall.SIGSTOP)
		return func() { c.signal(router, syscall.SIGCONT) }
	}},
	{"kill a worker", func(c *composed) func() {
		c.signal("worker1", syscall.SIGKILL)
		return func() { c.start("worker1", "worker") }
	}},
	{"kill the NATS leader", func(c *composed) func() {
		node := c.journalLeader()
		c.signal(node, syscall.SIGKILL)
		return func() { c.start(node, node) }
	}},
}

const (
	loadSize = 200
	// Its pipelines leave a mark for each execution. They work in place, which keeps git out of the measure.
	loadWorkflow = `workspace: shared
inputs: {marks: }
x-step: &step {run: 'echo $RALPH_PIPELINE $RALPH_STEP >> "$RALPH_INPUT_MARKS"; sleep 0.1'}
steps: [{id: a, <<: *step}, {id: b, <<: *step}]`
)

// underLoad strikes a fault in the middle of a load, and returns the longest time for which no step was done.
func underLoad(t testing.TB, c *composed, p *project, strike func(*composed) func()) time.Duration {
	t.Helper()
	p.run(3, "run", "asks.yaml")
	before := strings.Count(p.fields("type", "events"), "\n")
	marks := filepath.Join(t.TempDir(), "marks")
	load := p.start(slices.Concat([]string{"run", "--set", "marks=" + marks}, slices.Repeat([]string{"load.yaml"}, loadSize))...)
	testkit.Await(t, "the load to be under way", func() bool { return strings.Count(testkit.Read(marks), "\n") > loadSize/4 })
	mend := strike(c)
	p.run(0, "answer", "asks", "approve")
	if at := strings.Count(testkit.Read(marks), "\n"); at < 2*loadSize {
		testkit.Await(t, "work to move again", func() bool { return strings.Count(testkit.Read(marks), "\n") > min(at+20, 2*loadSize-1) })
	}
	mend()
	load.exits(0)

	var (
		done, starts = map[string]int{}, map[string]int{}
		last         time.Time
		stall        time.Duration
	)
	for _, line := range slices.Collect(strings.Lines(p.fields("time type pipeline step", "events")))[before:] {
		fields := strings.Fields(line)
		switch step := fields[2] + " " + fields[3]; {
		case fields[1] == "attempt.started" && done[step] > 0:
			t.Errorf("%s started again after it was done", step)
		case fields[1] == "attempt.started":
			starts[step]++
		case fields[1] == "step.done" && starts[step] > 0:
			done[step]++
			at, _ := time.Parse(time.RFC3339Nano, fields[0])
			if !last.IsZero() {
				stall = max(stall, at.Sub(last))
			}
			last = at
		}
	}
	for step, n := range done {
		if ran := strings.Count(testkit.Read(marks), step+"\n"); n != 1 || ran < 1 || ran > starts[step] {
			t.Errorf("%s: accepted %d times, run %d times, started %d times", step, n, ran, starts[step])
		}
	}
	if len(done) != 2*loadSize {
		t.Errorf("%d steps are done, want %d", len(done), 2*loadSize)
	}
	return stall
}

func loadedCluster(t testing.TB) (*composed, *project) {
	t.Helper()
	c := startCluster(t, nil, nil, nil)
	return c, c.checkout(map[string]string{"load.yaml": loadWorkflow, "asks.yaml": "workspace: shared\nsteps: {id: a, approve: Go on}"})
}

func TestClusterSurvivesFaultsUnderLoad(t *testing.T) {
	t.Parallel()
	c, p := loadedCluster(t)
	for _, fault := range faults {
		t.Log(fault.name, "stalled the work for", underLoad(t, c, p, fault.strike))
	}
}

// BenchmarkFailover reports the longest time for which no step was done.
func BenchmarkFailover(b *testing.B) {
	for _, fault := range faults {
		b.Run(fault.name, func(b *testing.B) {
			var longest time.Duration
			for b.Loop() {
				c, p := loadedCluster(b)
				longest = max(longest, underLoad(b, c, p, fault.strike))
			}
			b.ReportMetric(longest.Seconds(), "s-stalled")
		})
	}
}

// BenchmarkWorkers runs pipelines of ten steps on workers with four slots each.
func BenchmarkWorkers(b *testing.B) {
	for _, workers := range []int{1, 10, 100} {
		for _, work := range []struct {
			name, script string
			pipelines    int
		}{{"sleep", "sleep 1", 4 * workers}, {"true", "'true'", 400}} {
			b.Run(fmt.Sprintf("%s/%d", work.name, workers), func(b *testing.B) {
				workflow := "workspace: shared\nsteps:\n"
				for i := range 10 {
					workflow += fmt.Sprintf("  - {id: s%d, run: %s}\n", i, work.script)
				}
				p := startCluster(b, make([][]string, workers)...).checkout(map[string]string{"w.yaml": workflow})
				run := append([]string{"run"}, slices.Repeat([]string{"w.yaml"}, work.pipelines)...)
				p.run(0, run...) // By its end every worker has come up.
				for b.Loop() {
					p.run(0, run...)
				}
				b.ReportMetric(float64(b.N*work.pipelines*10)/b.Elapsed().Seconds(), "steps/s")
			})
		}
	}
}
