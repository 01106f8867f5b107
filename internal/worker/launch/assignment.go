package launch

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/command"
	"github.com/ralphfactory/ralph-factory/internal/project/prompt"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/worker/mcpserver"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Assignment is a step's own script or agent, ready to run.
type Assignment struct {
	shell   *Shell
	agent   agents.Agent
	profile agents.Profile
	task    agents.Task
	// setting is as in [beads.Conversation].
	setting string
}

// AssignScript readies a step's script. Start is as in [Setting].
func AssignScript(ctx context.Context, sh *Shell, start string) (*Assignment, error) {
	a, err := newAssignment(ctx, sh.forScript(), command.Agent{Script: sh.Job.Step.Run})
	if err != nil {
		return nil, err
	}
	return a, furnishUnit(sh, start, a.task, nil, "", "")
}

// AssignAgent readies a job's agent, and writes its prompt.
func AssignAgent(ctx context.Context, sh *Shell, setting Setting) (*Assignment, error) {
	job := sh.Job
	if job.Agent == nil {
		return nil, errors.New("the step has neither a script nor an agent")
	}
	agent, err := sh.Host.Adapter(*job.Agent)
	if err != nil {
		return nil, err
	}
	sh = sh.forAgent()
	a, err := newAssignment(ctx, sh, agent)
	if err != nil {
		return nil, err
	}
	a.profile = agent.Profile()
	a.task.MaxTurns = cmp.Or(job.Step.MaxTurns, job.Agent.MaxTurns)
	a.task.Permissions = Permissions(job.Step, *job.Agent)
	a.task.Confined = sh.confined.setting != nil && sh.hasOwnSandbox() && !sh.keepsOwnSandbox()
	sh.env["RALPH_PERMISSIONS"] = string(a.task.Permissions)
	if a.profile.Servers && sh.Host.Executable != "" {
		a.task.Servers = []agents.Server{mcpserver.Server(sh.Host.Executable, sh.scratch.dir)}
	}
	if job.Unit != nil {
		a.task.Writable = job.Unit.AllowedDirectories
	}
	return a, a.instruct(ctx, setting)
}

func newAssignment(ctx context.Context, sh *Shell, agent agents.Agent) (*Assignment, error) {
	guard, err := sh.guard(ctx)
	return &Assignment{shell: sh, agent: agent, task: agents.Task{Dir: sh.Dir, Scratch: sh.scratch.dir, Getenv: sh.Getenv, Guard: guard}}, err
}

// instruct gives the agent its prompt, its attachments and any conversation that it can carry on.
func (a *Assignment) instruct(ctx context.Context, setting Setting) error {
	sh, job := a.shell, a.shell.Job
	system, parts, err := composer{sh, job, setting}.compose(ctx)
	if err != nil {
		return err
	}
	parts.Tools, parts.ReadOnly = len(a.task.Servers) > 0, a.task.Permissions == agents.ReadOnly
	if err := attach(sh, a.profile, &a.task, &parts); err != nil {
		return err
	}
	if file := parts.TaskFile(); file != "" {
		if err := store.WriteFile(file, []byte(parts.Task)); err != nil {
			return err
		}
	}
	request := prompt.Request(parts)
	whole := prompt.Whole(system, request)
	sh.WarnIf(store.WriteFile(sh.Host.Store.Prompt(job.ID.Pipeline, job.ID.Number), sh.Masker.Bytes([]byte(whole))), "could not keep the prompt")
	if err := furnishUnit(sh, setting.Start, a.task, parts.Attachments, system, whole); err != nil {
		return err
	}
	a.task.Prompt = whole
	if a.profile.System {
		a.task.System, a.task.Prompt = system, request
	}
	a.setting = fmt.Sprintf("%.8x", sha256.Sum256([]byte(job.Agent.Account()+sh.Dir+system)))
	if c := job.Conversation; c != nil && c.Setting == a.setting && a.profile.Resumes {
		a.task.Conversation = &agents.Conversation{ID: c.ID, Reported: c.Reported}
	}
	sh.env["RALPH_PROMPT_FILE"], err = sh.scratch.write("prompt.md", whole)
	return err
}

// Permissions returns the permissions that an agent has on a step.
func Permissions(step workflows.Step, agent workflows.Agent) agents.Permissions {
	return agents.Permissions(cmp.Or(step.Permissions, agent.Permissions, string(agents.Edit)))
}
