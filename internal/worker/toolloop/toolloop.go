// Package toolloop notices an agent that goes round in circles.
package toolloop

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	// repeats is how often a call, or a cycle of calls, must come to be a loop.
	repeats = 5
	// maxCycle is the most calls in a cycle.
	maxCycle = 4
	// maxOpen bounds the calls that wait for a result, and the conversations that are followed.
	maxOpen  = 256
	maxLabel = 200
)

// Detector watches one attempt's events. The zero value is ready for use.
type Detector struct {
	open map[string]exchange
	// recent are the last finished calls of each conversation, oldest first, by subagent.
	recent map[string][]exchange
}

// exchange is a tool call, and its result once that has come.
type exchange struct {
	call, result    [sha256.Size]byte
	label, subagent string
	// waits is set if the call lets time pass on purpose.
	waits bool
}

// Observe takes the next event. If that closes a loop, it says what is repeated.
// Only calls with equal results count, so polling something that changes is no loop.
// Nor is polling with an explicit wait, which only the step's timeout bounds.
func (d *Detector) Observe(e agents.Event) (what string) {
	switch e.Kind {
	case agents.ToolCall:
		if d.open == nil || len(d.open) >= maxOpen {
			d.open = map[string]exchange{}
		}
		call := e.Tool + " " + e.Text
		d.open[e.Call] = exchange{call: sha256.Sum256([]byte(call)), label: text.Line(text.Head(call, maxLabel)), subagent: e.Subagent, waits: isWait(e)}
	case agents.ToolResult:
		if x, ok := d.open[e.Call]; ok {
			delete(d.open, e.Call)
			x.result = sha256.Sum256([]byte(e.Text))
			return loop(d.add(x))
		}
	}
	return ""
}

// add notes a finished call, and returns the last calls of its conversation.
func (d *Detector) add(x exchange) []exchange {
	recent := d.recent[x.subagent]
	if d.recent == nil || recent == nil && len(d.recent) >= maxOpen {
		d.recent = map[string][]exchange{}
	}
	recent = append(recent[max(0, len(recent)+1-repeats*maxCycle):], x)
	d.recent[x.subagent] = recent
	return recent
}

var (
	// sleeps matches a shell command with a sleep of some length among its parts.
	sleeps = regexp.MustCompile(`(?m)(^|[;&|({'"]|\b(do|then|else) )\s*sleep +(["$]|[0.]*[1-9])`)
	// waitingTools are the CLIs' own tools that wait for a task in the background.
	waitingTools = []string{"TaskOutput", "BashOutput", "Sleep", "wait", "sleep"}
)

func isWait(call agents.Event) bool {
	var args struct{ Command string }
	_ = json.Unmarshal([]byte(call.Text), &args) // Only a shell's arguments have it.
	return slices.Contains(waitingTools, call.Tool) || sleeps.MatchString(args.Command)
}

// loop says what the last calls of a conversation repeat, or returns "".
func loop(recent []exchange) string {
	for n := 1; n*repeats <= len(recent); n++ {
		last := recent[len(recent)-n*repeats:]
		if !slices.Equal(last[n:], last[:len(last)-n]) || slices.ContainsFunc(last, func(x exchange) bool { return x.waits }) {
			continue
		}
		if n == 1 {
			return fmt.Sprintf("the same tool call gave the same result %d times running: %s", repeats, last[0].label)
		}
		var labels []string
		for _, x := range last[:n] {
			labels = append(labels, x.label)
		}
		slices.Sort(labels) // Where the cycle was entered does not matter.
		return fmt.Sprintf("the same %d tool calls gave the same results %d times running: %s", n, repeats, text.List(labels))
	}
	return ""
}
