package gitflow_test

import (
	"context"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/internal/worker/internal/jobtest"
	"github.com/ralphfactory/ralph-factory/workflows"
)

func TestAgentsCommitsBecomeOneOfTheFactorys(t *testing.T) {
	p := jobtest.New(t, "")
	w, work := p.Enter(p.JobInWorktree())
	work.Sh("echo a > a; git add a; git commit -qm 'my own'")
	if !w.Dirty(t.Context(), false) {
		t.Error("the agent's own commit counts as the factory's")
	}
	work.Sh("echo b > b")
	commit, failure := gitflow.Finish(t.Context(), w, "Add two files\nBoth are short.", nil)
	jobtest.Expect(t, failure, "")
	p.Expect("git log --format=%H main..ralph/p", commit)
	p.Expect("git log -1 --format=%B ralph/p", "s: Add two files\n\nBoth are short.\n\n- my own\n\nRalph-Pipeline: p\nRalph-Step: s\nRalph-Agent: a\nRalph-Attempt: 1")
	if w.Dirty(t.Context(), false) {
		t.Error("work is left after the commit")
	}
}

func TestDependencyIsMergedOrTheJobFails(t *testing.T) {
	const dependency = "git checkout -qb other; echo theirs > a; git commit -qam other; git rev-parse HEAD; git checkout -q main; git branch -qD other"
	for name, c := range map[string]struct {
		spoil         func(p *jobtest.Project, commit string)
		failure, file string
	}{
		"it is there":       {spoil: func(*jobtest.Project, string) {}, file: "theirs"},
		"it is gone":        {spoil: func(p *jobtest.Project, commit string) { p.Sh("rm -f .git/objects/" + commit[:2] + "/" + commit[2:]) }, file: "start"},
		"it cannot be read": {spoil: func(p *jobtest.Project, commit string) { p.Damage(commit) }, failure: "error: git rev-parse"},
		"it conflicts": {
			spoil: func(p *jobtest.Project, _ string) {
				p.Base = p.Sh("echo ours > a; git commit -qam ours; git rev-parse HEAD")
			},
			failure: "merge_conflict: the work of a task that this one depends on conflicts",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := jobtest.New(t, "echo start > a")
			commit := p.Sh(dependency)
			c.spoil(p, commit)
			job := p.JobInWorktree()
			job.Place.From = []string{commit}
			w, failure := p.TryEnter(job)
			jobtest.Expect(t, failure, c.failure)
			if failure == nil {
				p.In(w.Root()).Expect("cat a", c.file)
			}
		})
	}
}

// apart returns a job that works in a worktree of its own.
func apart(p *jobtest.Project) *protocol.Job {
	job := p.JobInWorktree()
	job.Place.Own, job.Place.Trees = true, []beads.Tree{beads.MainTree, 1}
	return job
}

func TestStartStaysBeforeAKilledAgentsCommits(t *testing.T) {
	for name, first := range map[string]func(*jobtest.Project) *protocol.Job{"in the main worktree": (*jobtest.Project).JobInWorktree, "in its own": apart} {
		t.Run(name, func(t *testing.T) {
			p := jobtest.New(t, "")
			_, work := p.Enter(first(p))
			work.Sh("git commit -qm own --allow-empty")
			for _, notes := range []string{"with", "without"} {
				next := first(p)
				next.ID.Number, next.Unjudged = 2, true
				if w, _ := p.Enter(next); w.Start != p.Base {
					t.Errorf("%s the notes it starts at %s, not at the base", notes, w.Start)
				}
				p.LoseNotes()
			}
		})
	}
}

// resolver runs a script for the conflicts, and another for the recheck.
type resolver struct{ resolve, recheck string }

func (r resolver) Resolve(ctx context.Context, w *gitflow.Workspace, _ []string) *escalation.Failure {
	return w.Shell.Pass(ctx, "resolve", []string{r.resolve})
}

func (r resolver) Mend(ctx context.Context, w *gitflow.Workspace, _ *escalation.Failure) *escalation.Failure {
	return r.Resolve(ctx, w, nil)
}

