package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// HasSubmodules reports whether the project's repository declares any.
func (r *Repo) HasSubmodules() bool { return exists(filepath.Join(r.Root, r.inProject(".gitmodules"))) }

// submodules returns their paths, from the tree's top.
func (t *Tree) submodules(ctx context.Context) (paths []string, err error) {
	if !exists(filepath.Join(t.git.Dir, ".gitmodules")) {
		return nil, nil
	}
	entries, err := t.git.Paths(ctx, "ls-files", "--stage", "-z")
	for _, entry := range entries {
		if _, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// hasStrays reports files in a submodule that is not checked out, which git does not see.
func (t *Tree) hasStrays(submodule string) bool {
	entries, _ := os.ReadDir(filepath.Join(t.git.Dir, submodule)) // It may have been deleted.
	return len(entries) > 0 && !exists(filepath.Join(t.git.Dir, submodule, ".git"))
}

// checkSubmodule refuses a changed submodule that holds what would go with the
// tree: a commit has only its id, and its repository is the tree's own.
func (t *Tree) checkSubmodule(ctx context.Context, path string) error {
	lost := fmt.Errorf("%s is a submodule, and the changes in it cannot be committed; undo them, or commit and push them there", path)
	g := t.git
	g.Dir = filepath.Join(g.Dir, path)
	if t.hasStrays(path) {
		return lost
	}
	if !exists(filepath.Join(g.Dir, ".git")) {
		return nil
	}
	changes, err := g.Output(ctx, "status", "--porcelain")
	if err != nil {
		return err
	} else if changes != "" {
		return lost
	}
	unpushed, err := g.Output(ctx, "rev-list", "-1", "HEAD", "--not", "--remotes", "--tags")
	if unpushed != "" {
		return fmt.Errorf("%s is a submodule, at a commit that is not pushed; push it, or go back to one that is", path)
	}
	return err
}
