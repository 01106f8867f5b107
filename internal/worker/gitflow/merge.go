package gitflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/worker/notes"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// maxMerges bounds how often a merge is made again because its target has moved meanwhile.
const maxMerges = 5

// Resolver is an agent that resolves the conflicts of a merge. Its methods get
// the job's workspace, with the shell in the scratch worktree of the merge.
type Resolver interface {
	// Resolve edits the files that are in conflict.
	Resolve(ctx context.Context, w *Workspace, conflicts []string) *escalation.Failure
	// Mend edits merged files that fail their checks.
	Mend(ctx context.Context, w *Workspace, red *escalation.Failure) *escalation.Failure
	// Recheck judges a step's work again, as it is after the merge.
	Recheck(ctx context.Context, w *Workspace) *escalation.Failure
}

// merger brings one commit into a target. The merge is made and checked in a scratch
// worktree, so the target only ever moves forward, to a commit that has passed.
type merger struct {
	w      *Workspace
	target workspace.Target
	// name is what messages call the target.
	name   string
	commit string
	// checks must pass on the merged files.
	checks []string
	// vet, if set, may refuse the merge before it is made.
	vet func(context.Context) error
	// resolver is nil if a conflict is a failure.
	resolver Resolver
	// squash is set for a landing, which is one commit if the operator or the target's history calls for that.
	squash *squash

	// squashed is that commit, and red reports that the merged files failed the checks.
	squashed string
	red      bool
	// helper is the agent that has had a hand in the merge, or "".
	helper string
}

func (m *merger) merge(ctx context.Context) *escalation.Failure {
	return m.w.locked(ctx, m.target, func() *escalation.Failure {
		for try := 1; ; try++ {
			if again, failure := m.try(ctx, try == maxMerges); !again {
				return failure
			}
		}
	})
}

// try merges into the target's present head. Unless it is the last try, it asks for another if the target moves meanwhile.
func (m *merger) try(ctx context.Context, last bool) (again bool, _ *escalation.Failure) {
	sh := m.w.Shell
	head, err := m.target.Head(ctx)
	if head == "" {
		return false, sh.Fail(ctx, cmp.Or(err, fmt.Errorf("%s no longer exists", m.name)))
	}
	if m.vet != nil {
		if err := m.vet(ctx); err != nil {
			return false, sh.Fail(ctx, err)
		}
	}
	merged, failure := m.outcome(ctx, head)
	if failure != nil || merged == head {
		return false, failure
	}
	if err := ctx.Err(); err != nil {
		return false, sh.Fail(ctx, err)
	}
	switch err := m.advance(ctx, head, merged); {
	case err == nil:
		return false, nil
	case errors.Is(err, workspace.ErrMoved) && !last:
		return true, nil
	default:
		return false, sh.Fail(ctx, fmt.Errorf("git refuses to update %s, so the work stays on %s: %w", m.name, m.w.Job.Place.Branch, err))
	}
}

// advance moves the target.
func (m *merger) advance(ctx context.Context, head, merged string) error {
	if m.squash != nil {
		defer restoreTicks(m.w)
		m.w.Shell.WarnIf(liftTicks(ctx, m.w, head, merged), "could not look at the ticks in the checkout")
	}
	return m.target.FastForward(ctx, head, merged)
}

// outcome returns the commit that a target at head is to move to.
func (m *merger) outcome(ctx context.Context, head string) (string, *escalation.Failure) {
	if m.squash == nil {
		return m.combine(ctx, head)
	}
	sh, place := m.w.Shell, m.w.Job.Place
	absorbed, err := m.squash.absorbed(ctx, head)
	if err != nil {
		return "", sh.Fail(ctx, err)
	}
	if len(absorbed) == 0 && (place.Merge == nil || !place.Merge.Squash) {
		return m.combineOnce(ctx, head, head)
	}
	m.squashed, err = m.squash.earlier(ctx, head)
	if err != nil || m.squashed != "" {
		return head, sh.Fail(ctx, err)
	}
	onto := head
	if len(absorbed) > 0 { // With them in its history, git merges only what the branch has added since.
		onto, err = m.w.Tree.Repo().Committer().Compose(ctx, head, "Work that is merged already\n", append([]string{head}, absorbed...)...)
		if err != nil {
			return "", m.w.failInMerge(ctx, err)
		}
	}
	merged, failure := m.combineOnce(ctx, head, onto)
	if failure != nil {
		return "", failure
	}
	m.squashed, err = m.squash.onto(ctx, head, merged)
	return m.squashed, m.w.failInMerge(ctx, err)
}

// combineOnce is combine for a landing, whose target is at head. It goes on from what an
// agent has resolved before, so a target that has moved, or refused to, costs no second call.
func (m *merger) combineOnce(ctx context.Context, head, onto string) (string, *escalation.Failure) {
	work, last := m.squash.commit, m.w.Notes.Resolution()
	m.commit, m.helper = work, ""
	if last.Work == work {
		g := m.w.Tree.Repo().Git()
		kept, _ := g.Commit(ctx, last.Merged) // If git cannot tell, the merge is made afresh.
		if forward, _ := g.Contains(ctx, head, last.Onto); forward && kept != "" {
			m.commit = last.Merged
		}
	}
	merged, failure := m.combine(ctx, onto)
	if failure == nil && m.helper != "" {
		m.w.Shell.WarnIf(m.w.Notes.SetResolution(notes.Resolution{Work: work, Onto: head, Merged: merged}), "could not note the resolved merge")
	}
	return merged, failure
}

