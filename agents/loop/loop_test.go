package loop

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/meter"
)

func TestTheVerifiersReasonReachesTheNextIteration(t *testing.T) {
	model := scripted(t, use("echo", `{"text": "hi"}`), say("First."), say("Second."))
	var seen []string
	result := mustRun(t, Agent{
		Model: model, Tools: []Tool{echo}, Verify: passAt(2), Limits: Limits{Iterations: 2},
		OnIterationStart: func(n int) { seen = append(seen, fmt.Sprint("start ", n)) },
		OnIterationEnd:   func(it Iteration) { seen = append(seen, "end "+it.Text) },
	})
	want := Result{
		Text: "Second.", Stop: Verified, Reason: "check 2.", Usage: meter.Usage{InputTokens: 300, OutputTokens: 30},
		Iterations: []Iteration{
			{Number: 1, Text: "First.", Turns: 2, ToolCalls: 1, Finished: true, Usage: usual.Add(usual), Verdict: Verdict{Reason: "check 1."}},
			{Number: 2, Text: "Second.", Turns: 1, Finished: true, Usage: usual, Verdict: Verdict{Passed: true, Reason: "check 2."}},
		},
	}
	if diff := cmp.Diff(want, result); diff != "" {
		t.Error(diff)
	}
	expect(t, "callbacks", strings.Join(seen, ", "), "start 1, end First., start 2, end Second.")
	expect(t, "the tool's output", model.last(2).Outputs[0].Text, "hi")
	expectIn(t, model.last(3).Text, "check 1.")
}

func TestEachLimitStopsTheRunAfterVerifying(t *testing.T) {
	for _, c := range []struct {
		limits Limits
		stop   Stop
		calls  int
	}{
		{Limits{}, IterationLimit, 40},
		{Limits{Iterations: 2}, IterationLimit, 8},
		{Limits{Turns: 3}, TurnLimit, 3},
		{Limits{Tokens: 330}, TokenLimit, 3},
		{Limits{InputTokens: 201}, InputTokenLimit, 3},
		{Limits{OutputTokens: 600}, OutputTokenLimit, 60},
		{Limits{CostUSD: 0.5, Iterations: 9}, CostLimit, 3},
	} {
		model := scripted(t, use("echo", `{"text": "hi"}`))
		agent := Agent{Model: model, Tools: []Tool{echo}, MaxSteps: 4, Limits: c.limits, Verify: passAt(0), Price: &meter.Price{Input: 1000, Output: 10_000}}
		result := mustRun(t, agent)
		expect(t, "stop and calls", fmt.Sprint(result.Stop, len(model.requests)), fmt.Sprint(c.stop, c.calls))

		agent.Verify = passAt(len(result.Iterations))
		expect(t, "stop with success at the "+string(c.stop), mustRun(t, agent).Stop, Verified)
	}
}

func TestLimitsHoldForAServerThatCountsNothing(t *testing.T) {
	result := mustRun(t, Agent{Model: scripted(t, Reply{Text: "Done."}), Verify: passAt(0), Limits: Limits{Tokens: 1000}})
	expect(t, "stop", result.Stop, TokenLimit)
}

type named struct {
	Model
	name string
}

func (n named) Name() string { return n.name }

func TestCostComesFromThePriceTable(t *testing.T) {
	reply := Reply{Text: "Done.", Usage: meter.Usage{InputTokens: 3e6, CacheReadTokens: 1e6, CacheWriteTokens: 1e6, OutputTokens: 1e6}}
	result := mustRun(t, Agent{Model: named{scripted(t, reply), "claude-sonnet-4-5"}, Limits: Limits{CostUSD: 100}})
	expect(t, "cost", fmt.Sprintf("%.2f", *result.Usage.CostUSD), "22.05") // 3 + 0.30 + 3.75 + 15
}

