package worker

import (
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/worker/internal/jobtest"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/meter"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func newRunner(p *jobtest.Project) *Runner {
	return &Runner{Store: p.Host.Store, Env: p.Env, Adapter: p.Host.Adapter, Logger: zerolog.Nop()}
}

func run(t *testing.T, p *jobtest.Project, job *protocol.Job) protocol.Completion {
	t.Helper()
	job.Root = p.Dir
	done := newRunner(p).Run(t.Context(), job, launch.Watch{Spending: t.Context(), Used: func(meter.Usage) {}})
	if done.Job != job.ID {
		t.Errorf("the completion is for %v", done.Job)
	}
	return done
}

func TestEachModeDoesItsOwnPartOfAStep(t *testing.T) {
	p := jobtest.New(t, "")
	inMode := func(mode beads.Mode) protocol.Completion {
		job := p.JobInWorktree()
		job.Mode, job.Output, job.Place.Land = mode, "so far", workflows.LandMerge
		job.Step.When, job.Step.Produces, job.Step.Units = "exit 4", []string{"out"}, []workflows.Unit{{ID: "u"}}
		job.Agent.Command = `if [ $RALPH_MODE = split ]; then echo '{"chunks": ["a", "b"]}'; else echo x > out; echo '{"summary": "wrote"}'; fi > "$RALPH_RESULT_FILE"`
		return run(t, p, job)
	}
	jobtest.Expect(t, inMode(beads.Check).Result.Failure, "lost_result: produces: out does not exist")
	for _, c := range []struct {
		mode  beads.Mode
		holds func(protocol.Completion) bool
	}{
		{beads.When, func(c protocol.Completion) bool { return c.Skip == "when: exit status 4" }},
		{beads.Plan, func(c protocol.Completion) bool { return len(c.Result.Units) == 1 && c.Result.Start == p.Base }},
		{beads.Split, func(c protocol.Completion) bool { return len(c.Result.Chunks) == 2 && !c.Result.Dirty }},
		{beads.Work, func(c protocol.Completion) bool { return c.Result.Output == "wrote" && c.Result.Dirty }},
		{beads.Shelve, func(c protocol.Completion) bool {
			return strings.Contains(c.Result.Output, "set aside") && !c.Result.Dirty
		}},
		{beads.Work, func(c protocol.Completion) bool { return c.Result.Counts.AgentCalls == 1 }},
		{beads.Check, func(c protocol.Completion) bool { return c.Result.Output == "so far" && len(c.Result.Produced) == 1 }},
		{beads.Commit, func(c protocol.Completion) bool {
			return c.Result.Commit == p.Sh("git rev-parse ralph/p") && !c.Result.Dirty
		}},
		{beads.Land, func(c protocol.Completion) bool {
			return c.Result.Commit != p.Base && c.Result.Commit == p.Sh("git rev-parse main")
		}},
	} {
		if done := inMode(c.mode); done.Result.Failure != nil || !c.holds(done) {
			t.Fatalf("%s: %+v, with the failure %+v", c.mode, done, done.Result.Failure)
		}
	}
}

func TestModeOfALaterReleaseIsRefused(t *testing.T) {
	p := jobtest.New(t, "")
	job := p.Job()
	job.Mode, job.Agent.Command = "prove", "touch ran"
	jobtest.Expect(t, run(t, p, job).Result.Failure, `setup: this worker cannot do a job of the mode "prove"`)
	p.Expect("ls", "")
}
