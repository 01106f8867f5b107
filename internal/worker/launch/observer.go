package launch

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/toolloop"
	"github.com/ralphfactory/ralph-factory/meter"
)

const (
	maxActivity     = 8 << 10
	maxActivityLine = 500
)

// observer follows an agent's events: it meters them, keeps an account of the
// last ones, and stops an agent that loops or has had its turns.
type observer struct {
	shell *Shell
	// used takes all that the agent has used so far.
	used func(meter.Usage)
	idle *silence
	feed *feed
	// maxTurns is 0 if there is no cap, or the agent enforces it.
	maxTurns int

	mu       sync.Mutex
	loops    toolloop.Detector
	activity text.Tail
	usage    meter.Usage
	counts   beads.Counts
	// calling is set from a turn's first tool call to its first result.
	calling bool
	turns   int
}

func (o *observer) observe(e agents.Event) {
	o.idle.reset()
	e.Text = o.shell.Masker.String(e.Text)
	o.mu.Lock()
	defer o.mu.Unlock()
	switch e.Kind {
	case agents.Text:
		o.counts.ContentBlocks++
		o.note(e.Text)
	case agents.Thinking:
		o.counts.ThinkingBlocks++
	case agents.ToolCall:
		o.counts.ToolCalls++
		o.note(e.Tool + " " + e.Text)
		o.countTurn()
	case agents.ToolResult:
		o.calling = false
	case agents.Error:
		o.counts.Errors++
		o.note(e.Text)
	case agents.Usage:
		o.usage = priced(o.shell.Job, e.Model, e.Usage)
		if e.Subscription {
			o.usage.NotionalUSD, _ = o.usage.Cost()
		}
		o.used(o.usage)
		e.Usage = o.usage
	}
	o.feed.observe(e)
	if what := o.loops.Observe(e); what != "" {
		o.idle.cancel(Halt{escalation.ToolLoop, what})
	}
}

func (o *observer) note(what string) { fmt.Fprintln(&o.activity, text.Head(what, maxActivityLine)) }

func (o *observer) countTurn() {
	if !o.calling {
		o.calling = true
		o.turns++
		if o.maxTurns > 0 && o.turns > o.maxTurns {
			o.idle.cancel(Halt{escalation.ToolLoop, "the agent did not finish in " + text.Count(o.maxTurns, "turn")})
		}
	}
}

// priced fills in a cost that the agent did not give. The user's own price for
// the configured model comes first, since the agent may call that model by another name.
func priced(job *protocol.Job, model string, u meter.Usage) meter.Usage {
	var configured string
	if job.Agent != nil {
		configured = job.Agent.Model
	}
	if _, own := job.Prices[configured]; own {
		model = configured
	}
	return job.Prices.Priced(cmp.Or(model, configured), u)
}