func TestUnfitSettingsFailBeforeTheFirstCall(t *testing.T) {
	for want, agent := range map[string]Agent{
		"no known price for fake":   {Limits: Limits{CostUSD: 1}},
		"negative":                  {Limits: Limits{Tokens: -1}},
		`two tools are named "echo`: {Tools: []Tool{echo, echo}},
		`"a b" is not 1 to 64`:      {Tools: []Tool{{Name: "a b"}}},
		"needs a Run":               {Tools: []Tool{{Name: "a"}}},
		"string, which is no":       {Tools: []Tool{NewTool("a", "", func(context.Context, string) (string, error) { return "", nil })}},
		"is not a folder":           {Workspace: &Workspace{}},
		"leaves no room":            {Instructions: strings.Repeat("long ", 100_000)},
	} {
		model := scripted(t, say("Done."))
		agent.Model = model
		result, err := agent.Run(t.Context(), "The task.")
		expectIn(t, fmt.Sprint(err), want)
		expect(t, "stop and calls", fmt.Sprint(result.Stop, len(model.requests)), fmt.Sprint(Failed, 0))
	}
}

func TestASchemaComesFromAStruct(t *testing.T) {
	type args struct {
		Names []string `json:"names" jsonschema:"Who."`
		Limit *int     `json:"limit,omitempty"`
	}
	tool := NewTool("greet", "", func(context.Context, args) (string, error) { return "", nil })
	expect(t, "schema", string(tool.Schema), `{"type":"object","properties":{"names":{"type":"array","items":{"type":"string"},"description":"Who."},`+
		`"limit":{"type":"integer"}},"required":["names"],"additionalProperties":false}`)
}

func TestWhatGoesWrongWithAToolGoesBackToTheModel(t *testing.T) {
	panics := NewTool("panics", "", func(context.Context, struct{}) (string, error) { panic("out of cheese") })
	fails := NewTool("fails", "", func(context.Context, struct{}) (string, error) { return "half", errors.New("no more") })
	for want, reply := range map[string]Reply{
		`not a JSON object: {"text":`:         use("echo", `{"text": `),
		"not a JSON object: [1]":              use("echo", `[1]`),
		`want "string"`:                       use("echo", `{"text": 1}`),
		`missing properties: ["text"]`:        use("echo", ``),
		`no tool "ecko"; did you mean "echo"`: use("ecko", `{}`),
		"panicked: out of cheese":             use("panics", `{}`),
		"half\nError: no more":                use("fails", `{}`),
	} {
		model := scripted(t, reply, say("Sorry."))
		expect(t, "stop", mustRun(t, Agent{Model: model, Tools: []Tool{echo, panics, fails}}).Stop, Verified)
		expect(t, "failed", model.last(2).Outputs[0].Failed, true)
		expectIn(t, model.last(2).Outputs[0].Text, want)
	}
}

func TestOddRepliesLeaveTheConversationWellFormed(t *testing.T) {
	twins := Reply{Calls: []Call{{ID: "a", Tool: "echo", Args: `{"text": " "}`}, {ID: "a", Tool: "echo", Args: `{"text": "b"}`}}}
	model := scripted(t, Reply{}, Reply{Problem: "Too long."}, twins, Reply{Text: " \n"}, say("Done."))
	mustRun(t, Agent{Model: model, Tools: []Tool{echo}, Verify: passAt(3)})
	expectIn(t, model.last(3).Text, "The task.", "check 1.", "Too long.")
	expect(t, "outputs", fmt.Sprint(model.last(5).Outputs), "[{a echo (no output) false} {call_2 echo b false}]")
}

func TestOnlyPassingFaultsAreRetried(t *testing.T) {
	fault := func(kind escalation.Type, wait time.Duration) func() error {
		return func() error {
			if wait == 0 {
				return &Error{Type: kind}
			}
			return &Error{Type: kind, Reset: time.Now().Add(wait)}
		}
	}
	for _, c := range []struct {
		fault func() error
		want  string
	}{
		{fault(escalation.Unavailable, 0), "4 calls in 3.5s"},
		{fault(escalation.RateLimit, 4*time.Second), "3 calls in 8s"},
		{fault(escalation.RateLimit, time.Hour), "1 calls in 0s"},
		{fault(escalation.Auth, 0), "1 calls in 0s"},
	} {
		synctest.Test(t, func(t *testing.T) {
			model, start := &fake{t: t, reply: func(int, Request) (Reply, error) { return Reply{}, c.fault() }}, time.Now()
			result, err := Agent{Model: model}.Run(t.Context(), "The task.")
			if _, ok := errors.AsType[*Error](err); !ok || result.Stop != Failed {
				t.Errorf("got %v and %v", result.Stop, err)
			}
			expect(t, "retries", fmt.Sprint(len(model.requests), " calls in ", time.Since(start)), c.want)
		})
	}
}

