package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// Settled returns the last commit since start that is the factory's own, or else start.
// What follows that commit is one step's work.
func (t *Tree) Settled(ctx context.Context, start string) (string, error) {
	last, err := t.git.Output(ctx, "rev-list", "-1", "--ancestry-path", "--grep=^"+PipelineTrailer+": ", start+"..HEAD")
	if err != nil {
		return "", err
	}
	return cmp.Or(last, start), nil
}

// Reattach brings a tree whose step has switched branches back to its own, with its files as they are.
func (t *Tree) Reattach(ctx context.Context) error {
	own := "refs/heads/" + t.Branch
	if ref, err := t.git.HeadRef(ctx); err != nil || ref == own || t.Branch == "" && ref == "" {
		return err
	}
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
	return t.git.Run(ctx, "symbolic-ref", "HEAD", own)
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

// Squash turns the commits after base back into uncommitted work, and returns
// their messages. It leaves alone a history that holds a merge.
func (t *Tree) Squash(ctx context.Context, base string) (messages string, err error) {
	merges, err := t.git.Output(ctx, "rev-list", "--merges", base+"..HEAD")
	if err != nil || merges != "" || t.Merging() {
		return "", err
	}
	if head, err := t.Head(ctx); err != nil || head == base {
		return "", err
	}
	messages, err = t.git.Output(ctx, "log", "--reverse", "--no-show-signature", "--format=- %s", base+"..HEAD")
	if err != nil {
		return "", err
	}
	return messages, t.git.Run(ctx, "reset", "--quiet", "--soft", base)
}

// Restore puts paths, from the project's root, back as they were in a commit.
func (t *Tree) Restore(ctx context.Context, commit string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	full := make([]string, len(paths))
	for i, path := range paths {
		full[i] = t.repo.inRepository(path)
		if err := os.RemoveAll(filepath.Join(t.git.Dir, full[i])); err != nil && exists(filepath.Join(t.git.Dir, full[i])) {
			return err
		}
	}
	if err := t.git.With(full).Run(ctx, slices.Concat([]string{"--literal-pathspecs", "reset", "--quiet", commit}, pathsFromStdin)...); err != nil {
		return err
	}
	missing, err := t.git.Paths(ctx, "ls-files", "-z", "--deleted")
	missing = slices.DeleteFunc(missing, func(path string) bool { return !slices.Contains(full, path) })
	if err != nil || len(missing) == 0 {
		return err
	}
	return t.git.With(missing).Run(ctx, "checkout-index", "--force", "-z", "--stdin")
}

// Discard throws away all work since a commit.
func (t *Tree) Discard(ctx context.Context, since string) error {
	if err := t.git.Run(ctx, "reset", "--quiet", since); err != nil {
		return err
	}
	changed, err := t.Changed(ctx, since)
	if err != nil {
		return err
	}
	return t.Restore(ctx, since, changed)
}
