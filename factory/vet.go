package factory

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/internal/worker"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// vet refuses a step that one of its agents, fallbacks included, could not do as written.
func (f *Factory) vet(w *workflows.Workflow, step workflows.Step) error {
	attachments := knownPaths(w, step.Attachments)
	for _, name := range w.Chain(step.Agent) {
		agent, err := f.runner.Adapter(w.Agents[name])
		if err != nil {
			return err
		}
		// The key is the worker's to have, so any will do here.
		if err := f.tryModel(w.Agents[name], func(string) string { return "" }, "any"); err != nil {
			return fmt.Errorf("the agent %s: %w", name, err)
		}
		profile := agent.Profile()
		if w.Agents[name].Use != commandAdapter && !profile.Restricts && worker.Permissions(step, w.Agents[name]) == agents.ReadOnly {
			return fmt.Errorf("the agent %s cannot be held to read-only permissions", name)
		}
		for _, path := range attachments {
			if _, err := worker.Delivery(name, profile, path); err != nil {
				return err
			}
		}
	}
	for _, path := range attachments {
		// With other steps about, one of them may yet write it.
		if _, err := os.Stat(f.project.Path(path)); err != nil && len(step.Needs) == 0 {
			return fmt.Errorf("the attachment %s does not exist", path)
		}
	}
	return nil
}

// tryModel opens the model of a built-in agent, which calls nothing.
func (f *Factory) tryModel(a workflows.Agent, getenv func(string) string, key string) error {
	if a.Use != loopAdapter || f.opts.OpenModel == nil {
		return nil
	}
	_, err := f.opts.OpenModel(loop.Endpoint{Model: a.Model, BaseURL: a.BaseURL, APIKey: key, Getenv: getenv})
	return err
}

// knownPaths fills the paths whose fields all have their values before the run.
func knownPaths(w *workflows.Workflow, paths []string) (known []string) {
	values := map[string]string{}
	for name, input := range w.Inputs {
		values["inputs."+name] = input.Value
	}
	for _, path := range paths {
		if !slices.ContainsFunc(template.Fields(path), func(field template.Field) bool { return values[string(field)] == "" }) {
			known = append(known, template.Fill(path, values))
		}
	}
	return known
}

// warnings says, once each, what in valid workflows may not go as the user expects.
func (f *Factory) warnings(loaded []*workflows.Workflow) (warnings []string) {
	add := func(warning string) {
		if warning != "" && !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	for _, w := range loaded {
		masker := secret.New(f.opts.Env, w.Secrets)
		for _, name := range slices.Sorted(maps.Keys(w.Inputs)) {
			if value := w.Inputs[name].Value; masker.String(value) != value {
				add(fmt.Sprintf("the input %s holds a secret, and inputs are stored as they are; pass it as ${NAME} under env", name))
			}
		}
		for _, step := range w.Steps {
			if len(step.RunsOn) > 0 && !f.OnCluster() {
				add("runs_on picks among a cluster's workers; here every step runs on this machine")
			}
			add(untested(w, step))
			for _, name := range w.Chain(step.Agent) {
				add(f.unenforceable(w, step, name))
			}
		}
	}
	return warnings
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
func (f *Factory) unenforceable(w *workflows.Workflow, step workflows.Step, name string) string {
	definition := w.Agents[name]
	agent, err := f.runner.Adapter(definition)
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
	case definition.Use == commandAdapter:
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