func TestCancellingReturnsAtOnceWithTheWorkSoFar(t *testing.T) {
	for where, second := range map[string]any{"tool": use("deaf", "{}"), "backoff": &Error{Type: escalation.Unavailable}, "verifier": say("First.")} {
		synctest.Test(t, func(t *testing.T) {
			release := make(chan struct{})
			defer close(release)
			deaf := NewTool("deaf", "", func(context.Context, struct{}) (string, error) { <-release; return "", nil })
			verify := func(ctx context.Context, it Iteration) (Verdict, error) {
				if it.Number > 1 {
					<-ctx.Done()
				}
				return Verdict{Reason: fmt.Sprint("check ", it.Number)}, nil
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
			defer cancel()
			start := time.Now()
			r, err := Agent{Model: scripted(t, say("First."), second), Tools: []Tool{deaf}, Verify: verify}.Run(ctx, "The task.")
			expect(t, "in the "+where, fmt.Sprintln(err, r.Stop, r.Text, r.Reason, len(r.Iterations), r.Usage.Tokens() > 0, time.Since(start)),
				"<nil> cancelled First. check 1 2 true 1ms\n")
		})
	}
}

func TestStreamYieldsEveryIterationAndEndsWithTheResult(t *testing.T) {
	agent := func() Agent {
		model := scripted(t, use("echo", `{"text": "hi"}`), Reply{Thinking: "Hmm.", Text: "Done."})
		reply := model.reply
		model.reply = func(n int, r Request) (Reply, error) { r.Progress("…"); return reply(n, r) }
		return Agent{Model: model, Tools: []Tool{echo}, Verify: passAt(2)}
	}
	var kinds []EventKind
	var last Event
	for event, err := range agent().Stream(t.Context(), "The task.") {
		expect(t, "error", err, nil)
		kinds, last = append(kinds, event.Kind), event
	}
	expect(t, "events", fmt.Sprint(kinds), "[iteration_started delta used tool_called tool_returned delta used thought said iteration_ended "+
		"iteration_started delta used thought said iteration_ended done]")
	if diff := cmp.Diff(mustRun(t, agent()), last.Result); diff != "" {
		t.Error(diff)
	}
}

func TestLeavingAStreamEndsTheRun(t *testing.T) {
	model := scripted(t, use("echo", `{"text": "hi"}`))
	for event, err := range (Agent{Model: model, Tools: []Tool{echo}}).Stream(t.Context(), "The task.") {
		if err != nil || event.Kind == ToolReturned {
			break
		}
	}
	expect(t, "calls", len(model.requests), 1)
}

func TestAPackageLinksOnlyTheSDKThatItUses(t *testing.T) {
	heavy := regexp.MustCompile(`(?m)^github.com/nats-io/nats.go$|nats-server/v2/server$|anthropic-sdk-go/v2$|openai-go/v3$|genai$`)
	for pkg, want := range map[string]string{
		".": "", "./step": "", "./anthropic": "anthropic-sdk-go/v2", "./openai": "openai-go/v3", "./google": "genai",
		"../../factory": "nats-server/v2/server github.com/nats-io/nats.go",
	} {
		deps, err := exec.CommandContext(t.Context(), "go", "list", "-deps", pkg).Output()
		if err != nil {
			t.Fatal(pkg, err)
		}
		found := heavy.FindAllString(string(deps), -1)
		if len(found) != len(strings.Fields(want)) {
			t.Errorf("%s links %v, want %s", pkg, found, want)
		}
		expectIn(t, want, found...)
	}
}

func TestTheManualShowsTheExampleThatRuns(t *testing.T) {
	_, example, found := strings.Cut(testkit.Read("example_test.go"), "func Example()")
	expect(t, "shown", found && strings.Contains(testkit.Read("../../docs/loop.md"), example), true)
}
