package gitflow

import (
	"context"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// intake merges others' commits into the pipeline's own branch. Each merge is made and checked as a landing's is.
type intake struct {
	w *Workspace
	// resolver is nil if a conflict is a failure.
	resolver Resolver
	// base is the last commit of the pull request's base, once that is to be merged.
	base string
	// head is the branch's last commit, and red reports that a merge has failed the checks.
	head string
	red  bool
}

// merge brings in a commit, which may be "". Absorbed are the branch's own commits whose work that one has, though its history lacks them.
func (in *intake) merge(ctx context.Context, name, theirs string, absorbed []string) *escalation.Failure {
	w, repo := in.w, in.w.Tree.Repo()
	if theirs == "" {
		return nil
	}
	if has, err := repo.Git().Contains(ctx, in.head, theirs); err != nil || has {
		return w.Shell.Fail(ctx, err)
	}
	onto := theirs
	if len(absorbed) > 0 { // With them in its history, git merges only what the branch has added since.
		var err error
		onto, err = repo.Committer().Compose(ctx, theirs, "Work that is merged already\n", append([]string{theirs}, absorbed...)...)
		if err != nil {
			return w.failInMerge(ctx, err)
		}
	}
	m := merger{w: w, name: name, commit: in.head, checks: w.Job.Place.LandCheck, resolver: in.resolver}
	merged, failure := m.combine(ctx, onto)
	if failure != nil {
		in.red = m.red
		return failure
	}
	if merged != theirs { // The branch stays the first parent, and the commit that stood in for theirs is left out.
		credit := w.Job.Place.Credit
		credit.Agent = m.helper
		message := w.message("Merge "+name, "", credit)
		if theirs == in.base {
			message += workspace.BaseTrailer + ": " + theirs + "\n"
		}
		var err error
		merged, err = repo.Committer().Compose(ctx, merged, message, in.head, theirs)
		if err != nil {
			return w.failInMerge(ctx, err)
		}
	}
	if err := w.Tree.Merges.Locked(ctx, func() error { return w.Tree.Merges.FastForward(ctx, in.head, merged) }); err != nil {
		return w.Shell.Fail(ctx, err)
	}
	in.head = merged
	return nil
}

// passes reports whether a merge with a commit would need no agent: it has no conflict, and passes the checks. The branch stays as it is.
func (in *intake) passes(ctx context.Context, name, theirs string) (bool, *escalation.Failure) {
	m := merger{w: in.w, name: name, commit: in.head, checks: in.w.Job.Place.LandCheck}
	_, failure := m.combine(ctx, theirs)
	if failure != nil && (m.red || failure.Type == escalation.MergeConflict) {
		return false, nil
	}
	return failure == nil, failure
}

// absorbed returns the branch's commits whose work a base has from a squash or a rebase, unless the branch has taken that in.
func (in *intake) absorbed(ctx context.Context, base string, under []protocol.Foundation) (commits []string, _ error) {
	g := in.w.Tree.Repo().Git()
	for _, f := range under {
		if f.As == "" {
			continue
		}
		missing, err := g.Output(ctx, "rev-list", "--ignore-missing", "-1", f.As, "^"+in.head)
		var arrived bool
		if missing != "" {
			arrived, err = g.Contains(ctx, base, f.As)
		}
		var shared string
		if arrived {
			shared, err = sharedWith(ctx, in.w, f.Commit, in.head)
		}
		if err != nil {
			return nil, err
		}
		if shared != "" {
			commits = append(commits, shared)
		}
	}
	return commits, nil
}
