package claude

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/agenttest"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/meter"
)

// tui stands in for the terminal interface.
type tui struct {
	agents.Process
	exchange
}

func newTUI(p agents.Process) tui {
	prompt := strings.Trim(p.Script[strings.LastIndex(p.Script, " < ")+len(" < "):], "'")
	return tui{p, exchange(filepath.Dir(prompt))}
}

func appendTo(path, content string) {
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		panic(err)
	}
	defer f.Close()
	_, _ = f.WriteString(content)
}

func (u tui) draw(s string) { _, _ = io.WriteString(u.Stdout, s) }

// spin keeps the screen moving for a while.
func (u tui) spin(d time.Duration) {
	for range d / time.Second {
		u.draw("*")
		time.Sleep(time.Second)
	}
}

func (u tui) hook(name, fields string) {
	appendTo(u.hooks(), fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","transcript_path":%q%s}`+"\n", name, u.path("s.jsonl"), fields))
}

func (u tui) record(fields string) { appendTo(u.path("s.jsonl"), "{"+fields+"}\n") }

func reply(id, message string) string {
	return `"type":"assistant","message":{"id":"` + id + `","model":"m","usage":{"input_tokens":100,"output_tokens":10},"content":` + headless.JSON(message) + `}`
}

const turnOver = `"type":"system","subtype":"turn_duration"`

func (u tui) finish(message string) {
	u.record(reply(message, message))
	u.hook("Stop", `,"last_assistant_message":`+headless.JSON(message))
	u.record(turnOver)
}

func TestInteractivePassesTheSuite(t *testing.T) {
	agenttest.Suite(t, agenttest.Subject{Agent: Interactive{}, Play: func(p agents.Process, scene agenttest.Scene) string {
		u := newTUI(p)
		u.hook("SessionStart", "")
		u.record(`"type":"assistant","message":{"content":[{"type":"tool_use","id":"c","name":"Bash","input":{}}]}`)
		scene.Noise()
		u.record(`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c","content":` + headless.JSON(scene.Output) + `}]}`)
		if !scene.Cut {
			u.finish(scene.Message)
		}
		return testkit.Read(u.path("prompt.md"))
	}})
}

// interact returns an attempt whose CLI plays a part, and then stays until it is stopped.
func interact(t *testing.T, play func(tui)) *agenttest.Attempt {
	return agenttest.NewAttempt(t, func(ctx context.Context, p agents.Process) agents.Exit {
		play(newTUI(p))
		if ctx.Err() != nil {
			t.Error("the CLI was stopped while it was at work")
		}
		return agenttest.Stopped(ctx)
	})
}

func TestInteractiveEndings(t *testing.T) {
	for name, c := range map[string]struct {
		play    func(tui)
		failure escalation.Type
		says    string
		took    time.Duration
	}{
		"the user's Stop hook keeps the turn going": {func(u tui) {
			u.hook("Stop", "")
			u.spin(2 * time.Minute)
			u.finish("Second.")
		}, "", "Second.", 2 * time.Minute},
		"a subagent works in the background": {func(u tui) {
			u.hook("Stop", "")
			u.record(turnOver + `,"pendingBackgroundAgentCount":1`)
			u.hook("StopFailure", `,"agent_id":"a","error":"rate_limit"`)
			time.Sleep(2 * time.Minute)
			u.finish("Second.")
		}, "", "Second.", 2 * time.Minute},
		"a message is queued": {func(u tui) {
			u.record(`"type":"queue-operation","operation":"enqueue"`)
			u.finish("First.")
			u.spin(time.Second)
			u.record(`"type":"queue-operation","operation":"dequeue"`)
			u.spin(time.Second)
			u.finish("Second.")
		}, "", "Second.", 2 * time.Second},
		"no transcript is kept": {func(u tui) { u.hook("Stop", `,"last_assistant_message":"Done."`) }, "", "Done.", time.Minute},
		"a limit": {func(u tui) {
			u.hook("StopFailure", `,"error":"rate_limit","last_assistant_message":"You've hit your limit"`)
			u.record(reply("e", "x") + `,"error":"rate_limit","apiErrorStatus":429,"quotaLimits":{"resetsAt":1798201543}`)
		}, escalation.RateLimit, time.Unix(1798201543, 0).String(), 0},
		"no login": {func(u tui) { u.hook("StopFailure", `,"error":"authentication_failed"`) }, escalation.Auth, "To log in", 0},
		"a dialog that a hook tells of": {func(u tui) {
			u.record(reply("a", "Working."))
			u.draw("\r\nProceed?")
			u.hook("Notification", `,"message":"Claude needs your permission"`)
		}, escalation.Error, "Proceed?", 0},
		"a dialog that nothing tells of": {func(u tui) {
			u.record(reply("a", "Working."))
			u.draw("\x1b]0;title\a\x1b[1m──Rate\x1b[1Cthis\x1b[0m\x1b[2;1HOK\x1b(B")
		}, escalation.Error, "Rate this\nOK", time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				o := interact(t, func(u tui) { u.draw("\r"); u.hook("SessionStart", ""); c.play(u) }).Run(t, Interactive{})
				got, took := agents.Failure{Message: o.Message}, time.Since(start).Round(time.Second)
				if o.Failure != nil {
					got = *o.Failure
				}
				if got.Type != c.failure || !strings.Contains(got.Message+got.Reset.String(), c.says) || took != c.took {
					t.Errorf("got %+v after %v", got, took)
				}
			})
		})
	}
}

