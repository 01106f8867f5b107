package worker

import (
	"context"
	"time"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// site is all that differs between a worker on the Router's machine and one on a cluster.
type site interface {
	gitflow.Site
	// factory tells this factory from all others.
	factory() string
	// helloEvery is how often the worker tells the Router where it stands.
	helloEvery() time.Duration
	// project returns the folder that a job starts from.
	project(job *protocol.Job) string
	// rules returns the folder that a job's prompt files are read from.
	rules(ctx context.Context, job *protocol.Job) (project.Project, error)
	// atHome reports whether a job works in the checkout that its pipeline was started from.
	atHome(job *protocol.Job) bool
	// ship lets other hosts follow a job's log. The function that it returns hands on
	// the rest of the log and the job's worktrees, and fails the result if it cannot.
	ship(ctx context.Context, job *protocol.Job) (finish func(*gitflow.Workspace, *beads.Result))
}

func (r *Runner) site() site {
	if r.Remote != nil {
		return clusterSite{r.Remote, r.Env}
	}
	return localSite{r.Store, r.Env}
}

// localSite shares its disk and its clock with the Router, so nothing has to travel.
type localSite struct {
	store store.Dir
	env   []string
}

func (s localSite) factory() string { return string(s.store) }

// helloEvery only has to make up for a message that was lost while the connection held.
func (localSite) helloEvery() time.Duration { return 5 * time.Second }

func (s localSite) project(job *protocol.Job) string {
	if job.Place == nil {
		return s.store.DecodeRoot(job.Root)
	}
	return s.store.FindRoot(job.Root, job.Place.Prefix)
}

func (s localSite) rules(_ context.Context, job *protocol.Job) (project.Project, error) {
	return project.Project(s.project(job)), nil
}

func (localSite) atHome(*protocol.Job) bool { return true }

func (localSite) ship(context.Context, *protocol.Job) func(*gitflow.Workspace, *beads.Result) {
	return func(*gitflow.Workspace, *beads.Result) {}
}

// OpenRepo implements [gitflow.Site].
func (s localSite) OpenRepo(ctx context.Context, job *protocol.Job) (*workspace.Repo, error) {
	return workspace.Open(ctx, s.project(job), s.env)
}

// Restore implements [gitflow.Site].
func (localSite) Restore(context.Context, *protocol.Job, *workspace.Tree, beads.Tree) error {
	return nil
}

// SharesClock implements [gitflow.Site].
func (localSite) SharesClock() bool { return true }
