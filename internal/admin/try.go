package admin

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/adapter"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// trial is a way of launching an agent, with the names of all the agents that are launched so.
type trial struct {
	worker.Trial
	names []string
}

// Try has each of the project's agents do one tiny step in a scratch repository.
// That calls their models. Agents that are launched alike are tried once.
func (a Admin) Try(ctx context.Context) []Finding {
	trials := a.trials(ctx)
	if len(trials) == 0 {
		return []Finding{{"try", "no agent is configured or installed", true, "install an agent CLI, and run factory init"}}
	}
	findings := make([]Finding, len(trials))
	var running sync.WaitGroup
	for i, t := range trials {
		running.Go(func() { findings[i] = a.try(ctx, t) })
	}
	running.Wait()
	return findings
}

// trials covers the agents that the configuration defines or a workflow uses, or else the CLIs that are installed.
func (a Admin) trials(ctx context.Context) (trials []*trial) {
	config, _ := workflows.LoadConfig(a.site.Project.ConfigFile()) // Diagnose tells of its errors.
	add := func(name string, agent workflows.Agent, w *workflows.Workflow) {
		i := slices.IndexFunc(trials, func(t *trial) bool {
			return t.Agent.Account() == agent.Account() && t.Agent.Permissions == agent.Permissions && maps.Equal(t.Env, w.Env)
		})
		if i < 0 {
			i = len(trials)
			trials = append(trials, &trial{Trial: worker.Trial{
				Name: name, Agent: agent, Project: string(a.site.Project), Env: w.Env, Secrets: config.Secrets, Prices: w.Prices, Sandbox: w.Sandbox,
			}})
		}
		if !slices.Contains(trials[i].names, name) {
			trials[i].names = append(trials[i].names, name)
		}
	}
	definitions, _ := a.diagnoseFiles(ctx)
	for _, w := range definitions {
		for _, step := range w.Steps {
			for _, name := range w.Roster(step.Agent) {
				add(name, w.Agents[name], w)
			}
		}
	}
	own := &workflows.Workflow{Agents: config.Agents, Sandbox: config.Sandbox}
	for _, name := range slices.Sorted(maps.Keys(config.Agents)) {
		if builtIn := reflect.DeepEqual(config.Agents[name], workflows.Agent{Use: name}); !builtIn {
			for _, name := range own.Roster(name) {
				add(name, config.Agents[name], own)
			}
		}
	}
	if len(trials) == 0 {
		for _, name := range a.loader.Agents.Installed() {
			add(name, workflows.Agent{Use: name}, own)
		}
	}
	return trials
}

func (a Admin) try(ctx context.Context, t *trial) Finding {
	finding, began := Finding{Subject: "try " + strings.Join(t.names, ", ")}, time.Now()
	result := a.site.Runner.Try(ctx, t.Trial)
	failure := result.Failure
	if failure == nil {
		finding.Detail = fmt.Sprintf("did the step in %v", time.Since(began).Round(time.Second))
		if result.Usage.Tokens() > 0 {
			finding.Detail += fmt.Sprintf(", with %d tokens; cost: %s", result.Usage.Tokens(), text.Cost(result.Usage))
		}
		return finding
	}
	finding.Detail, finding.Problem = fmt.Sprintf("%s: %s", failure.Type, failure.Error), true
	switch {
	case failure.Type == escalation.Auth:
		finding.Advice = "mend its login or its credit"
	case failure.Type == escalation.RateLimit, failure.Type == escalation.Unavailable:
		finding.Advice = "check its address and the network, or try again later; a fallback would take over meanwhile"
	case failure.Type == escalation.LostResult && t.Agent.Use == adapter.Command:
		finding.Problem, finding.Advice = false, "that is fine if its script does one fixed job, and reads no prompt"
	case t.Agent.Use == adapter.Command:
		finding.Advice = "check its command, and what that needs in a new repository"
	default:
		finding.Advice = "check its model, bin, args and permissions, and the CLI's own settings"
	}
	return finding
}
