package transcript

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/proof/wording"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/ui/display"
	"github.com/ralphfactory/ralph-factory/meter"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Waiting prints open Asks, and how to answer them.
func (t *Transcript) Waiting(now time.Time, asks []factory.Ask) {
	defer t.begin()()
	for _, ask := range asks {
		t.say(t.head(now, t.pipeline(ask.Pipeline), "").as(warn, "ask"), fmt.Sprintf("%s waits for you: %s -> %s answer %s ACTION (%s)",
			ask.Step, t.brief(ask.Text), t.Command, ask.ID, text.List(ask.Actions)))
	}
}

// End prints a pipeline's last block, unless that is printed already. A pipeline that is
// unfinished is taken to wait for the operator.
func (t *Transcript) End(now time.Time, p factory.Pipeline) { t.end(now, p, "exited") }

// Interrupted is End for a command that a signal has stopped.
func (t *Transcript) Interrupted(now time.Time, p factory.Pipeline) { t.end(now, p, "interrupted") }

func (t *Transcript) end(now time.Time, view factory.Pipeline, exit string) {
	defer t.begin()()
	p := t.pipeline(view.ID)
	if p.ended {
		return
	}
	p.ended = true
	for _, s := range p.open {
		s.endStream(now)
	}
	h, outcome, phase := t.head(now, p, ""), warn, standsAt(view)
	switch view.State {
	case beads.PipelineIsCompleted:
		outcome, phase, exit = success, "complete", "completed"
	case beads.PipelineIsAborted:
		outcome, phase, exit = failure, "failed", "failed"
	default:
		if view.Awaits != "" {
			t.say(h.as(warn, "waiting"), view.Awaits)
		}
		t.say(h.as(warn, "waiting"), fmt.Sprintf("to carry on: %s resume %s", t.Command, p.id))
	}
	var extras []string
	if n := view.Counts.MCPRestarts; n > 0 {
		extras = append(extras, fmt.Sprint("mcp_restarts: ", n))
	}
	if view.URL != "" {
		t.say(h.as(success, "pr"), view.URL)
		extras = append(extras, "pr="+view.URL)
	}

	t.proof(h, view.Proof)
	calls := fmt.Sprintf("dev_cycle=%d agent_calls=%d", view.Cycles.Dev.Pass, view.Counts.AgentCalls)
	counts := strings.Join(counters(view.Counts), " ")
	details := slices.Concat([]string{calls, counts, usage(view.Usage, view.Counts.AgentCalls > 0)}, extras)
	switch t.Display.Mode() {
	case display.Compact:
		details = []string{calls + " " + counts, strings.Join(details[2:], " ")}
	case display.Wide:
		t.banner(h.as(milestone, "run-end"), fmt.Sprintf("%s (%s)", view.Name, p.id))
	case display.Medium:
	}
	t.say(h.as(outcome, "run-end"), fmt.Sprintf("phase=%s %s exit=%s", phase, elapsed(view.Started, cmp.Or(view.Ended, now)), exit))
	for _, detail := range details {
		t.say(h.as(info, "run-end"), detail)
	}
}

// proof prints a pipeline's, if it has one.
func (t *Transcript) proof(h head, p *beads.Proof) {
	if p == nil {
		return
	}
	if p.Verdict == beads.Doubted {
		h = h.as(warn, "run-end")
	} else {
		h = h.as(info, "run-end")
	}
	t.say(h, "proof="+wording.Verdict(*p))
	for _, f := range p.Findings {
		t.say(h, t.brief(wording.Finding(f)))
	}
}

// usage never gives a cost that is not known as a number.
func usage(u meter.Usage, byAgents bool) string {
	tokens := fmt.Sprintf("input_tokens=%d output_tokens=%d", u.InputTokens, u.OutputTokens)
	if u.NotionalUSD > 0 {
		tokens += fmt.Sprintf(" notional_usd=%.4f", u.NotionalUSD)
	}
	switch usd, whole := u.Cost(); {
	case whole && (u.CostUSD != nil || !byAgents):
		return fmt.Sprintf("%s cost_usd=%.4f", tokens, usd)
	case u.CostUSD != nil:
		return fmt.Sprintf("%s cost_usd=unknown known_cost_usd=%.4f", tokens, usd)
	default:
		return tokens + " cost_usd=unknown"
	}
}

// standsAt returns the step at which a pipeline stands.
func standsAt(p factory.Pipeline) string {
	for _, state := range []beads.BeadState{beads.Paused, beads.Waiting, beads.Running, beads.Pending} {
		for _, b := range p.Beads {
			if b.State == state {
				return b.Step
			}
		}
	}
	return workflows.LandingID
}
