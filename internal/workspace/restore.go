package workspace

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// Restore puts paths, from the project's root, back as they were in a commit. A folder with a
// repository's files in it is moved aside, since no commit of the tree has all that it holds.
func (f *Files) Restore(ctx context.Context, commit string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	t := f.tree
	defer f.forget()
	full := make([]string, len(paths))
	for i, path := range paths {
		full[i] = t.repo.inRepository(path)
	}
	for _, path := range slices.Backward(slices.Sorted(slices.Values(full))) {
		if err := f.clear(path); err != nil {
			return err
		}
	}
	reset := exactly("--literal-pathspecs", "reset", "--quiet", commit, "--pathspec-from-file=-", "--pathspec-file-nul")
	if agents := t.AgentGit.path("index"); exists(agents) && !isLink(agents) {
		g := t.git
		g.Index = agents
		_ = g.With(full).Run(ctx, reset...) // An index that cannot be written holds no wish either.
	}
	if err := t.git.With(full).Run(ctx, reset...); err != nil {
		return err
	}
	err := f.index().draft("", func(g git.Git) error {
		if err := g.With(full).Run(ctx, reset...); err != nil {
			return err
		}
		return g.Run(ctx, "checkout-index", "--force", "--all")
	})
	if err != nil {
		return err
	}
	return t.Submodules.follow(ctx, full)
}

// Rescue moves aside the nested repositories and changed submodules, of which no commit of the tree has all. It comes before [Tree.Remove].
func (f *Files) Rescue(ctx context.Context) error {
	s, err := f.scan(ctx)
	if err != nil {
		return err
	}
	defer f.forget()
	for _, c := range s.work {
		if c.kind == nested || c.kind == submodule {
			err = errors.Join(err, f.clear(c.path))
		}
	}
	return err
}

// UnseenRepositories returns the .git of each repository that was made in a tracked folder. Git sees only their files, and not their commits.
func (f *Files) UnseenRepositories(ctx context.Context) (found []string) {
	entries, _ := f.tree.git.Paths(ctx, "ls-tree", "-rdz", "HEAD") // A tree without a HEAD tracks no folder.
	for _, entry := range entries {
		_, folder, _ := strings.Cut(entry, "\t")
		if objects := folder + "/.git/objects"; !strings.HasPrefix(entry, gitlinkMode) && exists(f.tree.path(objects)) && !f.isBeyond(nil, objects) {
			found = append(found, folder+"/.git")
		}
	}
	return found
}

// clear takes a path out of the tree.
func (f *Files) clear(path string) error {
	if f.isBeyond(nil, path) {
		return nil // It is some other folder's file.
	}
	if holdsFiles(f.tree.path(path)) {
		return f.tree.moveAside(path)
	}
	if err := os.RemoveAll(f.tree.path(path)); err != nil && exists(f.tree.path(path)) {
		return err
	}
	return nil
}
