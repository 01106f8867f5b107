// Package jobtest gives tests a job in a real workspace, with no Router.
package jobtest

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/command"
	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/gitrepo"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Project is a repository with a state folder. It is the [gitflow.Site] of its jobs.
type Project struct {
	gitrepo.Repo
	t    *testing.T
	Host *launch.Host
	// Base is the repository's first commit.
	Base string
}

// New returns a project whose one commit holds the files that a script makes. Its agents are scripts.
func New(t *testing.T, script string) *Project {
	t.Helper()
	repo := gitrepo.New(t, script)
	adapter := func(a workflows.Agent) (agents.Agent, error) { return command.Agent{Script: a.Command}, nil }
	host := &launch.Host{Store: store.Dir(t.TempDir()), Env: repo.Env, Adapter: adapter, Logger: zerolog.Nop()}
	return &Project{Repo: repo, t: t, Host: host, Base: repo.Sh("git rev-parse HEAD")}
}

// Job returns the first job of an agent's step, in the project's own folder.
func (p *Project) Job() *protocol.Job {
	return &protocol.Job{
		ID: protocol.JobID{Pipeline: "p", Step: "s", Number: 1}, First: 1, Try: 1, Since: time.Now(), Mode: beads.Work,
		Step: workflows.Step{ID: "s", Agent: "a", Timeout: testkit.Patience}, AgentName: "a", Agent: &workflows.Agent{Use: "command"},
	}
}

// JobInWorktree is Job in the pipeline's worktree, on the branch ralph/p.
func (p *Project) JobInWorktree() *protocol.Job {
	job := p.Job()
	job.Place = &protocol.Place{
		Git: beads.Git{Base: p.Base, Target: "main"}, Branch: "ralph/p", Trees: []beads.Tree{beads.MainTree},
		Credit: fold.Credit{Step: "s", Agent: "a", Attempt: 1},
	}
	return job
}

// TryEnter enters a job's workspace. Its shell is closed when the test ends.
func (p *Project) TryEnter(job *protocol.Job) (*gitflow.Workspace, *escalation.Failure) {
	p.t.Helper()
	sh, err := p.Host.Open(job, p.Dir)
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(sh.Close)
	return gitflow.Enter(p.t.Context(), sh, p, true)
}

// Enter is TryEnter that must succeed. It also returns a way to run scripts in the workspace.
func (p *Project) Enter(job *protocol.Job) (*gitflow.Workspace, gitrepo.Repo) {
	p.t.Helper()
	w, failure := p.TryEnter(job)
	Expect(p.t, failure, "")
	return w, p.In(w.Root())
}

// LoseNotes deletes the pipeline's notes.
func (p *Project) LoseNotes() {
	p.t.Helper()
	if err := os.RemoveAll(p.Host.Store.Notes("p")); err != nil {
		p.t.Fatal(err)
	}
}

// OpenRepo implements [gitflow.Site].
func (p *Project) OpenRepo(ctx context.Context, _ *protocol.Job) (*workspace.Repo, error) {
	return workspace.Open(ctx, p.Dir, p.Env)
}

// Restore implements [gitflow.Site].
func (*Project) Restore(context.Context, *protocol.Job, *workspace.Tree, beads.Tree) error {
	return nil
}

// SharesClock implements [gitflow.Site].
func (*Project) SharesClock() bool { return true }

// Expect ends the test unless a failure, written "type: error", starts with want. For "" there must be no failure.
func Expect(t *testing.T, failure *escalation.Failure, want string) {
	t.Helper()
	var got string
	if failure != nil {
		got = fmt.Sprintf("%s: %s", failure.Type, failure.Error)
	}
	if !strings.HasPrefix(got, want) || want == "" && got != "" {
		t.Fatalf("the failure is %q, want %q", got, want)
	}
}
