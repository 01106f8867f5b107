package launch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/adapter"
	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/sandbox"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// confinement is how a shell's processes are confined.
type confinement struct {
	// setting is nil if they are not.
	setting *workflows.Sandbox
	// agent is the adapter whose own processes they are, or nil.
	agent *adapter.Adapter
	// trees are the worktrees that the job has entered, the shell's own last. Without any, it works in the project's folder.
	trees []*workspace.Tree
	// copy is the top of a scratch copy that the shell is in, or "".
	copy string
	// last is the policy of the job's latest confined process. All of its shells share it.
	last *atomic.Pointer[sandbox.Policy]
}

// Guarded reports whether the job's workspace is one that confined processes work in.
func (s *Shell) Guarded() bool { return s.Job.Sandbox != nil || s.Job.Step.Sandbox != nil }

// ForWorkflow returns a shell for what belongs to no one step, such as setup and git's hooks.
func (s *Shell) ForWorkflow() *Shell { return s.under(cmp.Or(s.Job.Sandbox, s.Job.Step.Sandbox)) }

func (s *Shell) under(setting *workflows.Sandbox) *Shell {
	other := *s
	other.confined.setting = setting
	return &other
}

// forScript returns a shell for the step's run and when keys. A step without an agent has them confined only if it says so itself.
func (s *Shell) forScript() *Shell {
	if step := s.Job.Step; step.Agent == "" && step.Sandbox != nil && !step.Sandbox.Script {
		return s.under(nil)
	}
	return s
}

// forAgent returns a shell for the processes of the job's agent.
func (s *Shell) forAgent() *Shell {
	other := *s
	row, _ := adapter.Find(s.Job.Agent.Use) // The agent has been made from it.
	other.confined.agent = &row
	return &other
}

// hasOwnSandbox reports whether the shell's processes are those of a CLI that would confine its commands itself.
func (s *Shell) hasOwnSandbox() bool {
	return s.confined.agent != nil && s.confined.agent.Sandboxes && Permissions(s.Job.Step, *s.Job.Agent) != agents.Full
}

// keepsOwnSandbox reports that such a CLI is left to do so. Elsewhere the factory's sandbox takes the place of its own, since not every system lets them nest.
func (s *Shell) keepsOwnSandbox() bool { return s.hasOwnSandbox() && runtime.GOOS == "darwin" }

// confine returns a command as it runs in the shell's sandbox, and what to call when it has ended.
func (s *Shell) confine(ctx context.Context, c proc.Command) (_ proc.Command, after func(), _ error) {
	tool, err := sandbox.Find(ctx, s.Host.Getenv)
	if err != nil {
		return c, nil, fmt.Errorf("the sandbox is on, and cannot be had: %w", err)
	}
	p, err := s.policy(ctx)
	if err != nil {
		return c, nil, fmt.Errorf("prepare the sandbox: %w", err)
	}
	s.confined.last.Store(p)
	c.Env = slices.DeleteFunc(c.Env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return sandbox.Withholds(name) && !s.declares(name)
	})
	c.Env = append(c.Env, "TMPDIR="+p.Temp)
	agent := s.confined.agent
	if agent != nil && agent.Files != nil {
		if name := agent.Files(s.Getenv).TempVariable; name != "" {
			c.Env = append(c.Env, name+"="+p.Temp)
		}
	}
	if s.keepsOwnSandbox() {
		return c, func() {}, nil
	}
	restore := p.Watch()
	c.Script, c.Args = `exec "$@"`, tool.Command(p, slices.Concat([]string{"/bin/sh", "-e", "-c", c.Script, "sh"}, c.Args)...)
	return c, func() {
		changes, err := restore()
		s.WarnIf(err, "could not put back a protected path")
		for _, change := range changes {
			s.Warn(change)
		}
	}, nil
}

// declares reports whether the workflow gives the job a variable by name.
func (s *Shell) declares(name string) bool {
	_, declared := declaredEnvironment(s.Job)[name]
	return declared
}

// policy returns what the shell's next process may do.
func (s *Shell) policy(ctx context.Context) (*sandbox.Policy, error) {
	temp, err := s.scratch.makeTemp()
	if err != nil {
		return nil, err
	}
	p := sandbox.Standard(s.Host.Getenv, temp)
	p.Offline = s.confined.setting.Offline
	p.WriteCaches(s.Getenv)
	if err := s.admitAgent(p); err != nil {
		return nil, err
	}
	p.Reach(append(filepath.SplitList(s.env["PATH"]), s.env["HOME"], s.Host.Executable, s.Project)...)
	if s.declares("SSH_AUTH_SOCK") {
		p.Read(s.env["SSH_AUTH_SOCK"])
	}
	if err := s.openWorkspace(ctx, p); err != nil {
		return nil, err
	}
	p.Write(s.scratch.dir)
	if err := s.applySetting(p); err != nil {
		return nil, err
	}
	p.Hide(string(s.Host.Store))
	p.Reserve(string(s.Host.Store))
	for _, past := range s.Job.History { // The prompt names these.
		p.Read(s.Host.Store.Log(s.Job.ID.Pipeline, past.Job, s.Job.ID.Step))
	}
	return p, nil
}

