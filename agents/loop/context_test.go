package loop

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/meter"
)

// padding asks echo for about so many tokens of a letter.
func padding(letter rune, tokens int) Reply {
	return use("echo", fmt.Sprintf(`{"text": "%c", "times": %d}`, letter, tokens*bytesPerToken))
}

// long works for iterations of one large output and one remark each, after the first turns.
func long(t *testing.T, first ...Reply) *fake {
	return &fake{t: t, reply: func(n int, _ Request) (Reply, error) {
		if n <= len(first) {
			return first[n-1], nil
		}
		n -= len(first)
		if n%2 == 1 {
			return padding('A'+rune(n/2), 1500), nil
		}
		return say(fmt.Sprintf("Remark %d.", n/2)), nil
	}}
}

// firstAfterSummary runs until a summary is made, and returns it with the request that follows.
func firstAfterSummary(t *testing.T, agent Agent, model *fake) (Summary, Request) {
	t.Helper()
	var summaries []Summary
	var next []int
	agent.Model, agent.Tools, agent.Verify, agent.Limits = model, []Tool{echo}, passAt(0), Limits{Iterations: 12}
	agent.Context.MaxTokens = 14_000
	agent.OnSummary = func(s Summary) { summaries, next = append(summaries, s), append(next, len(model.requests)) }
	mustRun(t, agent)
	if len(summaries) == 0 {
		t.Fatal("nothing was summarised")
	}
	return summaries[0], model.requests[next[0]]
}

func TestOlderIterationsAreSummarisedAndTheLastTwoKept(t *testing.T) {
	model := long(t)
	var asked string
	model.summarise = func(r Request) (Reply, error) { asked += all(r); return say("The gist."), nil }
	summary, request := firstAfterSummary(t, Agent{}, model)

	var whole string
	for letter := 'A'; letter <= 'Z'; letter++ {
		if strings.Contains(all(request), strings.Repeat(string(letter), 1500*bytesPerToken)) {
			whole += string(letter)
		}
	}
	expect(t, "the iterations kept whole, with the current one", whole, "GHI")
	expectIn(t, asked, "The task.", "Remark 1.", "AAAA", "check 1.")
	expectIn(t, request.Messages[0].Text, "The task.", "The gist.", `echo {"text": "A"`)
	expect(t, "displaced", request.Messages[1].Displaced, true)
	expect(t, "summary", summary, Summary{Text: "The gist.", TokensBefore: max(summary.TokensBefore, 14_001), TokensAfter: min(summary.TokensAfter, 7000)})
}

func TestAFailedSummaryIsMadeMechanically(t *testing.T) {
	model := long(t)
	model.summarise = func(Request) (Reply, error) { return Reply{}, &Error{Type: escalation.Unavailable} }
	summary, request := firstAfterSummary(t, Agent{}, model)
	expect(t, "mechanical", summary.Mechanical, true)
	expectIn(t, request.Messages[0].Text, "In iteration 1 you said: Remark 1.", "check 1.")
}

func TestTheChangeLogAndFreshFilesOutlastASummary(t *testing.T) {
	dir := t.TempDir()
	testkit.Write(t, filepath.Join(dir, "seen.txt"), "stale")
	start := func() *fake {
		model := long(t, use("write", `{"path": "made.txt", "content": "one two"}`), use("edit", `{"path": "made.txt", "old": "two", "new": "three"}`), use("read", `{"path": "seen.txt"}`))
		model.summarise = func(Request) (Reply, error) {
			testkit.Write(t, filepath.Join(dir, "seen.txt"), "fresh")
			return say("The gist."), nil
		}
		return model
	}
	_, request := firstAfterSummary(t, Agent{Workspace: &Workspace{Dir: dir}}, start())
	expectIn(t, request.Messages[0].Text, "wrote made.txt", "edited made.txt at line 1", "one three", "fresh")

	_, request = firstAfterSummary(t, Agent{Workspace: &Workspace{Dir: dir}, Context: Context{ChangeLogTokens: -1, FileCacheTokens: -1}}, start())
	expect(t, "files named with neither log nor cache", strings.Contains(request.Messages[0].Text, ".txt"), false)
}

