// Package toolloop notices an agent that goes round in circles.
package toolloop

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	// repeats is how often a call, or a cycle of calls, must come to be a loop.
	repeats = 5
	// maxCycle is the most calls in a cycle.
	maxCycle = 4
	// maxOpen bounds the calls that wait for a result.
	maxOpen  = 256
	maxLabel = 200
)

// Detector watches one attempt's events. The zero value is ready for use.
type Detector struct {
	open map[string]exchange
	// recent are the last finished calls, oldest first.
	recent []exchange
}

// exchange is a tool call, and its result once that has come.
type exchange struct {
	call, result [sha256.Size]byte
	label        string
}

// Observe takes the next event. If that closes a loop, it says what is repeated.
// Only calls with equal results count, so polling something that changes is no loop.
func (d *Detector) Observe(e agents.Event) (what string) {
	switch e.Kind {
	case agents.ToolCall:
		if d.open == nil || len(d.open) >= maxOpen {
			d.open = map[string]exchange{}
		}
		call := e.Tool + " " + e.Text
		d.open[e.Call] = exchange{call: sha256.Sum256([]byte(call)), label: text.Line(text.Head(call, maxLabel))}
	case agents.ToolResult:
		if x, ok := d.open[e.Call]; ok {
			delete(d.open, e.Call)
			x.result = sha256.Sum256([]byte(e.Text))
			d.recent = append(d.recent[max(0, len(d.recent)+1-repeats*maxCycle):], x)
			return d.loop()
		}
	}
	return ""
}

func (d *Detector) loop() string {
	for n := 1; n*repeats <= len(d.recent); n++ {
		last := d.recent[len(d.recent)-n*repeats:]
		if !slices.Equal(last[n:], last[:len(last)-n]) {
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