func (r resolver) Recheck(ctx context.Context, w *gitflow.Workspace) *escalation.Failure {
	return w.Shell.Pass(ctx, "recheck", []string{r.recheck})
}

func TestOnlyAResolvedAndCheckedMergeMovesTheBranch(t *testing.T) {
	const conflict = "merge_conflict: merging into the pipeline's work conflicts in a; both sides are kept"
	for name, c := range map[string]struct {
		resolver      gitflow.Resolver
		failure, file string
	}{
		"no resolver":      {nil, conflict, "theirs"},
		"markers are left": {resolver{"true", "true"}, conflict + "\nThey are not resolved: conflict markers", "theirs"},
		"the check fails":  {resolver{"echo both > a", "false"}, conflict + "\nThey are not resolved: recheck", "theirs"},
		"resolved":         {resolver{"echo both > a", "grep both a"}, "", "both"},
	} {
		t.Run(name, func(t *testing.T) {
			p := jobtest.New(t, "echo start > a")
			w, work := p.Enter(apart(p))
			p.In(w.Destination()).Sh("echo theirs > a; git commit -qam theirs")
			work.Sh("echo ours > a")
			_, failure := gitflow.Finish(t.Context(), w, "", c.resolver)
			jobtest.Expect(t, failure, c.failure)
			p.Expect("git show ralph/p:a", c.file)
			if failure != nil {
				p.Expect("git show refs/ralph/p/unmerged/s-1:a; ls ~/.local/state/ralph/*/worktrees | wc -l | tr -d ' '", "ours\n2")
			} else {
				p.Expect("ls ~/.local/state/ralph/*/worktrees", "p")
			}
		})
	}
}

func TestLandingMovesTheTargetOnlyIfTheMergePasses(t *testing.T) {
	for check, c := range map[string]struct{ failure, files string }{
		"test -e a -a -e b": {"", "a\nb"},
		"test ! -e b":       {"error: land_check", "b"},
	} {
		p := jobtest.New(t, "")
		job := p.JobInWorktree()
		job.Step, job.Place.Land, job.Place.LandCheck = workflows.Step{ID: workflows.LandingID}, workflows.LandMerge, []string{check}
		w, work := p.Enter(job)
		work.Sh("echo a > a")
		p.Sh("echo b > b; git add b; git commit -qm meanwhile")
		_, failure := gitflow.Land(t.Context(), w, nil)
		jobtest.Expect(t, failure, c.failure)
		p.Expect("ls", c.files)
		if _, err := gitflow.Landed(t.Context(), w); (err == nil) != (failure == nil) {
			t.Errorf("with %s, Landed says %v", check, err)
		}
	}
}

func TestShelvedWorkIsKeptOnARef(t *testing.T) {
	for name, c := range map[string]struct {
		shared bool
		left   string
	}{"alone": {false, ""}, "beside a script": {true, "half"}} {
		t.Run(name, func(t *testing.T) {
			p := jobtest.New(t, "")
			job := p.JobInWorktree()
			job.Place.SharesTree = c.shared
			w, work := p.Enter(job)
			work.Sh("echo done > half")
			fate, _, failure := gitflow.Shelve(t.Context(), w)
			jobtest.Expect(t, failure, "")
			_, ref, _ := strings.Cut(fate, " on ")
			p.Expect("git show "+ref+":half", "done")
			work.Expect("ls", c.left)
		})
	}
}

func TestAbandonedWorkIsSweptOnce(t *testing.T) {
	p := jobtest.New(t, "")
	job := p.JobInWorktree()
	_, work := p.Enter(job)
	job.Place.Abandoned = &fold.Abandoned{After: 1}
	for _, file := range []string{"abandoned", "new"} {
		work.Sh("echo x > " + file)
		job.ID.Number++
		p.Enter(job)
	}
	work.Expect("ls; git ls-tree --name-only refs/ralph/p/abandoned/s-2", "new\nabandoned")
}
