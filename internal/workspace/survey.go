package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// Survey is the state of a workspace's files that match some globs. In a git
// project it lists only those that differ from a commit, and none that git ignores.
type Survey struct {
	// Commit is "" outside git.
	Commit string
	// Files maps paths from the project's root to digests.
	Files map[string]string
}

// TakeSurvey looks at the workspace at root. To compare it with an earlier
// survey, give that one's commit; otherwise "HEAD".
func TakeSurvey(ctx context.Context, root string, env []string, commit string, globs []string) (Survey, error) {
	s := Survey{Files: map[string]string{}}
	add := func(path string) error {
		s.Files[path] = stateOf(filepath.Join(root, path))
		return ctx.Err()
	}
	repo, err := Open(ctx, root, env)
	if err == nil && commit != "" { // Without a repository that git will open, every file is looked at.
		s.Commit, err = surveyBase(ctx, repo.git, commit)
		if err != nil {
			return s, err
		}
	}
	if s.Commit == "" {
		return s, Walk(root, globs, add)
	}
	changed, err := changedSince(ctx, repo.git, s.Commit)
	for _, path := range changed {
		path = repo.inProject(path)
		if err == nil && Matches(globs, path) {
			err = add(path)
		}
	}
	return s, err
}

// Survey is [TakeSurvey] for a worktree.
func (f *Files) Survey(ctx context.Context, commit string, globs []string) (Survey, error) {
	defer f.Freeze()()
	changes, err := f.since(ctx, commit)
	if err != nil {
		return Survey{}, err
	}
	s := Survey{Commit: commit, Files: map[string]string{}}
	if commit == "HEAD" {
		s.Commit = f.last.head
	}
	// The units' own files are rewritten for each attempt.
	for _, c := range slices.Concat(changes, f.last.rest) {
		if path := f.tree.repo.inProject(c.path); Matches(globs, path) && !Within(path, UnitsFolder) {
			s.Files[path] = stateOf(f.tree.path(c.path))
		}
	}
	return s, nil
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

// surveyBase resolves the commit that a survey compares with. It returns "" if
// there is none, or the project lies in an ignored corner of some other repository.
func surveyBase(ctx context.Context, g git.Git, commit string) (string, error) {
	if ignored, err := g.Test(ctx, "check-ignore", "--quiet", "."); err != nil || ignored {
		return "", err
	}
	return g.Commit(ctx, commit)
}

// Since returns the paths that have changed since an earlier survey, in order.
func (s Survey) Since(earlier Survey) []string {
	all := maps.Clone(s.Files)
	maps.Copy(all, earlier.Files)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return s.Files[path] == earlier.Files[path] })
}

// UnknownState stands in a survey for a file that counts as changed, whatever it holds.
const UnknownState = "unknown"

// TouchedSince returns the files at root that match the globs, and were written after a
// moment. In a git project it leaves out ignored files, and includes tracked ones that may have been deleted since.
func TouchedSince(ctx context.Context, root string, env []string, moment time.Time, globs []string) (touched []string, _ error) {
	add := func(path string) error {
		if Matches(globs, path) && changeTime(filepath.Join(root, path)).After(moment) {
			touched = append(touched, path)
		}
		return ctx.Err()
	}
	var head string
	repo, err := Open(ctx, root, env)
	if err == nil {
		head, err = surveyBase(ctx, repo.git, "HEAD")
	}
	if err != nil || head == "" {
		err = Walk(root, globs, add)
		return touched, err
	}
	paths, err := repo.git.Paths(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--with-tree="+head)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		err = cmp.Or(err, add(path))
	}
	return touched, err
}

// ClockLag is how far a file's times may trail the clock.
const ClockLag = 20 * time.Millisecond

// changeTime returns the inode's change time, which no program can set back. For a
// file that is gone it returns the time of the nearest folder above that is left.
func changeTime(path string) time.Time {
	var stat unix.Stat_t
	for unix.Lstat(path, &stat) != nil && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return time.Unix(stat.Ctim.Unix())
}

// stateOf returns a digest of a file's kind and content.
func stateOf(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return "gone"
	}
	sum := sha256.New()
	target, _ := os.Readlink(path)
	fmt.Fprintln(sum, info.Mode().Type(), info.Mode()&0o100, target)
	if info.Mode().IsRegular() {
		if f, err := os.Open(path); err == nil {
			defer f.Close()
			_, _ = io.Copy(sum, f) // A short read gives a digest of its own.
		}
	}
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}
