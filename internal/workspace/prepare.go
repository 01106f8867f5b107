package workspace

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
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

// Prepared reports whether [Tree.MarkPrepared] has been called.
func (t *Tree) Prepared() bool { return exists(t.admin(preparedFile)) }

// PreparedAt returns when the tree was marked as prepared, or zero.
func (t *Tree) PreparedAt() time.Time {
	if info, err := os.Stat(t.admin(preparedFile)); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// MarkPrepared notes that the tree is ready for steps.
func (t *Tree) MarkPrepared() error { return store.WriteFile(t.admin(preparedFile), nil) }

// Prepare calls do, which returns the paths that it has copied in. Whether that
// succeeds or not, what it leaves is no step's work: the copied files for good,
// and the rest until a step changes it. Work that was there before stays work.
func (t *Tree) Prepare(ctx context.Context, do func() (copied []string)) error {
	found, err := t.workBeforePreparing(ctx)
	if err != nil {
		return err
	}
	copied := do()
	ctx = context.WithoutCancel(ctx)
	changes, err := t.changes(ctx)
	if err != nil {
		return err
	}
	left := map[string]string{}
	for _, c := range changes {
		if !found[c.path] {
			left[c.path] = stateOf(filepath.Join(t.git.Dir, c.path))
		}
	}
	// Ignored ones are noted too, since a step may rewrite .gitignore.
	if len(copied) > 0 {
		tracked, err := t.git.Paths(ctx, "ls-files", "-z")
		if err != nil {
			return err
		}
		for _, path := range copied {
			if _, isTracked := slices.BinarySearch(tracked, t.repo.inRepository(path)); !isTracked {
				left[t.repo.inRepository(path)] = anyState
			}
		}
	}
	data, _ := json.Marshal(left) // It holds only text.
	if err := store.WriteFile(t.admin(leftFile), data); err != nil {
		return err
	}
	return os.Remove(t.admin(foundFile))
}

// workBeforePreparing gives the same answer again to the successor of a Prepare that was killed.
func (t *Tree) workBeforePreparing(ctx context.Context) (map[string]bool, error) {
	found := map[string]bool{}
	if data, err := os.ReadFile(t.admin(foundFile)); err == nil && json.Unmarshal(data, &found) == nil {
		return found, nil
	}
	work, _, err := t.work(ctx)
	if err != nil {
		return nil, err
	}
	for _, c := range work {
		found[c.path] = true
	}
	data, _ := json.Marshal(found) // It holds only text.
	return found, store.WriteFile(t.admin(foundFile), data)
}

// leftByPreparing returns a test for the paths that are still no step's work.
func (t *Tree) leftByPreparing() func(path string) bool {
	var left map[string]string
	if data, err := os.ReadFile(t.admin(leftFile)); err == nil {
		_ = json.Unmarshal(data, &left) // Unreadable, it holds nothing back.
	}
	return func(path string) bool {
		state, found := left[path]
		return found && (state == anyState || state == stateOf(filepath.Join(t.git.Dir, path)))
	}
}

// Copy brings a folder's files that match the globs into the tree, unless it
// has them. It returns the paths of all that match.
func (t *Tree) Copy(from string, globs []string) (matched []string, err error) {
	err = Walk(from, globs, func(path string) error {
		matched = append(matched, path)
		if exists(filepath.Join(t.Root(), path)) {
			return nil
		}
		return CopyFile(filepath.Join(from, path), filepath.Join(t.Root(), path))
	})
	return matched, err
}
