package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// change is a path, from the tree's top, that differs from HEAD.
type change struct {
	// status is git's two letters.
	status, path string
}

func (t *Tree) changes(ctx context.Context) ([]change, error) {
	entries, err := t.git.Paths(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	if err != nil {
		return nil, err
	}
	changes := make([]change, len(entries))
	for i, entry := range entries {
		changes[i] = change{entry[:2], entry[len("XY "):]}
	}
	submodules, err := t.submodules(ctx)
	for _, path := range submodules {
		if t.hasStrays(path) {
			changes = append(changes, change{" M", path})
		}
	}
	return changes, err
}

// work divides the changes into steps' work and the rest.
func (t *Tree) work(ctx context.Context) (work, rest []change, err error) {
	changes, err := t.changes(ctx)
	left := t.leftByPreparing()
	for _, c := range changes {
		if left(c.path) || Matches([]string{Folder, UnitsFolder}, t.repo.inProject(c.path)) {
			rest = append(rest, c)
		} else {
			work = append(work, c)
		}
	}
	return work, rest, err
}

// Dirty reports whether the tree holds uncommitted work, or may.
func (t *Tree) Dirty(ctx context.Context) bool {
	work, _, err := t.work(ctx)
	return err != nil || len(work) > 0
}

// Changed returns the paths, from the project's root, of the work done since a commit.
func (t *Tree) Changed(ctx context.Context, since string) ([]string, error) {
	paths, err := changedSince(ctx, t.git, since)
	paths = slices.DeleteFunc(paths, t.leftByPreparing())
	for i, path := range paths {
		paths[i] = t.repo.inProject(path)
	}
	return paths, err
}

// Ignored returns, in order, those of some paths from the project's root that exist and that git ignores.
func (t *Tree) Ignored(ctx context.Context, paths []string) ([]string, error) {
	paths = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) bool {
		return !filepath.IsLocal(path) || !exists(filepath.Join(t.Root(), path))
	})
	if len(paths) == 0 {
		return nil, nil
	}
	// Git refuses the whole question for one path that lies in a submodule or behind a link.
	submodules, err := t.submodules(ctx)
	if err != nil {
		return nil, err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return t.isBeyond(submodules, t.repo.inRepository(path)) })
	if len(paths) == 0 {
		return nil, nil
	}
	g := t.git.With(paths)
	g.Dir, g.Top = t.Root(), false
	ignored, err := g.Lookup(ctx, "check-ignore", "-z", "--stdin")
	return git.SplitPaths(ignored), err
}

// isBeyond reports whether a path, from the tree's top, leads through one of the submodules or through a link.
func (t *Tree) isBeyond(submodules []string, path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if _, err := os.Readlink(filepath.Join(t.git.Dir, dir)); err == nil || slices.Contains(submodules, dir) {
			return true
		}
	}
	return false
}

// changedSince returns the paths, from the top, that differ from a commit or are untracked.
func changedSince(ctx context.Context, g git.Git, commit string) ([]string, error) {
	differing, err := g.Paths(ctx, "diff", "--name-only", "-z", "--no-renames", "--no-relative", "--ignore-submodules=dirty", commit, "--")
	if err != nil {
		return nil, err
	}
	untracked, err := g.Paths(ctx, "ls-files", "-z", "--others", "--exclude-standard", "--full-name", ":/")
	return slices.Compact(slices.Sorted(slices.Values(append(differing, untracked...)))), err
}