// admitAgent hides the state of every CLI but the one that is to run.
func (s *Shell) admitAgent(p *sandbox.Policy) error {
	for _, name := range adapter.CLIs() {
		row, _ := adapter.Find(name)
		p.Exclude(row.Files(s.Host.Getenv))
		p.Exclude(row.Files(s.Getenv))
	}
	agent := s.confined.agent
	if agent == nil {
		return nil
	}
	// Only a landing's agent can meet a sandbox without the network: a step is refused.
	p.Offline = p.Offline && !adapter.CallsItsModel(agent.Name)
	p.Reach(s.Job.Agent.Bin)
	if agent.Files == nil {
		return nil
	}
	return p.Admit(agent.Files(s.Getenv))
}

var (
	// ownFiles are what the factory obeys in a project's folder. One that is missing may not be made.
	ownFiles = []string{".git", ".ralph/config.yaml", ".ralph/config.yml", ".ralph/AGENTS.md", ".ralph/agents", ".ralph/workflows", "docs/prompts"}
	// cliFiles are what the agents' CLIs obey there, and may make for themselves.
	cliFiles = []string{".claude", ".codex", ".gemini", ".opencode/plugin", ".opencode/plugins", ".mcp.json", "opencode.json", "opencode.jsonc"}
)

func (s *Shell) openWorkspace(ctx context.Context, p *sandbox.Policy) error {
	open := p.Write
	if s.hasOwnSandbox() && Permissions(s.Job.Step, *s.Job.Agent) == agents.ReadOnly {
		open = p.Read // Its own sandbox is all that would have held it to that.
	}
	p.Read(s.Project)
	if len(s.confined.trees) == 0 {
		open(s.Project)
		for _, name := range ownFiles {
			p.Protect(filepath.Join(s.Project, name))
		}
		for _, name := range cliFiles {
			if _, err := os.Lstat(filepath.Join(s.Project, name)); err == nil {
				p.Protect(filepath.Join(s.Project, name))
			}
		}
		workspace.HideTrees(p, s.Project, s.Host.Getenv)
	}
	for _, tree := range s.confined.trees {
		if err := tree.Fence(ctx, p, open); err != nil {
			return err
		}
	}
	if top := s.confined.copy; top != "" {
		p.Write(top)
		p.Protect(filepath.Join(top, ".git")) // The factory's git keeps its index there.
	}
	return nil
}

// applySetting adds the paths of the sandbox key. A relative one under hide is hidden in the workspace too.
func (s *Shell) applySetting(p *sandbox.Policy) error {
	from := func(dir, path string) string {
		if rest, atHome := strings.CutPrefix(path+"/", "~/"); atHome {
			return sandbox.Env(s.Host.Getenv).Home(rest)
		} else if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
	for _, entry := range s.confined.setting.Write {
		path := from(s.Project, entry)
		if _, err := os.Lstat(path); err != nil {
			if err := os.MkdirAll(path, 0o700); err != nil {
				return fmt.Errorf("sandbox.write: %w", err)
			}
		}
		p.Write(path)
	}
	hidden := map[string]bool{}
	for _, entry := range s.confined.setting.Hide {
		entry, lifted := strings.CutPrefix(entry, "!")
		hidden[from(s.Project, entry)], hidden[from(s.Dir, entry)] = !lifted, !lifted
	}
	for _, path := range slices.Sorted(maps.Keys(hidden)) {
		if hidden[path] {
			p.Hide(path)
		} else if p.Guard()(path, false) != nil {
			p.Read(path)
		}
	}
	return nil
}

// guard is [sandbox.Policy.Guard] for the shell's processes. It returns nil if they are not confined.
func (s *Shell) guard(ctx context.Context) (func(path string, write bool) error, error) {
	if s.confined.setting == nil {
		return nil, nil
	}
	p, err := s.policy(ctx)
	if err != nil {
		return nil, fmt.Errorf("prepare the sandbox: %w", err)
	}
	s.confined.last.Store(p)
	return p.Guard(), nil
}

// Vet refuses paths that the step's own processes could not read, or write. The factory
// asks before it uses a path that they may have made a link.
func (s *Shell) Vet(ctx context.Context, write bool, paths ...string) error {
	if len(paths) == 0 {
		return nil
	}
	guard, err := s.forScript().guard(ctx)
	for _, path := range paths {
		if guard != nil && err == nil {
			err = guard(path, write)
		}
	}
	return err
}

// maxExplained is how much of the end of a log is searched for a denial.
const maxExplained = 256 << 10

// ExplainDenial adds to a failure what the sandbox has denied the job's processes, if they have printed anything of the kind.
func (s *Shell) ExplainDenial(failure *escalation.Failure) {
	p := s.confined.last.Load()
	if p == nil || failure == nil || !slices.Contains(mayBeDenials, failure.Type) {
		return
	}
	logged, _ := io.ReadAll(s.log.since(max(0, s.log.size()-maxExplained))) // What can be read is searched.
	if denial := p.Explain(failure.Error, string(logged), s.Dir, s.Getenv); denial != "" {
		failure.Error += "\n" + s.Masker.String(denial)
	}
}

// mayBeDenials are the failures that a denial can cause.
var mayBeDenials = []escalation.Type{
	escalation.Error, escalation.Setup, escalation.Auth, escalation.Blocked, escalation.LostResult, escalation.Rejected, escalation.ToolLoop, escalation.Timeout,
}