func TestAnOverflowIsCompactedOnceAndThenReported(t *testing.T) {
	overflow := &Error{Type: escalation.ContextOverflow}
	work := []any{padding('A', 3000), padding('B', 3000), padding('C', 1000), overflow}

	model := scripted(t, append(work, say("Done."))...)
	expect(t, "stop", mustRun(t, Agent{Model: model, Tools: []Tool{echo}}).Stop, Verified)
	if before, after := requestTokens(model.requests[3]), requestTokens(model.requests[4]); after > before/2 {
		t.Errorf("%d tokens became %d", before, after)
	}

	for calls, model := range map[int]*fake{5: scripted(t, work...), 1: scripted(t, overflow)} {
		_, err := Agent{Model: model, Tools: []Tool{echo}}.Run(t.Context(), "The task.")
		expect(t, "reported", errors.Is(err, overflow), true)
		expect(t, "calls", len(model.requests), calls)
	}
}

func TestTheProvidersCountOutranksTheEstimate(t *testing.T) {
	const limit = 20_000
	model := &fake{t: t, reply: func(_ int, r Request) (Reply, error) {
		counted := requestTokens(r) + 9000 // as for a long PDF
		if counted > limit {
			t.Errorf("a request has %d tokens", counted)
		}
		reply := padding('A', 1000)
		reply.Usage.InputTokens = int64(counted)
		return reply, nil
	}}
	mustRun(t, Agent{Model: model, Tools: []Tool{echo}, Limits: Limits{Turns: 40}, Context: Context{MaxTokens: limit}})
}

func TestASummaryCountsTowardsTheLimits(t *testing.T) {
	model := long(t)
	calls := 0
	model.summarise = func(Request) (Reply, error) {
		calls = len(model.requests)
		return Reply{Text: "The gist.", Usage: meter.Usage{OutputTokens: 1e6}}, nil
	}
	result := mustRun(t, Agent{Model: model, Tools: []Tool{echo}, Verify: passAt(0), Limits: Limits{Tokens: 1e6}, Context: Context{MaxTokens: 9000}})
	expect(t, "stop and calls", fmt.Sprint(result.Stop, len(model.requests)), fmt.Sprint(TokenLimit, calls))
}

func TestEveryRequestFitsWhateverTheSizes(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		limit := rapid.IntRange(1300, 20_000).Draw(rt, "limit")
		words := func(label string) string {
			return strings.Repeat("é", rapid.OneOf(rapid.IntRange(0, 300), rapid.IntRange(0, 2*limit)).Draw(rt, label))
		}
		fits := func(r Request) {
			if size := requestTokens(r); size > limit {
				rt.Fatalf("a request has %d tokens", size)
			}
		}
		model := &fake{t: t}
		model.summarise = func(r Request) (Reply, error) { fits(r); return say(words("summary")), nil }
		model.reply = func(_ int, r Request) (Reply, error) {
			fits(r)
			if rapid.IntRange(0, 9).Draw(rt, "overflow") == 9 {
				return Reply{}, &Error{Type: escalation.ContextOverflow}
			}
			reply := say(words("text"))
			for range rapid.IntRange(0, 3).Draw(rt, "calls") {
				reply.Calls = append(reply.Calls, Call{Tool: "echo", Args: `{"times": 3, "text": "` + words("argument") + `"}`})
			}
			return reply, nil
		}
		verify := func(context.Context, Iteration) (Verdict, error) { return Verdict{Reason: words("reason")}, nil }
		agent := Agent{Model: model, Tools: []Tool{echo}, Verify: verify, MaxSteps: 5, Limits: Limits{Iterations: 6}, Context: Context{MaxTokens: limit}}
		if _, err := agent.Run(t.Context(), "The task."); len(model.requests) == 0 {
			rt.Fatal(err)
		}
	})
}
