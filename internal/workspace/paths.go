package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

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

// Within reports whether a clean path is one of some folders, or lies in one.
func Within(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return dir == "." || strings.HasPrefix(path+"/", dir+"/") })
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
			case entry.Name() == ".git" || path == InsideFolder || store.Dir(full).Is():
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

// copyFolder copies the files below a folder, which need not exist, to another that lacks them.
func copyFolder(from, to string) error {
	if resolved, err := filepath.EvalSymlinks(from); err == nil {
		from = resolved
	}
	return Walk(from, []string{"**"}, func(path string) error {
		if exists(filepath.Join(to, path)) {
			return nil
		}
		return CopyFile(filepath.Join(from, path), filepath.Join(to, path))
	})
}

// removeAll also removes read-only folders, such as Go's module cache makes.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) //nolint:gosec // It is a folder, about to be removed.
		}
		return nil
	})
	return os.RemoveAll(dir)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// isFile reports whether a path is a file or a link.
func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && !info.IsDir()
}

// holdsFiles reports whether a path is a folder with a file somewhere below it.
func holdsFiles(dir string) (found bool) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path != dir {
			found = true
			return fs.SkipAll
		}
		return nil
	})
	return found
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
