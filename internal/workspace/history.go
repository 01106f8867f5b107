package workspace

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// PipelineTrailer is in the message of every commit that the factory makes.
const PipelineTrailer = "Ralph-Pipeline"

// BaseTrailer marks the commit that merges a pull request's base into its branch.
const BaseTrailer = "Ralph-Base"

// TakenBase returns the last base that a branch has taken in after one commit and up to another, or "".
// The branch's own work is then its difference from that.
func TakenBase(ctx context.Context, g git.Git, from, to string) (string, error) {
	merge, err := g.Output(ctx, "rev-list", "-1", "--first-parent", "--merges", "--grep=^"+BaseTrailer+": ", from+".."+to, "--")
	if err != nil || merge == "" {
		return "", err
	}
	return g.Commit(ctx, merge+"^2")
}

// History is a worktree's HEAD and branch in the real repository, which scripts and
// the operator may have moved. Who changes it holds the tree's lock.
type History struct{ tree *Tree }

// Settled returns the last commit since start that is the factory's own, or else start.
// What follows that commit is one step's work.
func (h History) Settled(ctx context.Context, start string) (string, error) {
	last, err := h.tree.git.Output(ctx, "rev-list", "-1", "--ancestry-path", "--grep=^"+PipelineTrailer+": ", start+"..HEAD")
	if err != nil {
		return "", err
	}
	return cmp.Or(last, start), nil
}

// Reattach brings a tree whose step has switched branches back to its own, with its files as they are.
func (h History) Reattach(ctx context.Context) error {
	t, own := h.tree, "refs/heads/"+h.tree.Branch
	if ref, err := t.git.HeadRef(ctx); err != nil || ref == own || t.Branch == "" && ref == "" {
		return err
	}
	defer t.Files.forget()
	head, err := t.Head(ctx)
	if err != nil {
		return err
	}
	if t.Branch == "" {
		return t.git.Run(ctx, "update-ref", "--no-deref", "HEAD", head)
	}
	if err := advance(ctx, t.git, own, head); err != nil {
		return err
	}
	if err := t.git.Run(ctx, "symbolic-ref", "HEAD", own); err != nil || !t.rebasing() {
		return err
	}
	return t.git.Run(ctx, "rebase", "--quit")
}

// advance moves a ref to a commit, unless the ref holds commits that it would lose.
func advance(ctx context.Context, g git.Git, ref, commit string) error {
	now, err := g.Commit(ctx, ref)
	if err != nil || now != "" && commit == "" {
		return err
	}
	if now != "" {
		if behind, err := g.Contains(ctx, commit, now); !behind {
			return err
		}
	}
	return g.Run(ctx, "update-ref", ref, commit)
}

// releasedFile is in git's folder for a tree that has let go of its branch.
const releasedFile = "ralph-released"

// Release detaches HEAD, since git lets nobody else check out a branch that a worktree is on.
func (h History) Release(ctx context.Context) error {
	t := h.tree
	if ref, err := t.git.HeadRef(ctx); err != nil || ref != "refs/heads/"+t.Branch {
		return err
	}
	if err := t.SetNote(releasedFile, ""); err != nil {
		return err
	}
	return t.git.Run(ctx, "update-ref", "--no-deref", "HEAD", "HEAD")
}

// Released reports whether the tree has let go of its branch, which may have moved since.
func (h History) Released() bool { return exists(h.tree.admin(releasedFile)) }

// Resume takes a released tree back to its branch, and to any commits that were added there.
func (h History) Resume(ctx context.Context) error {
	t := h.tree
	if !h.Released() {
		return nil
	}
	t.RemoveStaleLocks()
	head, err := t.Head(ctx)
	if err == nil {
		err = advance(ctx, t.git, "refs/heads/"+t.Branch, head)
	}
	if err == nil {
		err = t.git.Run(ctx, "-c", "core.hooksPath="+os.DevNull, "checkout", "--quiet", "--ignore-other-worktrees", t.Branch, "--")
	}
	if err != nil {
		return err
	}
	return os.Remove(t.admin(releasedFile))
}

// Squash turns the commits after base back into uncommitted work, and returns
// their subjects as a list. It leaves alone a history that holds a merge.
func (h History) Squash(ctx context.Context, base string) (subjects string, err error) {
	t := h.tree
	if head, err := t.Head(ctx); err != nil || head == base {
		return "", err
	}
	merges, err := t.git.Output(ctx, "rev-list", "--merges", base+"..HEAD")
	if err != nil || merges != "" || t.Merges.UnderWay() {
		return "", err
	}
	subjects, err = t.git.Output(ctx, "log", "--reverse", "--no-show-signature", "--format=- %s", base+"..HEAD")
	if err != nil {
		return "", err
	}
	t.Files.forget()
	return subjects, t.git.Run(ctx, "update-ref", "-m", "fold", "HEAD", base)
}

// Discard throws away all work since a commit.
func (h History) Discard(ctx context.Context, since string) error {
	t := h.tree
	changed, err := t.Files.Changed(ctx, since)
	if err == nil {
		err = t.Files.Restore(ctx, since, changed)
	}
	if err == nil {
		err = t.AgentGit.Retire(ctx)
	}
	if err != nil {
		return err
	}
	t.Files.forget()
	return t.git.Run(ctx, "reset", "--quiet", since)
}

// Rebuild replaces the tree by one at the commit head, with the files of the commit
// work. Those that are named as ignored, from the project's root, are not to be committed.
func (h History) Rebuild(ctx context.Context, head, work string, ignored []string) error {
	t := h.tree
	if err := t.remove(ctx); err != nil {
		return err
	}
	if t.Branch != "" {
		t.RemoveStaleLocks()
		if err := t.repo.git.Run(ctx, "update-ref", "refs/heads/"+t.Branch, head); err != nil {
			return err
		}
	}
	if err := t.Make(ctx, head); err != nil || work == head {
		return err
	}
	if err := t.git.Run(ctx, "read-tree", "--reset", "-u", work); err != nil || len(ignored) == 0 {
		return err
	}
	full := make([]string, len(ignored))
	for i, path := range ignored {
		full[i] = t.repo.inRepository(path)
	}
	return t.git.With(full).Run(ctx, "--literal-pathspecs", "reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul")
}

// LeftBehind returns the paths, from the project's root, whose changes up to a commit are gone because HEAD has left that commit's history.
func (h History) LeftBehind(ctx context.Context, commit string) ([]string, error) {
	t := h.tree
	fork, err := t.git.Lookup(ctx, "merge-base", commit, "HEAD")
	if fork == "" || fork == commit {
		return nil, err
	}
	earlier, err := t.git.Paths(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", fork, commit)
	if err != nil {
		return nil, err
	}
	still, err := t.Files.Changed(ctx, fork)
	for i, path := range earlier {
		earlier[i] = t.repo.inProject(path)
	}
	return slices.DeleteFunc(earlier, func(path string) bool { return slices.Contains(still, path) }), err
}
