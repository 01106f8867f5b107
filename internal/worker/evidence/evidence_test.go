package evidence

import (
	"fmt"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/worker/internal/jobtest"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// judgeAfter runs a script as the job's agent, which signals completion, and judges the claim of an occasion.
func judgeAfter(t *testing.T, p *jobtest.Project, job *protocol.Job, script string, occasion Occasion) Judgement {
	t.Helper()
	w, work := p.Enter(job)
	observer, err := Observe(t.Context(), w)
	if err != nil {
		t.Fatal(err)
	}
	work.Sh(script)
	claim := Claim{Occasion: occasion, Workspace: w}
	if occasion&afterAttempt != 0 {
		claim.Attempt = observer.End(launch.Ending{Said: launch.Report{Status: launch.StatusComplete}}, nil)
	}
	return Judge(t.Context(), claim)
}

func fullJob(p *jobtest.Project) *protocol.Job {
	job := p.Job()
	job.Protect, job.Step.Produces, job.Step.Verify = []string{"tests"}, []string{"out"}, []string{"test ! -e broken"}
	job.Step.Gate = &workflows.Gate{File: "review", Pass: []string{"PASS"}, Fail: []string{"FAIL"}}
	return job
}

func TestEachOccasionRunsItsChecks(t *testing.T) {
	const good = "echo x > out; echo 'Verdict: PASS' > review; "
	for name, c := range map[string]struct {
		script, failure string
		// on are the occasions that must notice.
		on Occasion
	}{
		"all is well":      {script: "true"},
		"a missing file":   {"rm out; touch broken", "lost_result: produces: out does not exist", whenDone | Midway},
		"a failing check":  {"touch broken; rm review", "error: verify", whenDone | Midway},
		"a missing report": {"rm review", "lost_result: gate: review does not exist", whenDone},
		"no verdict":       {"echo fine > review", "agent_bug: gate: review gives no verdict", whenDone},
		"a rejection":      {"echo 'Verdict: FAIL' > review", "rejected: gate: review gives the verdict FAIL", whenDone},
		"a protected file": {"echo weak > tests", "agent_bug: ", Worked | Answered},
	} {
		for moment, occasion := range map[string]Occasion{"worked": Worked, "midway": Midway, "joined": Joined, "answered": Answered} {
			t.Run(name+" "+moment, func(t *testing.T) {
				t.Parallel()
				p := jobtest.New(t, "echo strict > tests")
				j := judgeAfter(t, p, fullJob(p), good+c.script, occasion)
				if c.on&occasion == 0 {
					jobtest.Expect(t, j.Failure, "")
					return
				}
				jobtest.Expect(t, j.Failure, c.failure)
				if unmet := occasion == Worked && j.Failure.Type != escalation.AgentBug; j.Unmet != unmet || (j.Findings != "") != (j.Failure.Type == escalation.Rejected) {
					t.Errorf("unmet: %v, findings: %q", j.Unmet, j.Findings)
				}
			})
		}
	}
}

// It guards a new row: whatever an attempt must show, an operator's done and a join must show too.
func TestNoCheckOfEvidenceIsSkippedOnTheWayToDone(t *testing.T) {
	for i, c := range checks {
		if needsAttempt := c.on&^afterAttempt == 0; !c.conduct && !needsAttempt && c.on&whenDone != whenDone {
			t.Errorf("row %d does not run on every occasion that can make a step done", i)
		}
	}
}

func TestOldFilesCountOnlyForTheOperator(t *testing.T) {
	p := jobtest.New(t, "echo x > out; echo 'Verdict: PASS' > review")
	job := fullJob(p)
	jobtest.Expect(t, judgeAfter(t, p, job, "true", Worked).Failure, "lost_result: produces: out was there before")
	jobtest.Expect(t, judgeAfter(t, p, job, "true", Answered).Failure, "")
}

func TestLoopHearsFromVerifyEvenAfterAnIdleIteration(t *testing.T) {
	for script, want := range map[string]string{"touch broken": "error: verify", "true": "lost_result: produces", "touch broken tests": "agent_bug"} {
		p := jobtest.New(t, "")
		job := fullJob(p)
		job.Iteration = 1
		jobtest.Expect(t, judgeAfter(t, p, job, script, Worked).Failure, want)
	}
}

func TestKilledAgentIsJudgedWithOrWithoutItsSurvey(t *testing.T) {
	places := map[string]func(*jobtest.Project) *protocol.Job{"shared": (*jobtest.Project).Job, "worktree": (*jobtest.Project).JobInWorktree}
	for place, newJob := range places {
		for script, want := range map[string]string{
			"echo fine > code":    "",
			"echo weak > tests/a": "agent_bug",
			"rm tests/a":          "agent_bug",
			"echo weak > tests/a; git commit -qm x tests/a": "agent_bug",
		} {
			for _, lost := range []bool{false, true} {
				t.Run(fmt.Sprint(place, " ", script, " lost ", lost), func(t *testing.T) {
					t.Parallel()
					p := jobtest.New(t, "mkdir tests; echo strict > tests/a")
					p.Sh("echo 'the user has not committed this' > tests/mine")
					time.Sleep(2 * ClockLag) // So the files are older than the step.
					job := newJob(p)
					job.Protect = []string{"tests"}
					judgeAfter(t, p, job, script, Midway) // Nothing ends this attempt.
					if lost {
						p.LoseNotes()
					}
					job.ID.Number, job.Unjudged = 2, true
					jobtest.Expect(t, judgeAfter(t, p, job, "true", Worked).Failure, want)
				})
			}
		}
	}
}
