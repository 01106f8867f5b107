package workspace

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// Merge merges a commit into the tree. If that conflicts it returns the paths,
// from the project's root, and leaves the merge under way.
func (t *Tree) Merge(ctx context.Context, commit, message string) (conflicts []string, err error) {
	args := append(t.repo.Identity(ctx), "-c", "rerere.enabled=false",
		"merge", "--quiet", "--ff", "--no-edit", "--no-verify", "--no-autostash", "--no-verify-signatures", "-m", message, commit)
	refusal := t.git.Run(ctx, args...)
	if refusal == nil {
		return nil, nil
	}
	conflicts, err = t.unmerged(ctx)
	if len(conflicts) > 0 {
		return conflicts, nil
	}
	return nil, errors.Join(refusal, err)
}

func (t *Tree) unmerged(ctx context.Context) ([]string, error) {
	paths, err := t.git.Paths(ctx, "diff", "--name-only", "-z", "--diff-filter=U")
	for i, path := range paths {
		paths[i] = t.repo.inProject(path)
	}
	return paths, err
}

// AbortMerge undoes a merge that is under way.
func (t *Tree) AbortMerge(ctx context.Context) error { return t.git.Run(ctx, "merge", "--abort") }

// Conflicts are the files of a merge that are in conflict, by their paths from
// the project's root, with their times of change as the merge left them.
type Conflicts map[string]time.Time

// Conflicts looks at the files that [Tree.Merge] has just returned.
func (t *Tree) Conflicts(conflicts []string) Conflicts {
	noted := Conflicts{}
	for _, path := range conflicts {
		noted[path] = time.Time{}
		if info, err := os.Lstat(filepath.Join(t.Root(), path)); err == nil {
			noted[path] = info.ModTime()
		}
	}
	return noted
}

// untouched returns the conflicts that have been neither written nor staged. That
// is the only sign that one without markers, as in a binary or deleted file, is left.
func (t *Tree) untouched(ctx context.Context, conflicts Conflicts) ([]string, error) {
	unmerged, err := t.unmerged(ctx)
	now := t.Conflicts(unmerged)
	return slices.DeleteFunc(unmerged, func(path string) bool { return !now[path].Equal(conflicts[path]) }), err
}

// Conclude returns the commit that merges theirs into ours, with the tree's
// files as their conflicts have been resolved. It refuses one that is left.
func (t *Tree) Conclude(ctx context.Context, ours, theirs, message string, conflicts Conflicts) (string, error) {
	if err := t.checkResolved(ctx, ours, theirs, conflicts); err != nil {
		return "", err
	}
	content, err := t.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	merge, err := t.commitTree(ctx, content, message, ours, theirs)
	if err != nil {
		return "", err
	}
	return merge, t.git.Run(ctx, "reset", "--quiet", merge)
}

// checkResolved refuses a merge that was abandoned, or in which a conflict is left.
func (t *Tree) checkResolved(ctx context.Context, ours, theirs string, conflicts Conflicts) error {
	if !t.Merging() {
		for _, side := range []string{ours, theirs} {
			if kept, err := t.git.Contains(ctx, "HEAD", side); !kept {
				return cmp.Or(err, errors.New("the merge was abandoned, which would drop one side"))
			}
		}
	}
	var marked []string
	for _, conflict := range slices.Sorted(maps.Keys(conflicts)) {
		found, err := t.hasMarkers(ctx, t.repo.inRepository(conflict), ours, theirs)
		if err != nil {
			return err
		}
		if found {
			marked = append(marked, conflict)
		}
	}
	if len(marked) > 0 {
		return fmt.Errorf("conflict markers are left in %s", strings.Join(marked, ", "))
	}
	left, err := t.untouched(ctx, conflicts)
	if len(left) > 0 {
		return fmt.Errorf("no side has been chosen for %s; write, delete or `git add` each", strings.Join(left, ", "))
	}
	return err
}

var marker = regexp.MustCompile(`^(?:[<>|]{7}(?: |$)|={7}$)`)

// hasMarkers reports whether a file has more lines that look like conflict
// markers than its versions in the commits have together.
func (t *Tree) hasMarkers(ctx context.Context, path string, commits ...string) (bool, error) {
	f, err := os.Open(filepath.Join(t.git.Dir, path))
	if err != nil {
		return false, nil //nolint:nilerr // A file that was deleted has no markers.
	}
	defer f.Close()
	found := countMarkers(f)
	for _, commit := range commits {
		version, err := fileAt(ctx, t.git, commit, path)
		if err != nil {
			return false, err
		}
		for kind, n := range countMarkers(strings.NewReader(version)) {
			found[kind] -= n
		}
	}
	// A line of = alone may underline a heading, so it counts only in a merge that is known.
	if len(commits) == 0 {
		delete(found, '=')
	}
	return slices.ContainsFunc([]byte("<>|="), func(kind byte) bool { return found[kind] > 0 }), nil
}

// fileAt returns a file's content in a commit, or "" if the commit has no file at that path.
func fileAt(ctx context.Context, g git.Git, commit, path string) (string, error) {
	entry, err := g.Output(ctx, "--literal-pathspecs", "ls-tree", commit, "--", path)
	if fields := strings.Fields(entry); len(fields) > 2 && fields[1] == "blob" {
		return g.Output(ctx, "cat-file", "blob", fields[2])
	}
	return "", err
}

func countMarkers(r io.Reader) map[byte]int {
	counts := map[byte]int{}
	for lines, starts := bufio.NewReader(r), true; ; {
		line, more, err := lines.ReadLine()
		if err != nil {
			return counts
		}
		if starts && marker.Match(line) {
			counts[line[0]]++
		}
		starts = !more
	}
}

// Target is something that work is merged into.
type Target interface {
	// Locked calls do while no other factory merges into it.
	Locked(ctx context.Context, do func() error) error
	// Head returns its commit, or "" if it does not exist.
	Head(ctx context.Context) (string, error)
	// FastForward moves it from its head to a commit that holds that. It
	// refuses rather than overwrite anyone's uncommitted files.
	FastForward(ctx context.Context, from, to string) error
}

// FastForward implements [Target].
func (t *Tree) FastForward(ctx context.Context, _, to string) error {
	err := fastForward(ctx, t.git, to)
	if err != nil && adoptWritten(ctx, t.git, to) {
		return fastForward(ctx, t.git, to)
	}
	return err
}

// Branch returns one of the user's branches as a target.
func (r *Repo) Branch(name string) Target { return &branch{r, "refs/heads/" + name, r.git} }

type branch struct {
	repo *Repo
	ref  string
	git  git.Git
}

func (b *branch) Locked(ctx context.Context, do func() error) error {
	return b.repo.locked(ctx, "landing", func(g git.Git) error {
		b.git = g
		defer func() { b.git = b.repo.git }()
		b.repo.finishMove(ctx, g)
		return do()
	})
}

func (b *branch) Head(ctx context.Context) (string, error) { return b.git.Commit(ctx, b.ref) }

// FastForward goes through the checkout that the branch is in, if it is in one.
func (b *branch) FastForward(ctx context.Context, from, to string) error {
	m := move{Ref: b.ref, From: from, To: to, Checkout: b.git.Dir}
	ref, err := b.git.HeadRef(ctx)
	if err != nil {
		return err
	}
	if ref != b.ref {
		err := b.repo.locked(ctx, listLock, func(g git.Git) (err error) {
			m.Checkout, err = g.Output(ctx, "for-each-ref", "--format=%(worktreepath)", b.ref)
			return err
		})
		if err != nil {
			return err
		}
	}
	return m.make(ctx, b.repo, b.git)
}
