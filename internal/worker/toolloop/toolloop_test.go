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
