package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file holds all that the factory knows of the files in git's own folder, which
// git does not promise to keep as they are. Its tests fail if the installed git differs.

// admin returns a path in git's own folder for the tree.
func (t *Tree) admin(name string) string {
	return filepath.Join(t.repo.common, "worktrees", t.Name, name)
}

// indexFile is the tree's index.
func (t *Tree) indexFile() string { return t.admin("index") }

// Exists reports whether the tree has been checked out whole: git writes the index last.
func (t *Tree) Exists() bool { return exists(t.indexFile()) && exists(t.git.Dir) }

// Merging reports whether a merge is under way in the tree.
func (t *Tree) Merging() bool { return exists(t.admin("MERGE_HEAD")) }

// relink ties the tree and its repository together again, after the project has
// been moved or copied, or a step has deleted the link.
func (t *Tree) relink() error {
	link := filepath.Join(t.git.Dir, ".git")
	to, _ := os.ReadFile(link)
	if linked, err := os.Stat(strings.TrimSpace(strings.TrimPrefix(string(to), "gitdir:"))); err == nil {
		if own, err := os.Stat(t.admin("")); err == nil && os.SameFile(linked, own) {
			return nil
		}
	}
	return errors.Join(
		os.WriteFile(link, []byte("gitdir: "+t.admin("")+"\n"), 0o600),
		os.WriteFile(t.admin("gitdir"), []byte(link+"\n"), 0o600),
	)
}

// checkoutFiles are those that git locks, beside the branch, while it moves a checkout.
var checkoutFiles = []string{"index", "HEAD", "ORIG_HEAD"}

// gitLock returns the file by which git locks one of its own.
func gitLock(path string) string { return path + ".lock" }

// RemoveStaleLocks removes the lock files that a killed git has left. Nothing may be running in the tree.
func (t *Tree) RemoveStaleLocks() {
	for _, name := range checkoutFiles {
		_ = os.Remove(gitLock(t.admin(name))) // If it stays, git will say so.
	}
	if t.Branch != "" {
		_ = os.Remove(gitLock(filepath.Join(t.repo.common, "refs", "heads", t.Branch)))
	}
}

// rebasing reports whether a branch is being rebased, in any checkout. An abort would undo a move.
func (r *Repo) rebasing(ref string) bool {
	common := os.DirFS(r.common)
	own, _ := fs.Glob(common, "rebase-*/head-name") // The patterns are valid.
	linked, _ := fs.Glob(common, "worktrees/*/rebase-*/head-name")
	return slices.ContainsFunc(append(own, linked...), func(file string) bool {
		name, _ := fs.ReadFile(common, file)
		return string(name) == ref+"\n"
	})
}

// excludeFile lists what git ignores in this repository alone.
func (r *Repo) excludeFile() string { return filepath.Join(r.common, "info", "exclude") }