// combine returns a commit that has both head and the work, and has passed the checks.
func (m *merger) combine(ctx context.Context, head string) (merged string, failure *escalation.Failure) {
	sh, g := m.w.Shell, m.w.Tree.Repo().Git()
	if done, err := g.Contains(ctx, head, m.commit); err != nil || done {
		return head, sh.Fail(ctx, err)
	}
	if len(m.checks) == 0 {
		if ahead, err := g.Contains(ctx, m.commit, head); err != nil || ahead {
			return m.commit, sh.Fail(ctx, err)
		}
	}
	failure = m.w.InScratch(ctx, head, func(s Scratch) (failure *escalation.Failure) {
		merged, failure = m.combineIn(ctx, s, head)
		return failure
	})
	return merged, failure
}

func (m *merger) combineIn(ctx context.Context, s Scratch, head string) (string, *escalation.Failure) {
	sh := s.Workspace.Shell
	conflicts, err := s.tree.Merges.Begin(ctx, m.commit, m.message(""))
	switch {
	case err != nil:
		return "", m.w.failInMerge(ctx, err)
	case len(conflicts) == 0:
		merged, err := s.tree.Head(ctx)
		if err != nil {
			return "", sh.Fail(ctx, err)
		}
		return m.check(ctx, s, head, merged)
	case m.resolver == nil:
		return "", sh.FailAs(escalation.MergeConflict, m.conflict(conflicts))
	}
	merged, failure := m.resolve(ctx, s, head, conflicts)
	if failure != nil && slices.Contains(unresolved, failure.Type) {
		cause := escalation.Analyze(escalation.MergeConflict, fmt.Sprintf("%v\nThey are not resolved: %s", m.conflict(conflicts), failure.Error), nil)
		failure.Type, failure.Error, failure.Fingerprint = cause.Type, cause.Error, cause.Fingerprint
	}
	return merged, failure
}

// unresolved are the failures of a resolver that mean no more than that the conflict stands.
var unresolved = []escalation.Type{escalation.Error, escalation.LostResult, escalation.ContextOverflow}

func (m *merger) conflict(paths []string) error {
	return fmt.Errorf("merging into %s conflicts in %s; both sides are kept", m.name, launch.Quote(paths))
}

// message returns the merge's message. The agent is the one that resolved its conflicts, or "".
func (m *merger) message(agent string) string {
	place := m.w.Job.Place
	credit, what := place.Credit, place.Branch
	if place.Own {
		what = credit.Step
	}
	var body string
	if agent != "" {
		credit.Agent, body = agent, "An agent resolved its conflicts."
	}
	return m.w.message("Merge "+what, body, credit)
}

// resolve has the resolver finish the merge that is under way in a scratch worktree.
func (m *merger) resolve(ctx context.Context, s Scratch, head string, conflicts []string) (string, *escalation.Failure) {
	sh, job := s.Workspace.Shell, m.w.Job
	// Setup may need the files that are in conflict, so it runs before the merge.
	if err := s.tree.Merges.Abort(ctx); err != nil {
		return "", sh.Fail(ctx, err)
	}
	if failure := s.Prepare(ctx); failure != nil {
		return "", failure
	}
	if _, err := s.tree.Merges.Begin(ctx, m.commit, m.message("")); err != nil {
		return "", sh.Fail(ctx, err)
	}
	left := s.tree.Merges.Conflicts(conflicts)
	m.helper = job.AgentName
	if failure := m.resolver.Resolve(ctx, s.Workspace, conflicts); failure != nil {
		return "", failure
	}
	merged, err := s.tree.Merges.Conclude(ctx, head, m.commit, m.message(job.AgentName), left, func() error {
		return screenResolution(ctx, m.w, s.tree, head, m.commit)
	})
	if err != nil {
		return "", m.w.failInMerge(ctx, err)
	}
	if job.Place.Own {
		if failure := m.resolver.Recheck(ctx, s.Workspace); failure != nil {
			return "", failure
		}
	}
	return merged, landCheck(ctx, s.Workspace, job.Place.LandCheck)
}

// landCheck runs checks in the worktree that the shell is in, which it prepares if there are any.
func landCheck(ctx context.Context, w *Workspace, checks []string) *escalation.Failure {
	if len(checks) == 0 {
		return nil
	}
	if failure := prepare(ctx, w.Shell, w.here); failure != nil {
		return failure
	}
	pass := func() *escalation.Failure { return w.Shell.Pass(ctx, "land_check", checks) }
	if w.Job.Place.ChecksAreSteps {
		return w.Privately(ctx, pass)
	}
	return pass() // Like a run step, it is the user's own script, and has the real repository.
}
