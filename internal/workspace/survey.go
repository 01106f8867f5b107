package workspace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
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
		s.Commit, err = repo.surveyBase(ctx, commit)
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

// surveyBase resolves the commit that a survey compares with. It returns "" if
// there is none, or the project lies in an ignored corner of some other repository.
func (r *Repo) surveyBase(ctx context.Context, commit string) (string, error) {
	if ignored, err := r.git.Test(ctx, "check-ignore", "--quiet", "."); err != nil || ignored {
		return "", err
	}
	return r.git.Commit(ctx, commit)
}

// Since returns the paths that have changed since an earlier survey, in order.
func (s Survey) Since(earlier Survey) []string {
	all := maps.Clone(s.Files)
	maps.Copy(all, earlier.Files)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return s.Files[path] == earlier.Files[path] })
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
