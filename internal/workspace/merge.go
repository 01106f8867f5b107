package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// Merges brings other commits into a worktree. Its callers hold the tree's lock. It is also that tree as a [Target].
type Merges struct{ tree *Tree }

// UnderWay reports whether a merge has been begun in the tree, and not concluded.
func (m Merges) UnderWay() bool { return exists(m.tree.admin(mergeHead)) }

// Begin merges a commit into the tree. If that conflicts it returns the paths,
// from the project's root, and leaves the merge under way.
func (m Merges) Begin(ctx context.Context, commit, message string) (conflicts []string, err error) {
	t := m.tree
	refusal := m.bringIn(ctx, commit, func() error {
		return t.git.Run(ctx, append(t.repo.Identity(ctx), "-c", "rerere.enabled=false",
			"merge", "--quiet", "--ff", "--no-edit", "--no-verify", "--no-autostash", "--no-verify-signatures", "-m", message, commit)...)
	})
	if refusal == nil {
		return nil, nil
	}
	conflicts, err = m.unmerged(ctx, t.git)
	if len(conflicts) > 0 {
		return conflicts, nil
	}
	return nil, errors.Join(refusal, err)
}

// bringIn calls merge with the files ready for a commit's, and then has the submodules follow.
// What setup has written gives way to the commit, or git would take it for someone's work.
func (m Merges) bringIn(ctx context.Context, commit string, merge func() error) error {
	t := m.tree
	defer t.Files.forget()
	incoming, err := t.git.Paths(ctx, "diff", "--name-only", "-z", "--no-renames", "--no-relative", "--ignore-submodules=none", "HEAD..."+commit, "--")
	if err != nil {
		return err
	}
	var yielding []string
	left := t.Setup.left()
	for _, path := range incoming {
		if left(path) {
			yielding = append(yielding, t.repo.inProject(path))
		}
	}
	if err := t.Files.Restore(ctx, "HEAD", yielding); err != nil {
		return err
	}
	if err := merge(); err != nil {
		return err
	}
	return t.Submodules.follow(ctx, incoming)
}

// unmerged returns the paths, from the project's root, that are in conflict in g's index.
func (m Merges) unmerged(ctx context.Context, g git.Git) ([]string, error) {
	entries, err := g.Paths(ctx, "ls-files", "--unmerged", "-z")
	for i, entry := range entries {
		_, path, _ := strings.Cut(entry, "\t")
		entries[i] = m.tree.repo.inProject(path)
	}
	return slices.Compact(entries), err
}

// checkUnmarked refuses markers in the files that git's index has in conflict.
func (m Merges) checkUnmarked(ctx context.Context) error {
	t := m.tree
	conflicts, err := m.unmerged(ctx, t.git)
	for _, path := range conflicts {
		if marked, err := hasMarkers(ctx, t.git, t.repo.inRepository(path), outerMarkers, "HEAD"); err != nil || marked {
			return cmp.Or(err, fmt.Errorf("%s has conflict markers", path))
		}
	}
	return err
}

// Abort undoes a merge that is under way.
func (m Merges) Abort(ctx context.Context) error { return m.tree.git.Run(ctx, "merge", "--abort") }

// Conflicts are the files of a merge that are in conflict, by their paths from
// the project's root, with their times of change as the merge left them.
type Conflicts map[string]time.Time

// Conflicts looks at the files that [Merges.Begin] has just returned.
func (m Merges) Conflicts(conflicts []string) Conflicts {
	noted := Conflicts{}
	for _, path := range conflicts {
		noted[path] = time.Time{}
		if info, err := os.Lstat(filepath.Join(m.tree.Root(), path)); err == nil {
			noted[path] = info.ModTime()
		}
	}
	return noted
}

// Conclude returns the commit that merges theirs into ours, with the tree's
// files as their conflicts have been resolved. It refuses one that is left, and then whatever vet refuses.
func (m Merges) Conclude(ctx context.Context, ours, theirs, message string, conflicts Conflicts, vet func() error) (string, error) {
	t := m.tree
	if err := m.checkResolved(ctx, ours, theirs, conflicts); err != nil {
		return "", err
	}
	if err := vet(); err != nil {
		return "", err
	}
	content, err := t.Files.Snapshot(ctx)
	if err != nil {
		return "", err
	}
	return t.History.moveTo(ctx, content, message, ours, theirs)
}

// checkResolved refuses a merge that was abandoned, or in which a conflict is left.
func (m Merges) checkResolved(ctx context.Context, ours, theirs string, conflicts Conflicts) error {
	t, resolver := m.tree, m.tree.git
	if t.AgentGit.usable(ctx) {
		resolver = t.AgentGit.git()
	}
	if !exists(filepath.Join(resolver.Folder, mergeHead)) {
		for _, side := range []string{ours, theirs} {
			if kept, err := resolver.Contains(ctx, "HEAD", side); !kept {
				return cmp.Or(err, errors.New("the merge was abandoned, which would drop one side"))
			}
		}
	}
	var marked []string
	for _, conflict := range slices.Sorted(maps.Keys(conflicts)) {
		found, err := hasMarkers(ctx, t.git, t.repo.inRepository(conflict), allMarkers, ours, theirs)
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
	// Being neither written nor staged is the only sign that a conflict without markers, as in a binary or deleted file, is left.
	left, err := m.unmerged(ctx, resolver)
	now := m.Conflicts(left)
	left = slices.DeleteFunc(left, func(path string) bool { return !now[path].Equal(conflicts[path]) })
	if len(left) > 0 {
		return fmt.Errorf("no side has been chosen for %s; write, delete or `git add` each", strings.Join(left, ", "))
	}
	return err
}

// Locked implements [Target].
func (m Merges) Locked(ctx context.Context, do func() error) error {
	return m.tree.Locked(ctx, func() error {
		m.tree.RemoveStaleLocks()
		return do()
	})
}

// Head implements [Target].
func (m Merges) Head(ctx context.Context) (string, error) { return m.tree.Head(ctx) }

// FastForward implements [Target].
func (m Merges) FastForward(ctx context.Context, from, to string) error {
	g := m.tree.git
	if head, err := m.Head(ctx); err != nil || head != from {
		return cmp.Or(err, ErrMoved)
	}
	return m.bringIn(ctx, to, func() error {
		refusal := fastForward(ctx, g, to)
		if refusal == nil {
			return nil
		}
		if adopted, _ := adoptWritten(ctx, g, to); adopted { // If it cannot, git's refusal says more.
			return fastForward(ctx, g, to)
		}
		return refusal
	})
}
