package main

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
	"github.com/ralphfactory/ralph-factory/internal/testkit/sandbox"
)

// realAgent is the entry under agents of a real CLI.
type realAgent string

const openCodeACP realAgent = "{use: acp, bin: opencode, args: acp}"

// test runs a test of one step of the agent's, with a fresh home folder, on a mock model.
func (agent realAgent) test(t *testing.T, step string, model func(mockmodel.Request) mockmodel.Turn, test func(p *project, home string)) {
	t.Helper()
	t.Parallel()
	sandbox.Run(t, func(string) {
		home := t.TempDir()
		p := newProject(t, map[string]string{"w.yaml": "agents: {real: " + string(agent) + "}\nsteps: {id: a, agent: real, " + step + "}"})
		test(p.with(sandbox.Configure(t, home, mockmodel.StartFunc(t, model).URL)...), home)
	})
}

// inOrder plays the turns, and the last one for ever.
func inOrder(turns ...mockmodel.Turn) func(mockmodel.Request) mockmodel.Turn {
	return func(r mockmodel.Request) mockmodel.Turn { return turns[min(r.N, len(turns))-1] }
}

var declaration = declare("All is well.")

// calling makes one tool call of the factory's, and ends the turn once that is recorded.
func calling(r mockmodel.Request, call mockmodel.Turn) mockmodel.Turn {
	if r.Contains("Recorded. End your turn") {
		return sayDone
	}
	return call
}

func (agent realAgent) waitsOutARateLimit(t *testing.T) {
	var lifted atomic.Bool
	agent.test(t, "prompt: Go., attempts: 1", func(r mockmodel.Request) mockmodel.Turn {
		if !lifted.Load() {
			return mockmodel.Turn{Fault: mockmodel.RateLimit, RetryAfter: time.Second}
		}
		return calling(r, declaration)
	}, func(p *project, _ string) {
		run := p.start("run", "w.yaml")
		var failures string
		testkit.Await(t, "a failure", func() bool {
			time.Sleep(200 * time.Millisecond) // Each look starts a process.
			failures = p.fields("failure_type response", "failures", "--json")
			return failures != ""
		})
		lifted.Store(true)
		p.expect("failures", failures, "rate_limit wait\n")
		run.exits(0)
	})
}

func (agent realAgent) asksAboutALogin(t *testing.T) {
	agent.test(t, "prompt: Go.", inOrder(mockmodel.Turn{Fault: mockmodel.Unauthorized}), func(p *project, _ string) {
		p.run(3, "run", "w.yaml")
		p.expect("failures", p.fields("failure_type response", "failures", "--json"), "auth escalate\n")
	})
}

func (agent realAgent) splitsAfterAnOverflow(t *testing.T) {
	agent.test(t, "prompt: Go.", func(r mockmodel.Request) mockmodel.Turn {
		switch {
		case r.Contains("Split this work"):
			return calling(r, mockmodel.Turn{Tool: "submit_chunks", Args: map[string]any{"chunks": []string{"First the small part.", "Then the small part."}}})
		case r.Contains("the small part"):
			return calling(r, declaration)
		default:
			return mockmodel.Turn{Fault: mockmodel.ContextOverflow}
		}
	}, func(p *project, _ string) {
		p.run(0, "run", "w.yaml")
		p.expect("failures", p.fields("failure_type response", "failures", "--json"), "context_overflow split\n")
		p.expect("beads", p.fields("beads.step beads.state", "status", "--json"), "a,a/1,a/2 done,done,done\n")
	})
}

func TestRealACPCompletesAStep(t *testing.T) {
	model := inOrder(mockmodel.Turn{Shell: "echo hello > out.txt"}, declaration, sayDone)
	openCodeACP.test(t, "prompt: Write out.txt., attempts: 1", model, func(p *project, _ string) {
		p.run(0, "run", "w.yaml")
		p.expect("out.txt", p.read("out.txt"), "hello\n")
		p.expect("cost", p.fields("usage.cost_usd", "status", "--json"), "0.00639\n")
	})
}

func TestRealACPCarriesOnItsConversation(t *testing.T) {
	var remembered atomic.Bool
	openCodeACP.test(t, "prompt: Go., attempts: 2", func(r mockmodel.Request) mockmodel.Turn {
		if r.N == 1 {
			return mockmodel.Turn{Text: "Halfway there."}
		}
		remembered.Store(strings.Contains(r.Body, `"role":"assistant","content":"Halfway there."`))
		return calling(r, declaration)
	}, func(p *project, _ string) {
		if p.run(0, "run", "w.yaml"); !remembered.Load() {
			t.Error("the second attempt began afresh")
		}
	})
}

func TestRealACPSplitsAfterAnOverflow(t *testing.T) { openCodeACP.splitsAfterAnOverflow(t) }

func TestRealACPWaitsOutARateLimit(t *testing.T) { openCodeACP.waitsOutARateLimit(t) }

func TestRealACPAsksAboutALogin(t *testing.T) { openCodeACP.asksAboutALogin(t) }
