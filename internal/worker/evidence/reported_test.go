package evidence

import (
	"errors"
	"testing"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/worker/internal/jobtest"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestReported(t *testing.T) {
	exit := func(message string) agents.Outcome {
		return agents.Outcome{Failure: &agents.Failure{Type: escalation.Error, Message: message}}
	}
	complete := launch.Report{Status: launch.StatusComplete}
	budget, timeout := &launch.Halt{Type: escalation.Budget, Why: "spent"}, &launch.Halt{Type: escalation.Timeout, Why: "too slow"}
	p := jobtest.New(t, "")
	for name, c := range map[string]struct {
		// command makes the agent a script. Otherwise it is a CLI.
		command string
		end     launch.Ending
		want    string
	}{
		"nothing said":                  {},
		"complete":                      {end: launch.Ending{Said: complete}},
		"a CLI's failure":               {end: launch.Ending{Outcome: exit("broke"), Said: complete}, want: "error: broke"},
		"a loop, though complete":       {end: launch.Ending{Said: complete, Halted: &launch.Halt{Type: escalation.ToolLoop, Why: "again"}}, want: "tool_loop: again"},
		"over budget, but complete":     {end: launch.Ending{Outcome: exit("killed"), Said: complete, Halted: budget}},
		"over budget":                   {end: launch.Ending{Outcome: exit("killed"), Halted: budget}, want: "budget: spent"},
		"timed out, though complete":    {end: launch.Ending{Outcome: exit("killed"), Said: complete, Halted: timeout}, want: "timeout: too slow"},
		"blocked, whatever the exit":    {end: launch.Ending{Outcome: exit("broke"), Said: launch.Report{Status: launch.StatusBlocked, Summary: "no key"}}, want: "blocked: no key"},
		"a type with no reason":         {end: launch.Ending{Said: launch.Report{FailureType: escalation.RateLimit}}, want: "rate_limit: the step reported: rate_limit"},
		"an unreadable result":          {end: launch.Ending{Said: launch.Report{Fault: errors.New("not JSON")}}, want: "agent_bug: not JSON"},
		"an error with no status":       {end: launch.Ending{Said: launch.Report{Error: "gave up"}}, want: "error: gave up"},
		"failed with no reason":         {end: launch.Ending{Said: launch.Report{Status: launch.StatusFailed}}, want: "error: the step reported that it failed"},
		"a script's own error":          {command: "false", end: launch.Ending{Outcome: exit("exit status 1"), Said: launch.Report{Error: "why"}}, want: "error: why"},
		"a program that is missing":     {command: "absent --go", end: launch.Ending{Outcome: exit("exit status 127")}, want: "setup: exit status 127"},
		"a script that misses a helper": {command: "true; absent", end: launch.Ending{Outcome: exit("exit status 127")}, want: "error: exit status 127"},
	} {
		job := p.Job()
		job.Agent.Command = c.command
		if c.command == "" {
			job.Agent.Use = "claude"
		}
		w, _ := p.Enter(job)
		t.Run(name, func(t *testing.T) { jobtest.Expect(t, failureOf(w.Shell, c.end), c.want) })
	}
}

func TestWorked(t *testing.T) {
	const (
		noSignal = "lost_result: the agent ended without signalling"
		noChange = "lost_result: the agent ended without changing"
	)
	signalled := Attempt{Ending: launch.Ending{Said: launch.Report{Status: launch.StatusComplete}}}
	plain := func(*protocol.Job) {}
	checked := func(j *protocol.Job) { j.Step.Verify = []string{"true"} }
	p := jobtest.New(t, "")
	for name, c := range map[string]struct {
		job     func(*protocol.Job)
		attempt Attempt
		want    string
	}{
		"a script":                   {job: func(j *protocol.Job) { j.Agent = nil }},
		"a signal":                   {job: plain, attempt: signalled},
		"a change that none checks":  {job: plain, attempt: Attempt{Changed: true}, want: noSignal},
		"a change that is checked":   {job: checked, attempt: Attempt{Changed: true}},
		"checks and no change":       {job: checked, want: noChange},
		"an earlier job's change":    {job: func(j *protocol.Job) { checked(j); j.Changed = true }},
		"a change that was undone":   {job: checked, attempt: Attempt{Changed: true, Undone: true}, want: noChange},
		"a file to produce":          {job: func(j *protocol.Job) { j.Step.Produces = []string{"out"} }},
		"a gate":                     {job: func(j *protocol.Job) { j.Step.Gate = &workflows.Gate{File: "review"} }},
		"a signal that is a must":    {job: func(j *protocol.Job) { checked(j); j.Step.MustSignal = true }, attempt: Attempt{Changed: true}, want: "lost_result: the agent has not signalled"},
		"a resolver's change":        {job: func(j *protocol.Job) { j.Mode, j.Step.MustSignal = beads.Resolve, true }, attempt: Attempt{Changed: true}},
		"a resolver that only looks": {job: func(j *protocol.Job) { j.Mode, j.Changed = beads.Resolve, true }, want: noChange},
	} {
		job, occasion := p.Job(), Worked
		c.job(job)
		if job.Mode == beads.Resolve {
			occasion = Resolved
		}
		w, _ := p.Enter(job)
		t.Run(name, func(t *testing.T) {
			jobtest.Expect(t, worked(t.Context(), Claim{Occasion: occasion, Workspace: w, Attempt: &c.attempt}).Failure, c.want)
		})
	}
}
