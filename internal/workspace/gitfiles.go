package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// This file and agentfiles.go hold all that the factory knows of the files in git's own folder,
// which git does not promise to keep as they are. The tests fail if the installed git differs.

// These are in git's folder for a worktree.
const (
	mergeHead = "MERGE_HEAD"
	// messageFile is written by git commit once the pre-commit hook has passed.
	messageFile    = "COMMIT_EDITMSG"
	sparsePatterns = "info/sparse-checkout"
	modulesFolder  = "modules"
	// cryptFolder holds git-crypt's keys.
	cryptFolder = "git-crypt"
)

// adminOf returns git's own folder for the tree of that name.
func (r *Repo) adminOf(name string) string { return filepath.Join(r.common, "worktrees", name) }

// admin returns a path in git's own folder for the tree.
func (t *Tree) admin(name string) string { return filepath.Join(t.git.Folder, name) }

// indexFile is git's index of the tree, which scripts and the operator use.
func (t *Tree) indexFile() string { return t.admin("index") }

// Exists reports whether the tree has been checked out whole: git writes the index last.
func (t *Tree) Exists() bool {
	return (exists(t.indexFile()) || t.Setup.Done()) && exists(t.git.Dir) && !t.HalfRemoved()
}

var objectID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// plainHead returns the commit of the HEAD in one of git's folders, whose branches are in a second, if files plainly name it.
// That spares a process each time. It returns "" if git must be asked, as for a packed branch.
func plainHead(admin, common string) string {
	content, _ := os.ReadFile(filepath.Join(admin, "HEAD"))
	if branch, found := strings.CutPrefix(strings.TrimSpace(string(content)), "ref: refs/heads/"); found && filepath.IsLocal(branch) {
		content, _ = os.ReadFile(filepath.Join(common, "refs/heads", branch))
	}
	return objectID.FindString(strings.TrimSpace(string(content)))
}

func (t *Tree) sparse() bool { return exists(t.admin(sparsePatterns)) }

func (t *Tree) rebasing() bool {
	return exists(t.admin("rebase-merge")) || exists(t.admin("rebase-apply"))
}

// readPath returns the path that a file holds after a prefix, or "". A relative one is taken from the file's folder.
func readPath(file, prefix string) string {
	content, _ := os.ReadFile(file)
	path := strings.TrimSpace(strings.TrimPrefix(string(content), prefix))
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

// linkOf returns the folder that the .git file in dir leads to, or "".
func linkOf(dir string) string { return readPath(filepath.Join(dir, ".git"), "gitdir:") }

func writeLink(dir, to string) error {
	return store.Replace(filepath.Join(dir, ".git"), func(draft string) error {
		return os.WriteFile(draft, []byte("gitdir: "+to+"\n"), 0o600)
	})
}

// link points the tree's .git at one of git's folders. A repository that a step has made in its place is moved aside.
func (t *Tree) link(to string) error {
	if sameFile(linkOf(t.git.Dir), to) {
		return nil
	}
	if info, err := os.Lstat(t.path(".git")); err == nil && info.IsDir() {
		if err := t.moveAside(".git"); err != nil {
			return err
		}
	}
	return writeLink(t.git.Dir, to)
}

// recordedDir returns where git last knew the worktree of one of its folders to be, or "".
func recordedDir(admin string) string {
	return strings.TrimSuffix(readPath(filepath.Join(admin, "gitdir"), ""), "/.git")
}

// record tells git where the tree is.
func (t *Tree) record() error { return store.WriteFile(t.admin("gitdir"), []byte(t.path(".git")+"\n")) }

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
func (b *branch) rebasing() bool {
	common := os.DirFS(b.repo.common)
	own, _ := fs.Glob(common, "rebase-*/head-name") // The patterns are valid.
	linked, _ := fs.Glob(common, "worktrees/*/rebase-*/head-name")
	return slices.ContainsFunc(append(own, linked...), func(file string) bool {
		name, _ := fs.ReadFile(common, file)
		return string(name) == b.ref+"\n"
	})
}

// excludeFile lists what git ignores in this repository alone.
func (r *Repo) excludeFile() string { return filepath.Join(r.common, "info", "exclude") }
