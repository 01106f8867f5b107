package worker

import (
	"context"
	"fmt"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// maxMerges bounds how often a merge is made again because its target has moved meanwhile.
const maxMerges = 5

// merge brings result.Commit into a target, which has the given name in
// messages. The merge is made and checked in a scratch worktree, so the target
// only ever moves forward, to a commit that has passed.
func (a *attempt) merge(ctx context.Context, target workspace.Target, name string, checks []string, result *beads.Result) *escalation.Failure {
	return a.withTree(ctx, target, func() *escalation.Failure {
		if tree, ok := target.(*workspace.Tree); ok {
			tree.RemoveStaleLocks()
		}
		for try := 1; ; try++ {
			m := merger{a, name, orZero(target.Head(ctx)), result.Commit, checks}
			if m.head == "" {
				return a.gitFailure(ctx, fmt.Errorf("%s no longer exists", name))
			}
			merged, failure := m.make(ctx, result)
			if failure != nil || merged == m.head {
				return failure
			}
			if ctx.Err() != nil {
				return a.gitFailure(ctx, ctx.Err())
			}
			moved := orZero(target.Head(ctx)) != m.head
			if moved && try < maxMerges {
				continue
			}
			if err := target.FastForward(ctx, m.head, merged); err != nil {
				return a.gitFailure(ctx, fmt.Errorf("git refuses to update %s, so the work stays on %s: %w", name, a.job.Place.Branch, err))
			}
			return nil
		}
	})
}

// merger merges one commit into one head.
type merger struct {
	*attempt
	name, head, commit string
	checks             []string
}

// make returns the commit that the target is to move to.
func (m merger) make(ctx context.Context, result *beads.Result) (merged string, failure *escalation.Failure) {
	switch g := m.repo.Git(); {
	case orZero(g.Contains(ctx, m.head, m.commit)):
		return m.head, nil
	case len(m.checks) == 0 && orZero(g.Contains(ctx, m.commit, m.head)):
		return m.commit, nil
	}
	failure = m.inScratchTree(ctx, m.head, func(tree *workspace.Tree) *escalation.Failure {
		conflicts, err := tree.Merge(ctx, m.commit, m.mergeMessage(""))
		switch {
		case err != nil:
			return m.gitFailure(ctx, err)
		case len(conflicts) == 0:
			merged = orZero(tree.Head(ctx))
			return m.landCheck(ctx, tree, m.checks)
		case m.job.Mode != beads.Resolve:
			return m.failure(escalation.MergeConflict, m.conflict(conflicts))
		}
		merged, failure = m.resolve(ctx, tree, conflicts, result)
		if failure != nil && (failure.Type == escalation.Error || failure.Type == escalation.LostResult || failure.Type == escalation.ContextOverflow) {
			cause := escalation.Analyze(escalation.MergeConflict, fmt.Sprintf("%v\nThey are not resolved: %s", m.conflict(conflicts), failure.Error), nil)
			failure.Type, failure.Error, failure.Fingerprint = cause.Type, cause.Error, cause.Fingerprint
		}
		return failure
	})
	return merged, failure
}

func (m merger) conflict(paths []string) error {
	return fmt.Errorf("merging into %s conflicts in %s; both sides are kept", m.name, text.Head(text.List(paths), maxQuote))
}

func (m merger) mergeMessage(resolver string) string {
	credit, what := m.job.Place.Credit, m.job.Place.Branch
	if m.job.Place.Own {
		what = credit.Step
	}
	var body string
	if resolver != "" {
		credit.Agent, body = resolver, "An agent resolved its conflicts."
	}
	return m.message("Merge "+what, body, credit)
}

// resolve has the agent resolve the conflicts of the merge under way in tree.
func (m merger) resolve(ctx context.Context, tree *workspace.Tree, conflicts []string, result *beads.Result) (string, *escalation.Failure) {
	// Setup may need the files that are in conflict, so it runs before the merge.
	if err := tree.AbortMerge(ctx); err != nil {
		return "", m.gitFailure(ctx, err)
	}
	if failure := m.prepareTree(ctx, tree); failure != nil {
		return "", failure
	}
	if _, err := tree.Merge(ctx, m.commit, m.mergeMessage("")); err != nil {
		return "", m.gitFailure(ctx, err)
	}
	m.conflicts = conflicts
	output, left := result.Output, tree.Conflicts(conflicts)
	failure := m.work(ctx, result)
	if result.Output = output; failure != nil {
		return "", failure
	}
	merged, err := tree.Conclude(ctx, m.head, m.commit, m.mergeMessage(m.job.AgentName), left)
	if err != nil {
		return "", m.gitFailure(ctx, err)
	}
	if m.job.Place.Own {
		failure = m.verify(ctx)
	}
	if failure == nil {
		failure = m.landCheck(ctx, tree, m.job.Place.LandCheck)
	}
	return merged, failure
}
