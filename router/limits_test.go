package router

import (
	"testing"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/meter"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// addAgentWork starts pipelines of one agent step each.
func (b *bench) addAgentWork(dailyUSD float64, ids ...string) {
	s := step("a")
	s.Run, s.Agent, s.Ladder.MaxWait = "", "coder", 12*time.Hour
	w := &workflows.Workflow{Agents: map[string]workflows.Agent{"coder": {Use: "claude"}}, Steps: []workflows.Step{s}, DailyUSD: dailyUSD}
	for _, id := range ids {
		b.begin(protocol.Submission{ID: id, Definition: beads.Definition{Workflow: w}}, "w")
	}
}

func (b *bench) waitForAlarm() time.Duration {
	at, _ := b.nextAlarm()
	wait := at.Sub(b.now)
	b.now = at
	b.wake()
	return wait
}

func TestStatedLimitHoldsEveryPipelineAcrossARestart(t *testing.T) {
	b := withSlots(t, 8)
	b.addAgentWork(0, "p")
	b.expectOrders("p/a")
	limit := failure(escalation.RateLimit)
	limit.Failure.Reset = b.now.Add(5 * time.Hour)
	b.end("p/a", limit)
	b.addAgentWork(0, "q", "r")
	b.expectOrders("")

	b.restart()
	b.hello(protocol.Hello{Worker: "w", Slots: 8})
	b.expectOrders("")
	if wait := b.waitForAlarm(); wait != 5*time.Hour {
		t.Errorf("it waited %v", wait)
	}
	b.expectOrders("p/a q/a r/a")
}

func TestOneAttemptFindsOutWhetherTheProviderIsBack(t *testing.T) {
	b := withSlots(t, 8)
	b.addAgentWork(0, "p", "q")
	b.expectOrders("p/a q/a")
	b.end("p/a", failure(escalation.Unavailable))
	b.end("q/a", failure(escalation.Unavailable))
	b.expectOrders("")
	if wait := b.waitForAlarm(); wait != time.Second {
		t.Errorf("two refusals at once count as one, but it waited %v", wait)
	}
	b.expectOrders("p/a")
	b.end("p/a", beads.Result{})
	b.expectOrders("q/a")
}

func TestRunningAttemptsSpendABudgetTogether(t *testing.T) {
	b := withSlots(t, 8)
	b.addAgentWork(1, "p", "q")
	b.expectOrders("p/a q/a")
	for _, c := range []struct {
		pipeline string
		curbed   bool
	}{{"p", false}, {"p", false}, {"q", true}} {
		job := protocol.JobID{Pipeline: c.pipeline, Step: "a", Number: 1}
		b.progress(protocol.Progress{Worker: "w", Job: job, Usage: meter.Usage{CostUSD: new(0.6)}})
		if orders := b.commit().orders; (len(orders) == 1 && orders[0].OverBudget != nil) != c.curbed {
			t.Errorf("after the report of %s: %+v", c.pipeline, orders)
		}
	}
}
