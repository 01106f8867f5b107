package workspace

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// These are in git's folder for a tree.
const (
	// leftFile maps what preparing the tree has left uncommitted to the state that it left it in.
	leftFile = "ralph-left"
	// foundFile lists the work that was there when preparing began, until that has ended.
	foundFile = "ralph-found"
	// preparedFile says that the tree is ready for steps.
	preparedFile = "ralph-prepared"
)

// anyState stands in leftFile for a file that is never committed.
const anyState = "copied"

// Setup is what is done to a new worktree before steps work in it.
type Setup struct{ tree *Tree }

// Done reports whether [Setup.MarkDone] has been called.
func (s Setup) Done() bool { return exists(s.tree.admin(preparedFile)) }

// DoneAt returns when the tree was marked as prepared, or zero.
func (s Setup) DoneAt() time.Time {
	if info, err := os.Stat(s.tree.admin(preparedFile)); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// MarkDone notes that the tree is ready for steps.
func (s Setup) MarkDone() error { return s.tree.SetNote(preparedFile, "") }

// Run calls do, which returns the paths that it has copied in. Whether that
// succeeds or not, what it leaves is no step's work: the copied files for good,
// and the rest until a step changes it. Work that was there before stays work.
func (s Setup) Run(ctx context.Context, do func() (copied []string)) error {
	t := s.tree
	found, err := s.workBefore(ctx)
	if err != nil {
		return err
	}
	copied := do()
	ctx, cancel := git.Linger(ctx)
	defer cancel()
	t.Files.forget()
	defer t.Files.forget()
	after, err := t.Files.scan(ctx)
	if err != nil {
		return err
	}
	left := map[string]string{}
	for _, c := range slices.Concat(after.work, after.rest) {
		if !found[c.path] {
			left[c.path] = stateOf(t.path(c.path))
		}
	}
	// Ignored ones are noted too, since a step may rewrite .gitignore.
	if len(copied) > 0 {
		tracked, err := after.git.Paths(ctx, "ls-files", "-z")
		if err != nil {
			return err
		}
		for _, path := range copied {
			if _, isTracked := slices.BinarySearch(tracked, t.repo.inRepository(path)); !isTracked {
				left[t.repo.inRepository(path)] = anyState
			}
		}
	}
	if err := writeJSON(t.admin(leftFile), left); err != nil {
		return err
	}
	return os.Remove(t.admin(foundFile))
}

// workBefore gives the same answer again to the successor of a Run that was killed.
func (s Setup) workBefore(ctx context.Context) (map[string]bool, error) {
	found := map[string]bool{}
	if readJSON(s.tree.admin(foundFile), &found) {
		return found, nil
	}
	before, err := s.tree.Files.scan(ctx)
	if err != nil {
		return nil, err
	}
	for _, c := range before.work {
		found[c.path] = true
	}
	return found, writeJSON(s.tree.admin(foundFile), found)
}

// states returns what leftFile holds. Unreadable, it holds nothing back.
func (s Setup) states() (left map[string]string) {
	readJSON(s.tree.admin(leftFile), &left)
	return left
}

// left returns a test for the paths, from the tree's top, that are still no step's work.
func (s Setup) left() func(path string) bool {
	left := s.states()
	return func(path string) bool {
		state, found := left[path]
		if _, ofFolder := left[path+"/"]; ofFolder { // Format 1 notes a nested repository so.
			return true
		}
		return found && (state == anyState || state == stateOf(s.tree.path(path)))
	}
}

// copies maps the state of each untracked file that copy has brought, as the user has it, to its path from the project's root.
func (s Setup) copies(globs []string) map[string]string {
	repo, copies := s.tree.repo, map[string]string{}
	for full, state := range s.states() {
		if path := repo.inProject(full); state == anyState && Matches(globs, path) {
			copies[stateOf(filepath.Join(repo.Root, path))] = path
		}
	}
	return copies
}

// Copy brings a folder's files that match the globs into the tree, unless it
// has them. It returns the paths of all that match.
func (s Setup) Copy(from string, globs []string) (matched []string, err error) {
	err = Walk(from, globs, func(path string) error {
		if ProjectOf(filepath.Join(from, path)) == from { // It is in a worktree that the project keeps in its own folder.
			return nil
		}
		matched = append(matched, path)
		return s.Bring(from, path)
	})
	return matched, err
}

// Bring copies one of a folder's files into the tree, unless it has that file.
func (s Setup) Bring(from, path string) error {
	if to := filepath.Join(s.tree.Root(), path); !exists(to) {
		return CopyFile(filepath.Join(from, path), to)
	}
	return nil
}
