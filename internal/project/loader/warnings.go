package loader

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/adapter"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// warnings says, once each, what in valid workflows may not go as the user expects.
func (l Loader) warnings(loaded []*workflows.Workflow) (warnings []string) {
	add := func(warning string) {
		if warning != "" && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	for _, w := range loaded {
		masker := secret.New(l.Env, w.Secrets)
		for _, name := range slices.Sorted(maps.Keys(w.Inputs)) {
			if value := w.Inputs[name].Value; masker.String(value) != value {
				add(fmt.Sprintf("the input %s holds a secret, and inputs are stored as they are; pass it as ${NAME} under env", name))
			}
		}
		if checks, _ := fold.LandChecks(w, false, func(workflows.Step) bool { return true }); w.ChecksMerge && len(checks) == 0 {
			add(uncheckedMerge(w))
		}
		for _, step := range w.Steps {
			if len(step.RunsOn) > 0 && !l.OnCluster {
				add("runs_on picks among a cluster's workers; here every step runs on this machine")
			}
			add(untested(w, step))
			for _, name := range w.Roster(step.Agent) {
				add(l.unenforceable(w, step, name))
			}
		}
	}
	return warnings
}

func uncheckedMerge(w *workflows.Workflow) string {
	return w.Name + " is merged, and nothing checks the merged files, so two pipelines that each pass can break the branch; add a land_check"
}

// untested says that a step would verify with a test command that the project lacks, or returns "".
func untested(w *workflows.Workflow, step workflows.Step) string {
	const field = "testCommand"
	if w.Project[field] != "" || !strings.Contains(strings.Join(step.Verify, "\n"), workflows.ProjectVariable(field)) {
		return ""
	}
	return fmt.Sprintf("no test command is known, so %s runs no tests; set project.%s in .ralph/config.yaml", w.Name, field)
}

// unenforceable says why a budget would not see what an agent uses, or returns "".
func (l Loader) unenforceable(w *workflows.Workflow, step workflows.Step, name string) string {
	definition := w.Agents[name]
	agent, err := l.Agents.New(definition)
	if err != nil {
		return ""
	}
	profile := agent.Profile()
	usd, tokens := w.DailyUSD+w.Budget.USD+step.Budget.USD > 0, w.Budget.Tokens+step.Budget.Tokens > 0
	kind := "usd"
	if !usd {
		kind = "tokens"
	}
	cannot := fmt.Sprintf("the %s budget cannot be enforced for the agent %s", kind, name)
	switch _, priced := w.Prices.Lookup(definition.Model); {
	case !usd && !tokens:
		return ""
	case definition.Use == adapter.Command:
		return cannot + ", unless its result file reports its usage"
	case !profile.Tokens:
		return cannot + ", which may not report its usage"
	case !usd || profile.Cost || priced:
		return ""
	case definition.Model == "":
		return cannot + ", whose price is unknown: give it a model"
	default:
		return fmt.Sprintf("%s: the price of %s is unknown; add it under prices in the configuration", cannot, definition.Model)
	}
}
