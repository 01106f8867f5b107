package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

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

// PreparedAt returns when that was, or zero.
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

// Matches reports whether a path, or a folder that it is in, matches the globs.
// One that starts with ! takes back the matches of those before it.
func Matches(globs []string, path string) (matches bool) {
	for _, glob := range globs {
		glob, lifts := strings.CutPrefix(glob, "!")
		if doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path) {
			matches = !lifts
		}
	}
	return matches
}

// Walk visits what is no folder under root and matches the globs, by its path
// from there. It stays out of git's and the factory's own folders.
func Walk(root string, globs []string, visit func(path string) error) error {
	seen := map[string]bool{}
	for _, glob := range globs {
		if strings.HasPrefix(glob, "!") {
			continue
		}
		base, _ := doublestar.SplitPattern(glob)
		depth := strings.Count(glob, "/")
		err := filepath.WalkDir(filepath.Join(root, base), func(full string, entry fs.DirEntry, err error) error {
			path, _ := filepath.Rel(root, full)
			switch {
			case err != nil:
				return nil //nolint:nilerr // What cannot be read matches nothing.
			case !entry.IsDir() && !seen[path] && entry.Name() != ".git" && Matches(globs, path):
				seen[path] = true
				return visit(path)
			case !entry.IsDir() || path == ".":
				return nil
			case entry.Name() == ".git" || path == Folder || store.Dir(full).Is():
				return fs.SkipDir
			case !strings.Contains(glob, "**") && strings.Count(path, "/") >= depth && !Matches([]string{glob}, path):
				return fs.SkipDir
			default:
				return nil
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// CopyFile copies a file with its mode, or a link as a link, in one move.
func CopyFile(from, to string) error {
	info, err := os.Lstat(from)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(to), 0o755) //nolint:gosec // As git makes them.
	}
	if err != nil {
		return err
	}
	return store.Replace(to, func(draft string) error {
		switch {
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := os.Readlink(from)
			if err != nil {
				return err
			}
			return os.Symlink(target, draft)
		case info.Mode().IsRegular():
			return copyContent(from, draft, info.Mode())
		default:
			return fmt.Errorf("%s is not a regular file", from)
		}
	})
}

func copyContent(from, to string, mode fs.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	_, err = target.ReadFrom(source)
	return errors.Join(err, target.Close())
}
