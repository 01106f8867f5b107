package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// PipelineTrailer is in the message of every commit that the factory makes.
const PipelineTrailer = "Ralph-Pipeline"

// change is a path, from the tree's top, that differs from HEAD.
type change struct {
	// status is git's two letters.
	status, path string
}

func (t *Tree) changes(ctx context.Context) ([]change, error) {
	entries, err := t.git.Paths(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	if err != nil {
		return nil, err
	}
	changes := make([]change, len(entries))
	for i, entry := range entries {
		changes[i] = change{entry[:2], entry[len("XY "):]}
	}
	submodules, err := t.submodules(ctx)
	for _, path := range submodules {
		if t.hasStrays(path) {
			changes = append(changes, change{" M", path})
		}
	}
	return changes, err
}

// work divides the changes into steps' work and the rest.
func (t *Tree) work(ctx context.Context) (work, rest []change, err error) {
	changes, err := t.changes(ctx)
	left := t.leftByPreparing()
	for _, c := range changes {
		if left(c.path) || Matches([]string{Folder, UnitsFolder}, t.repo.inProject(c.path)) {
			rest = append(rest, c)
		} else {
			work = append(work, c)
		}
	}
	return work, rest, err
}

// Dirty reports whether the tree holds uncommitted work, or may.
func (t *Tree) Dirty(ctx context.Context) bool {
	work, _, err := t.work(ctx)
	return err != nil || len(work) > 0
}

// Changed returns the paths, from the project's root, of the work done since a commit.
func (t *Tree) Changed(ctx context.Context, since string) ([]string, error) {
	paths, err := changedSince(ctx, t.git, since)
	paths = slices.DeleteFunc(paths, t.leftByPreparing())
	for i, path := range paths {
		paths[i] = t.repo.inProject(path)
	}
	return paths, err
}

// Ignored returns, in order, those of some paths from the project's root that exist and that git ignores.
func (t *Tree) Ignored(ctx context.Context, paths []string) ([]string, error) {
	paths = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) bool {
		return !filepath.IsLocal(path) || !exists(filepath.Join(t.Root(), path))
	})
	if len(paths) == 0 {
		return nil, nil
	}
	// Git refuses the whole question for one path that lies in a submodule or behind a link.
	submodules, err := t.submodules(ctx)
	if err != nil {
		return nil, err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return t.isBeyond(submodules, t.repo.inRepository(path)) })
	if len(paths) == 0 {
		return nil, nil
	}
	g := t.git.With(paths)
	g.Dir, g.Top = t.Root(), false
	ignored, err := g.Lookup(ctx, "check-ignore", "-z", "--stdin")
	return git.SplitPaths(ignored), err
}

// isBeyond reports whether a path, from the tree's top, leads through one of the submodules or through a link.
func (t *Tree) isBeyond(submodules []string, path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if _, err := os.Readlink(filepath.Join(t.git.Dir, dir)); err == nil || slices.Contains(submodules, dir) {
			return true
		}
	}
	return false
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

// Stage puts all of the work in the index, and reports whether there is anything to commit.
func (t *Tree) Stage(ctx context.Context) (bool, error) {
	work, rest, err := t.work(ctx)
	if err != nil {
		return false, err
	}
	submodules, err := t.submodules(ctx)
	if err != nil {
		return false, err
	}
	for _, c := range work {
		switch {
		case slices.Contains(submodules, c.path):
			if err := t.checkSubmodule(ctx, c.path); err != nil {
				return false, err
			}
		case strings.HasSuffix(c.path, "/"):
			return false, fmt.Errorf("%s is a git repository of its own, so its files cannot be committed; remove its .git, or have git ignore it", c.path)
		case strings.Contains(c.status, "U") || c.status == "AA":
			if marked, err := t.hasMarkers(ctx, c.path); err != nil || marked {
				return false, cmp.Or(err, fmt.Errorf("%s has conflict markers", c.path))
			}
		}
	}
	if err := stage(ctx, t.git, work, rest); err != nil {
		return false, err
	}
	same, err := t.git.Test(ctx, "diff", "--cached", "--quiet")
	return t.Merging() || !same, err
}

func stage(ctx context.Context, g git.Git, work, rest []change) error {
	rest = slices.DeleteFunc(rest, func(c change) bool { return c.status[0] == '?' || c.status[0] == ' ' })
	if len(rest) > 0 {
		if err := g.With(pathsOf(rest)).Run(ctx, slices.Concat([]string{"--literal-pathspecs", "reset", "--quiet"}, pathsFromStdin)...); err != nil {
			return err
		}
	}
	// What is staged and has not changed since must stay: it may be a file that has only left the index.
	work = slices.DeleteFunc(work, func(c change) bool { return c.status[1] == ' ' })
	if len(work) == 0 {
		return nil
	}
	return g.With(pathsOf(work)).Run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
}

var pathsFromStdin = []string{"--pathspec-from-file=-", "--pathspec-file-nul"}

func pathsOf(changes []change) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.path)
	}
	return paths
}

