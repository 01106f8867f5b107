package worker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/meter"
	"github.com/ralphfactory/ralph-factory/workflows"
)

const (
	trialTimeout = 3 * time.Minute
	trialProduct = "ready.txt"
)

// Trial is an agent that is to show that it works at all.
type Trial struct {
	Name  string
	Agent workflows.Agent
	// Project is the folder that the paths in the agent's definition start from.
	Project string
	// Env, Secrets, Prices and Sandbox are as in a workflow.
	Env     map[string]string
	Secrets []string
	Prices  meter.Prices
	Sandbox *workflows.Sandbox
}

// Try has an agent do one tiny step on this machine, in a scratch repository that is removed afterwards.
func (r *Runner) Try(ctx context.Context, t Trial) beads.Result {
	scratch, err := os.MkdirTemp("", "ralph-try-")
	if err != nil {
		return beads.Result{Failure: launch.SetupFailure(err)}
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // It lies among the temporary files.
	root, local := filepath.Join(scratch, "project"), *r
	local.Store, local.Remote = store.Dir(filepath.Join(scratch, "state")), nil
	if err := errors.Join(local.Store.Create(), t.furnish(ctx, root)); err != nil {
		return beads.Result{Failure: launch.SetupFailure(err)}
	}
	watch := launch.Watch{Spending: ctx, Used: func(meter.Usage) {}, Said: func(protocol.Batch) bool { return true }}
	return local.Run(ctx, t.job(root), watch).Result
}

func (t Trial) job(root string) *protocol.Job {
	agent := t.Agent
	if strings.Contains(agent.Bin, "/") && !filepath.IsAbs(agent.Bin) {
		agent.Bin = filepath.Join(t.Project, agent.Bin)
	}
	step := workflows.Step{ID: "try", Agent: t.Name, Timeout: trialTimeout, Sandbox: t.Sandbox, Prompt: "This only tests that you can be started. Signal that the work is complete."}
	if launch.Permissions(step, agent) != agents.ReadOnly {
		step.Prompt = "This only tests that you can be started. Run the shell command `echo ready > " + trialProduct + "`, and nothing else."
		step.Produces = []string{trialProduct}
	}
	return &protocol.Job{
		ID: protocol.JobID{Pipeline: "try", Step: step.ID, Number: 1}, Mode: beads.Work, Root: root, Workflow: "try", Step: step,
		AgentName: t.Name, Agent: &agent, Env: t.Env, Secrets: t.Secrets, Prices: t.Prices, First: 1, Since: time.Now(), Try: 1, Last: true,
	}
}

// furnish makes the repository, with a copy of each of the project's files that the agent's definition names.
func (t Trial) furnish(ctx context.Context, root string) error {
	if _, err := git.Output(ctx, filepath.Dir(root), "init", "--quiet", root); err != nil {
		return err
	}
	words := slices.Concat([]string{t.Agent.Command}, t.Agent.Args)
	for _, server := range t.Agent.MCPServers {
		words = append(append(words, server.Command), server.Args...)
	}
	for name := range strings.FieldsFuncSeq(strings.Join(words, " "), func(r rune) bool { return strings.ContainsRune(" \t\n'\";|&<>()=", r) }) {
		info, err := os.Stat(filepath.Join(t.Project, name))
		if err != nil || !filepath.IsLocal(name) || !info.Mode().IsRegular() {
			continue
		}
		data, err := os.ReadFile(filepath.Join(t.Project, name))
		copied := filepath.Join(root, name)
		if err := errors.Join(err, os.MkdirAll(filepath.Dir(copied), 0o700), os.WriteFile(copied, data, info.Mode().Perm()|0o200)); err != nil {
			return err
		}
	}
	return nil
}
