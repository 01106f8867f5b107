package worker

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/command"
	"github.com/ralphfactory/ralph-factory/internal/project/prompt"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/worker/mcpserver"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// assignment is who does a job, and what they are told.
type assignment struct {
	agent   agents.Agent
	profile agents.Profile
	task    agents.Task
	// setting is as in [beads.Conversation].
	setting string
}

func (a *attempt) assign(ctx context.Context) (s assignment, err error) {
	job := a.job
	s.task = agents.Task{Dir: a.root, Scratch: a.scratch.dir, Getenv: func(name string) string { return a.env[name] }}
	if job.Step.Run != "" {
		s.agent = command.Agent{Script: job.Step.Run}
		return s, a.furnishUnit(s.task, nil, "", "")
	}
	if job.Agent == nil {
		return s, errors.New("the step has neither a script nor an agent")
	}
	if s.agent, err = a.Adapter(*job.Agent); err != nil {
		return s, err
	}
	s.profile = s.agent.Profile()
	s.task.MaxTurns = cmp.Or(job.Step.MaxTurns, job.Agent.MaxTurns)
	s.task.Permissions = Permissions(job.Step, *job.Agent)
	a.env["RALPH_PERMISSIONS"] = string(s.task.Permissions)
	if s.profile.Servers && a.Executable != "" {
		s.task.Servers = []agents.Server{mcpserver.Server(a.Executable, a.scratch.dir)}
	}

	system, parts, err := a.compose(ctx)
	if err != nil {
		return s, err
	}
	parts.Tools, parts.ReadOnly = len(s.task.Servers) > 0, s.task.Permissions == agents.ReadOnly
	if job.Unit != nil {
		s.task.Writable = job.Unit.AllowedDirectories
	}
	if err := a.attach(s.profile, &s.task, &parts); err != nil {
		return s, err
	}
	if file := parts.TaskFile(); file != "" {
		if err := os.WriteFile(file, []byte(parts.Task), 0o600); err != nil {
			return s, err
		}
	}
	request := prompt.Request(parts)
	whole := prompt.Whole(system, request)
	a.warnIf(store.WriteFile(a.Store.Prompt(job.ID.Pipeline, job.ID.Number), a.masker.Bytes([]byte(whole))), "could not keep the prompt")
	if err := a.furnishUnit(s.task, parts.Attachments, system, whole); err != nil {
		return s, err
	}
	if s.task.Prompt = whole; s.profile.System {
		s.task.System, s.task.Prompt = system, request
	}

	s.setting = fmt.Sprintf("%.8x", sha256.Sum256([]byte(job.Agent.Account()+a.root+system)))
	if c := job.Conversation; c != nil && c.Setting == s.setting && s.profile.Resumes {
		s.task.Conversation = &agents.Conversation{ID: c.ID, Reported: c.Reported}
	}
	return s, a.provide("RALPH_PROMPT_FILE", "prompt.md", whole)
}

// Permissions returns those that an agent has on a step.
func Permissions(step workflows.Step, agent workflows.Agent) agents.Permissions {
	return agents.Permissions(cmp.Or(step.Permissions, agent.Permissions, string(agents.Edit)))
}
