package toolloop

import (
	"strconv"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/agents"
)

// Each word is a call: its first letter the arguments, the rest the result.
func TestLoopIsNoticedAtItsFifthRound(t *testing.T) {
	for calls, want := range map[string]int{
		"a a a a":                            0,
		"b a a a a a a":                      6,
		"a1 a2 a3 a4 a5 a6":                  0,
		"a1 b1 c1 d1 e1 f1":                  0,
		"a a a a b a a a a":                  0,
		strings.Repeat("a b ", 6):            10,
		strings.Repeat("a b c d ", 5):        20,
		"x y " + strings.Repeat("a b c ", 5): 17,
		"a b1 a b2 a b3 a b4 a b5 a b6":      0,
	} {
		var d Detector
		got := 0
		for i, word := range strings.Fields(calls) {
			id := strconv.Itoa(i)
			d.Observe(agents.Event{Kind: agents.ToolCall, Call: id, Tool: "sh", Text: word[:1]})
			if d.Observe(agents.Event{Kind: agents.ToolResult, Call: id, Text: word[1:]}) != "" && got == 0 {
				got = i + 1
			}
		}
		if got != want {
			t.Errorf("%s: noticed at call %d, want %d", calls, got, want)
		}
	}
}

// loops reports whether one call with one result, made again and again, is taken for a loop.
func loops(call func(n int) agents.Event) (found bool) {
	var d Detector
	for n := range 2 * repeats {
		d.Observe(call(n))
		found = found || d.Observe(agents.Event{Kind: agents.ToolResult}) != ""
	}
	return found
}

func TestEachSubagentHasItsOwnCalls(t *testing.T) {
	for subagents, want := range map[int]bool{1: true, 2: true, 5: false} {
		if got := loops(func(n int) agents.Event {
			return agents.Event{Kind: agents.ToolCall, Text: "git log", Subagent: strconv.Itoa(n % subagents)}
		}); got != want {
			t.Errorf("%d subagents: a loop: %v", subagents, got)
		}
	}
}

func TestAnExplicitWaitIsPolling(t *testing.T) {
	for command, polls := range map[string]bool{
		"sleep 30; gh run view": true, "/bin/bash -lc 'sleep 0.5 && curl x'": true, "check || sleep $DELAY": true, "cd a\nsleep 1": true,
		"sleep 0; check": false, "grep -rn sleep 5.txt": false, "gh run view": false,
	} {
		call := agents.Event{Kind: agents.ToolCall, Text: `{"command":` + strconv.Quote(command) + "}"}
		if loops(func(int) agents.Event { return call }) == polls {
			t.Errorf("%q: want polling: %v", command, polls)
		}
	}
}
