package gitflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/proof"
)

// check runs the checks on a merge that had no conflict, and returns the commit that has passed them.
// If it is red, the resolver mends it, unless the target is as red without it.
func (m *merger) check(ctx context.Context, s Scratch, head, merged string) (string, *escalation.Failure) {
	sh := s.Workspace.Shell
	red := landCheck(ctx, s.Workspace, m.checks)
	if red == nil || red.Type != escalation.Error || !s.tree.Setup.Done() {
		return merged, red
	}
	m.red = true
	if m.resolver == nil {
		return "", red
	}
	if err := s.tree.History.Discard(ctx, head); err != nil {
		return "", sh.Fail(ctx, err)
	}
	if before := landCheck(ctx, s.Workspace, m.checks); before != nil && before.Fingerprint == red.Fingerprint {
		red.Error += fmt.Sprintf("\nIt fails in the same way on %s, without this work.", m.name)
		return "", red
	}
	if err := s.tree.History.Discard(ctx, merged); err != nil {
		return "", sh.Fail(ctx, err)
	}
	mended, failure := m.mend(ctx, s, merged, red)
	if failure != nil && slices.Contains(unresolved, failure.Type) {
		red.Error += "\nAn agent has not mended that: " + failure.Error
		return "", red
	} else if failure != nil {
		return "", failure
	}
	return mended, landCheck(ctx, s.Workspace, m.checks)
}

// mend has the resolver work on a merge whose checks fail, and commits what it has changed.
func (m *merger) mend(ctx context.Context, s Scratch, merged string, red *escalation.Failure) (string, *escalation.Failure) {
	sh, job := s.Workspace.Shell, m.w.Job
	if failure := m.resolver.Mend(ctx, s.Workspace, red); failure != nil {
		return "", failure
	}
	problems, err := unwanted(ctx, m.w, s.tree, merged)
	if err := cmp.Or(err, refusal(problems)); err != nil {
		return "", sh.Fail(ctx, err)
	}
	credit := job.Place.Credit
	credit.Agent, m.helper = job.AgentName, job.AgentName
	mended, err := s.tree.History.CommitFiles(ctx, m.w.message("Mend the merge of "+job.Place.Branch, "Each side passed its checks, and the two together did not.", credit))
	if err != nil || mended == merged {
		return mended, m.w.failInMerge(ctx, err)
	}
	repo := m.w.Tree.Repo()
	findings, err := proof.Weakens(ctx, proof.Subject{Git: repo.Git(), Prefix: repo.Prefix, Before: merged, After: mended, Globs: job.Checks})
	if err != nil {
		return "", sh.Fail(ctx, err)
	}
	if len(findings) > 0 {
		return "", sh.FailAs(escalation.Error, fmt.Errorf("its change weakens the checks: %s: %s", findings[0].File, findings[0].Text))
	}
	sh.Warn(fmt.Sprintf("the merged files failed their checks, and an agent changed them; see %.12s", mended))
	return mended, nil
}