// Snapshot returns git's id for the tree's content, work included, and
// any ignored files that are named from the project's root. It changes nothing.
func (t *Tree) Snapshot(ctx context.Context, ignored ...string) (string, error) {
	work, rest, err := t.work(ctx)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(t.admin(""), "snapshot-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It goes with the tree at the latest.
	g := t.git
	g.Index = filepath.Join(dir, "index")
	if err := CopyFile(t.admin("index"), g.Index); err != nil {
		return "", err
	}
	// In the copy, a file that was changed in the second of the index's last write would pass for unchanged.
	if info, err := os.Stat(t.admin("index")); err == nil {
		_ = os.Chtimes(g.Index, info.ModTime(), info.ModTime())
	}
	work, err = t.opened(ctx, work)
	if err != nil {
		return "", err
	}
	for _, path := range ignored {
		work = append(work, change{"!!", t.repo.inRepository(path)})
	}
	if err := stage(ctx, g, work, rest); err != nil {
		return "", err
	}
	return g.Output(ctx, "write-tree")
}

// opened puts the files of each nested repository in its place, since git would leave them out.
func (t *Tree) opened(ctx context.Context, work []change) (all []change, _ error) {
	for _, c := range work {
		if !strings.HasSuffix(c.path, "/") {
			all = append(all, c)
			continue
		}
		nested := git.Git{Dir: filepath.Join(t.git.Dir, c.path), Env: t.git.Env}
		files, err := nested.Paths(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
		if err != nil {
			return nil, err
		}
		var inner []change
		for _, file := range files {
			inner = append(inner, change{c.status, c.path + file})
		}
		inner, err = t.opened(ctx, inner)
		if err != nil {
			return nil, err
		}
		all = append(all, inner...)
	}
	return all, nil
}

// Save returns a commit of the tree as it is, which is HEAD if nothing has changed. No ref is moved.
func (t *Tree) Save(ctx context.Context, message string, ignored ...string) (string, error) {
	content, err := t.Snapshot(ctx, ignored...)
	if err != nil {
		return "", err
	}
	committed, err := t.git.Output(ctx, "rev-parse", "HEAD^{tree}")
	if err != nil {
		return "", err
	}
	if committed == content {
		return t.Head(ctx)
	}
	return t.commitTree(ctx, content, message, "HEAD")
}

func (t *Tree) commitTree(ctx context.Context, content, message string, parents ...string) (string, error) {
	args := append(t.repo.Identity(ctx), "commit-tree", content)
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	signs, err := t.git.Lookup(ctx, "config", "--type=bool", "commit.gpgSign")
	if err != nil {
		return "", err
	}
	if signs == "true" {
		args = append(args, "-S")
	}
	g := t.git
	g.Stdin = message
	return g.Output(ctx, args...)
}

// Settled returns the last commit since start that is the factory's own, or else start.
// What follows that commit is one step's work.
func (t *Tree) Settled(ctx context.Context, start string) (string, error) {
	last, err := t.git.Output(ctx, "rev-list", "-1", "--ancestry-path", "--grep=^"+PipelineTrailer+": ", start+"..HEAD")
	if err != nil {
		return "", err
	}
	return cmp.Or(last, start), nil
}

// Reattach brings a tree whose step has switched branches back to its own, with its files as they are.
func (t *Tree) Reattach(ctx context.Context) error {
	own := "refs/heads/" + t.Branch
	if ref, err := t.git.HeadRef(ctx); err != nil || ref == own || t.Branch == "" && ref == "" {
		return err
	}
	head, err := t.Head(ctx)
	if err != nil {
		return err
	}
	if t.Branch == "" {
		return t.git.Run(ctx, "update-ref", "--no-deref", "HEAD", head)
	}
	if err := advance(ctx, t.git, own, head); err != nil {
		return err
	}
	return t.git.Run(ctx, "symbolic-ref", "HEAD", own)
}

// advance moves a ref to a commit, unless the ref holds commits that it would lose.
func advance(ctx context.Context, g git.Git, ref, commit string) error {
	now, err := g.Commit(ctx, ref)
	if err != nil || now != "" && commit == "" {
		return err
	}
	if now != "" {
		if behind, err := g.Contains(ctx, commit, now); !behind {
			return err
		}
	}
	return g.Run(ctx, "update-ref", ref, commit)
}

// Squash turns the commits after base back into uncommitted work, and returns
// their messages. It leaves alone a history that holds a merge.
func (t *Tree) Squash(ctx context.Context, base string) (messages string, err error) {
	merges, err := t.git.Output(ctx, "rev-list", "--merges", base+"..HEAD")
	if err != nil || merges != "" || t.Merging() {
		return "", err
	}
	if head, err := t.Head(ctx); err != nil || head == base {
		return "", err
	}
	messages, err = t.git.Output(ctx, "log", "--reverse", "--no-show-signature", "--format=- %s", base+"..HEAD")
	if err != nil {
		return "", err
	}
	return messages, t.git.Run(ctx, "reset", "--quiet", "--soft", base)
}

// Restore puts paths, from the project's root, back as they were in a commit.
func (t *Tree) Restore(ctx context.Context, commit string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	full := make([]string, len(paths))
	for i, path := range paths {
		full[i] = t.repo.inRepository(path)
		if err := os.RemoveAll(filepath.Join(t.git.Dir, full[i])); err != nil && exists(filepath.Join(t.git.Dir, full[i])) {
			return err
		}
	}
	if err := t.git.With(full).Run(ctx, slices.Concat([]string{"--literal-pathspecs", "reset", "--quiet", commit}, pathsFromStdin)...); err != nil {
		return err
	}
	missing, err := t.git.Paths(ctx, "ls-files", "-z", "--deleted")
	missing = slices.DeleteFunc(missing, func(path string) bool { return !slices.Contains(full, path) })
	if err != nil || len(missing) == 0 {
		return err
	}
	return t.git.With(missing).Run(ctx, "checkout-index", "--force", "-z", "--stdin")
}

// Discard throws away all work since a commit.
func (t *Tree) Discard(ctx context.Context, since string) error {
	if err := t.git.Run(ctx, "reset", "--quiet", since); err != nil {
		return err
	}
	changed, err := t.Changed(ctx, since)
	if err != nil {
		return err
	}
	return t.Restore(ctx, since, changed)
}
