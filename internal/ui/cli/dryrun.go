package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/script"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// dryRun prints what run would start.
func (a *app) dryRun(ctx context.Context, s factory.Submission) error {
	f, err := a.open(ctx, 0)
	if err != nil {
		return err
	}
	plan, err := f.Plan(ctx, s)
	if err != nil {
		return err
	}
	for i, p := range plan {
		if i == 0 || p.Workflow != plan[i-1].Workflow {
			a.printWorkflow(p)
		}
	}
	if s.Tasks != "" {
		a.printPlannedTasks(plan)
	}
	fmt.Fprintln(a.Out, "Nothing was started or stored.")
	return nil
}

func (a *app) printWorkflow(p factory.Planned) {
	w := p.Workflow
	fmt.Fprintf(a.Out, "%s, from %s\n\n", fold.Label(cmp.Or(p.Name, w.Name), "", "", w.Inputs[fold.GoalInput].Value), text.Line(p.Source))
	rows := [][]string{{"STEP", "BY", "AFTER", "CAPS", "CHECKS"}}
	for _, step := range w.Steps {
		limits := slices.Concat([]string{text.Count(step.Ladder.Attempts, "attempt") + " of " + brief(step.Timeout)}, caps(step.Budget))
		if step.OnReject != nil {
			limits = append(limits, text.Count(step.OnReject.Max, "rework"))
		}
		if step.Kind() == workflows.ApproveStep {
			limits = nil
		}
		rows = append(rows, []string{step.ID, doer(w, step), cmp.Or(text.List(step.Needs), "-"), cmp.Or(text.List(limits), "-"), checks(w, step)})
	}
	table(a.Out, rows)
	fmt.Fprintf(a.Out, "\nLanding: %s\n", text.Line(landingOf(p)))
	fmt.Fprintf(a.Out, "Sandbox: %s\n", confinedSteps(w))
	fmt.Fprintf(a.Out, "Caps:    %s for each pipeline", cmp.Or(text.List(caps(w.Budget)), "none"))
	if w.DailyUSD > 0 {
		fmt.Fprintf(a.Out, ", and $%g a day for all", w.DailyUSD)
	}
	fmt.Fprint(a.Out, "\n\n")
}

// confinedSteps says whether a workflow's steps run in the sandbox, and names those that do not.
func confinedSteps(w *workflows.Workflow) string {
	var confined, free []string
	for _, step := range w.Steps {
		switch {
		case step.Agent == "" && step.Run == "":
		case step.Sandbox != nil && (step.Agent != "" || step.Sandbox.Script):
			confined = append(confined, step.ID)
		default:
			free = append(free, step.ID)
		}
	}
	switch {
	case len(confined) == 0:
		return "off"
	case len(free) == 0:
		return "on"
	default:
		return "on, but not for " + text.List(free)
	}
}

// brief returns a duration without its zero minutes and seconds.
func brief(d time.Duration) string {
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

func caps(b workflows.Budget) (all []string) {
	if b.USD > 0 {
		all = append(all, fmt.Sprintf("$%g", b.USD))
	}
	if b.Tokens > 0 {
		all = append(all, fmt.Sprint(b.Tokens, " tokens"))
	}
	if b.Time > 0 {
		all = append(all, brief(b.Time))
	}
	return all
}

// doer says who does a step, with the agents that stand in for the first.
func doer(w *workflows.Workflow, step workflows.Step) string {
	switch step.Kind() {
	case workflows.RunStep:
		return "a script"
	case workflows.ApproveStep:
		return "you"
	case workflows.AgentStep, workflows.LandStep:
	}
	var names []string
	for _, name := range w.Chain(step.Agent) {
		names = append(names, fmt.Sprintf("%s (%s)", name, strings.TrimSpace(w.Agents[name].Use+" "+w.Agents[name].Model)))
	}
	return strings.Join(names, ", else ")
}

func checks(w *workflows.Workflow, step workflows.Step) string {
	all := script.Checks(step.Verify, w.Project)
	for _, file := range step.Produces {
		all = append(all, "writes "+file)
	}
	if step.Gate != nil {
		all = append(all, "a verdict in "+step.Gate.File)
	}
	return cmp.Or(strings.Join(all, "; "), "-")
}

func landingOf(p factory.Planned) string {
	checked := cmp.Or(strings.Join(script.Checks(p.LandChecks, p.Workflow.Project), "; "), "nothing")
	switch {
	case p.Git == nil:
		return "none; the steps work in the project's own folder"
	case p.Workflow.Land == workflows.LandMerge:
		return fmt.Sprintf("merged into %s, checked by %s", p.Git.Target, checked)
	case p.Workflow.Follow:
		return fmt.Sprintf("a pull request to %s, checked by %s, and followed", p.Git.Target, checked)
	case p.Workflow.Land == workflows.LandPR:
		return fmt.Sprintf("a pull request to %s, checked by %s", p.Git.Target, checked)
	default:
		return fmt.Sprintf("a branch from %.12s, left for you to review", p.Git.Base)
	}
}

func (a *app) printPlannedTasks(plan []factory.Planned) {
	if len(plan) == 0 {
		fmt.Fprintln(a.Out, "No task can be started: each is done or blocked.")
		return
	}
	rows, open := [][]string{{"ORDER", "TASK", "TITLE", "AFTER", "PIPELINE"}}, map[string]bool{}
	for i, p := range plan {
		after := slices.DeleteFunc(slices.Clone(p.Depends), func(id string) bool { return !open[id] })
		open[p.Task.ID] = true
		rows = append(rows, []string{fmt.Sprint(i + 1), p.Task.ID, fold.Purpose(p.Task.Title, ""), cmp.Or(text.List(after), "-"), cmp.Or(p.Pipeline, "new")})
	}
	table(a.Out, rows)
	fmt.Fprintln(a.Out)
}
