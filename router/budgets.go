package router

import (
	"fmt"
	"strconv"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/meter"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// rounding keeps ten charges of 0.1 from falling short of 1.
const rounding = 1e-9

// spentBudget is a budget that allows no more.
type spentBudget struct {
	scope beads.Scope
	// why names the budget and not the overshoot, so that its Asks share a fingerprint.
	why  string
	time bool
}

// spentBudgets returns the budgets that cover b and are spent, counting what
// running jobs have used so far.
func (c *core) spentBudgets(p *fold.Pipeline, b *fold.Bead) (spent []spentBudget) {
	check := func(scope beads.Scope, budget workflows.Budget, tally fold.Tally, within func(protocol.JobID) bool) {
		if budget == (workflows.Budget{BilledOnly: budget.BilledOnly}) {
			return
		}
		used := tally.Usage.Add(c.runningUsage(within))
		add := func(amount, advice string, isTime bool) {
			spent = append(spent, spentBudget{scope, fmt.Sprintf("the %s budget of %s is spent%s", scope, amount, advice), isTime})
		}
		switch usd, _ := used.Cost(); {
		case budget.Time > 0 && tally.Time(c.now) >= budget.Time:
			add(budget.Time.String(), "", true)
		case budget.USD > 0 && used.Billed()+rounding >= budget.USD:
			add(dollars(budget.USD), "", false)
		case budget.USD > 0 && usd+rounding >= budget.USD && !budget.BilledOnly:
			add(dollars(budget.USD), notionalAdvice, false)
		case budget.Tokens > 0 && used.Tokens() >= budget.Tokens:
			add(fmt.Sprint(budget.Tokens, " tokens"), "", false)
		}
	}
	top := p.Top(b)
	check(beads.StepScope, top.Step.Budget, top.Tally, func(id protocol.JobID) bool { return id.Pipeline == p.ID && p.Top(p.Bead(id.Step)) == top })
	check(beads.PipelineScope, p.Workflow.Budget, p.Tally, func(id protocol.JobID) bool { return id.Pipeline == p.ID })
	// Other pipelines' spending does not stop one that has cost nothing and is about to cost nothing.
	if daily := p.Workflow.DailyUSD; daily > 0 && (b.Agent() != "" || p.Usage.CostUSD != nil) {
		today := fold.Tally{Usage: c.state.DailyCost(c.now)}
		check(beads.DailyScope, workflows.Budget{USD: daily, BilledOnly: p.Workflow.Budget.BilledOnly}, today, func(protocol.JobID) bool { return true })
	}
	return spent
}

// notionalAdvice goes with a cap that only the notional cost of a subscription has reached.
const notionalAdvice = ", by a notional cost that a subscription covers. " +
	"To count only what is billed, set billed_only: true under budget, and answer retry --reload."

func dollars(amount float64) string { return "$" + strconv.FormatFloat(amount, 'f', -1, 64) }

func (c *core) runningUsage(within func(protocol.JobID) bool) (sum meter.Usage) {
	for _, w := range c.workers {
		for id, usage := range w.jobs {
			if within(id) {
				sum = sum.Add(*usage)
			}
		}
	}
	return sum
}

// outOfTime returns when a budget of time will be spent while b runs, or zero if it has none.
func (c *core) outOfTime(p *fold.Pipeline, b *fold.Bead) (at time.Time) {
	consider := func(limit time.Duration, tally fold.Tally) {
		if end := c.now.Add(limit - tally.Time(c.now)); limit > 0 && (at.IsZero() || end.Before(at)) {
			at = end
		}
	}
	top := p.Top(b)
	consider(top.Step.Budget.Time, top.Tally)
	consider(p.Workflow.Budget.Time, p.Tally)
	return at
}

// meter takes a running job's usage, and stops the job's spending if a budget is
// spent. Other jobs under the same budget are stopped when they next spend.
func (c *core) meter(report protocol.Progress) {
	if w := c.workers[report.Worker]; w != nil && w.jobs[report.Job] != nil {
		*w.jobs[report.Job] = report.Usage
		p := c.state.Pipeline(report.Job.Pipeline)
		if spent := c.spentBudgets(p, p.Bead(report.Job.Step)); len(spent) > 0 {
			c.stopSpending(p, p.Bead(report.Job.Step), spent[0])
		}
	}
}

// enforceTime stops b's job, if b has one, once a budget of time is spent.
func (c *core) enforceTime(p *fold.Pipeline, b *fold.Bead) {
	if b.Active == nil || !b.Active.Mode.Launches() {
		return
	}
	for _, spent := range c.spentBudgets(p, b) {
		if spent.time {
			c.stopSpending(p, b, spent)
			return
		}
	}
}

func (c *core) stopSpending(p *fold.Pipeline, b *fold.Bead, spent spentBudget) {
	c.send(p.Driver, protocol.Order{OverBudget: &protocol.OverBudget{Job: jobID(p, b), Why: spent.why, Checks: spent.time}})
}