func TestInteractiveDialogAtTheStartIsASetupFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := interact(t, func(u tui) { u.draw("Settings Error") }).Run(t, Interactive{}).Failure
		if f == nil || f.Type != escalation.Setup || !strings.Contains(f.Message, "Settings Error") {
			t.Errorf("got %+v", f)
		}
	})
}

func TestInteractiveCountsOnlyThisRun(t *testing.T) {
	cost := func(tokens int, usd float64) string {
		return fmt.Sprintf(`"type":"cost-state","modelUsage":{"m":{"inputTokens":%d,"outputTokens":%d,"costUSD":%v}}`, 10*tokens, tokens, usd)
	}
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		a := agenttest.NewAttempt(t, func(ctx context.Context, p agents.Process) agents.Exit {
			u := newTUI(p)
			u.record(reply("old", "Earlier.") + `,"timestamp":"1999-12-31T23:59:59.000Z"`)
			u.record(cost(10, 1))
			u.hook("SessionStart", "")
			u.spin(time.Second)
			appendTo(u.path("s/subagents/agent-1.jsonl"), `{"isSidechain":true,`+reply("sub", "Helping.")+"}\n")
			appendTo(u.path("s.jsonl"), `{"type":"novel"}`+"\ngarb")
			u.spin(time.Second)
			appendTo(u.path("s.jsonl"), "led\n")
			u.finish("Done.")
			defer u.record(cost(35, 1.5))
			return agenttest.Stopped(ctx)
		})
		a.Log = &log
		a.Run(t, Interactive{})
		var got []meter.Usage
		for _, e := range a.Of(agents.Usage) {
			got = append(got, e.Usage)
		}
		want := []meter.Usage{{InputTokens: 100, OutputTokens: 10}, {InputTokens: 200, OutputTokens: 20}, {InputTokens: 250, OutputTokens: 25, CostUSD: new(0.5)}}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
		if logged := log.String(); strings.Contains(logged, "Earlier.") || !strings.Contains(logged, "novel") || !strings.Contains(logged, "\ngarbled\n") {
			t.Errorf("the log holds %s", logged)
		}
	})
}

func TestInteractiveHoldsTheFirstTurnForServers(t *testing.T) {
	server := agents.Server{Name: "ralph", Program: "x"}
	for answer, want := range map[string]time.Duration{`{"tools":[{"inputSchema":{}}]}`: 3 * time.Second, "{}": maxServerWait} {
		synctest.Test(t, func(t *testing.T) {
			a := interact(t, func(u tui) {
				start := time.Now()
				u.hook("SessionStart", "")
				u.spin(3 * time.Second)
				appendTo(u.served(server), answer)
				testkit.Await(t, "the release", func() bool { _, err := os.Stat(u.ready()); return err == nil })
				if got := time.Since(start).Round(time.Second); got != want {
					t.Errorf("released after %v, want %v", got, want)
				}
				u.finish("Done.")
			})
			a.Servers = []agents.Server{server}
			if o := a.Run(t, Interactive{}); (len(o.Obstacles) > 0) != (want == maxServerWait) {
				t.Errorf("got the obstacles %q", o.Obstacles)
			}
		})
	}
}

func TestInteractiveRefusesArgumentsThatDisplaceItsHooks(t *testing.T) {
	_, err := Interactive{Args: []string{"--settings=x.json"}}.Run(t.Context(), agenttest.NewAttempt(t, nil).Task)
	if !strings.Contains(fmt.Sprint(err), "args cannot hold --settings") {
		t.Errorf("got %v", err)
	}
}
