package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// Files is what a worktree holds. It is read from the disk with the factory's own index,
// so no flag, link or index of a step's changes what is seen.
type Files struct {
	tree *Tree
	// last is the latest scan. It is used again while frozen is set.
	last   *scan
	frozen bool
}

func (f *Files) index() ownIndex { return ownIndex{f.tree} }

// Freeze has all questions share one look at the files until thaw is called. Nothing else may change the files meanwhile.
func (f *Files) Freeze() (thaw func()) {
	if f.frozen {
		return func() {}
	}
	f.last, f.frozen = nil, true
	return func() { f.frozen = false }
}

func (f *Files) scan(ctx context.Context) (_ *scan, err error) {
	if !f.frozen || f.last == nil {
		f.last, err = scanFiles(ctx, f.tree)
	}
	return f.last, err
}

// forget is called when the factory itself has changed the files or HEAD.
func (f *Files) forget() { f.last = nil }

// Dirty reports whether the tree holds uncommitted work, or may.
func (f *Files) Dirty(ctx context.Context) bool {
	s, err := f.scan(ctx)
	return err != nil || len(s.work) > 0
}

// SeenDirty reports whether the latest look at the files found uncommitted work.
func (f *Files) SeenDirty() bool { return f.last != nil && len(f.last.work) > 0 }

// Changed returns the paths, from the project's root, of the work done since a commit.
func (f *Files) Changed(ctx context.Context, since string) ([]string, error) {
	changes, err := f.since(ctx, since)
	paths := pathsOf(changes)
	for i, path := range paths {
		paths[i] = f.tree.repo.inProject(path)
	}
	return paths, err
}

// since returns the work done since a commit, in order.
func (f *Files) since(ctx context.Context, commit string) ([]change, error) {
	s, err := f.scan(ctx)
	if err != nil {
		return nil, err
	}
	if commit == s.head || commit == "HEAD" {
		return s.work, nil
	}
	repositories := slices.DeleteFunc(slices.Clone(s.work), func(c change) bool { return c.kind != nested && c.kind != submodule })
	content, err := f.write(ctx, s, slices.DeleteFunc(slices.Clone(s.work), func(c change) bool { return slices.Contains(repositories, c) }), nil)
	if err != nil {
		return nil, err
	}
	fields, err := s.git.Paths(ctx, "diff-tree", "-r", "--name-status", "-z", "--no-renames", "--ignore-submodules=none", commit, content)
	changes := slices.Clone(repositories)
	for entry := range slices.Chunk(fields, 2) {
		c := change{map[string]kind{"A": added, "M": edited, "T": edited, "D": removed}[entry[0]], entry[1]}
		if !slices.Contains(pathsOf(repositories), c.path) {
			changes = append(changes, c)
		}
	}
	return changes, err
}

// Snapshot returns git's id for the tree's content, work included, and any ignored files that
// are named from the project's root. A nested repository counts as its files. It changes nothing.
func (f *Files) Snapshot(ctx context.Context, ignored ...string) (string, error) {
	s, err := f.scan(ctx)
	if err != nil {
		return "", err
	}
	work, err := f.opened(ctx, s.work)
	if err != nil {
		return "", err
	}
	for _, path := range ignored {
		work = append(work, change{added, f.tree.repo.inRepository(path)})
	}
	return f.write(ctx, s, work, nil)
}

// write returns the id of HEAD's tree with some changes. Then, if set, is given that id and an index of it.
func (f *Files) write(ctx context.Context, s *scan, changes []change, then func(content, index string) error) (content string, err error) {
	if len(changes) == 0 && then == nil {
		return s.content, nil
	}
	var gone, there, pins []string
	for _, c := range changes {
		switch {
		case c.kind == removed:
			gone = append(gone, c.path)
		case c.kind == pinned:
			pins = append(pins, gitlinkMode+" "+s.pins[c.path]+"\t"+c.path)
		case c.kind != submodule || exists(f.tree.path(c.path+"/.git")):
			there = append(there, c.path)
		}
	}
	err = f.index().draft(s.git.Index, func(g git.Git) error {
		for _, update := range []struct{ entries, options []string }{
			{gone, []string{"--force-remove", "--stdin"}},
			{there, []string{"--add", "--remove", "--replace", "--stdin"}},
			{pins, []string{"--index-info"}},
		} {
			if len(update.entries) == 0 {
				continue
			}
			if err := g.With(update.entries).Run(ctx, append(exactly("update-index", "-z"), update.options...)...); err != nil {
				return err
			}
		}
		content, err = g.Output(ctx, exactly("write-tree")...)
		if err != nil || then == nil {
			return err
		}
		return then(content, g.Index)
	})
	return content, err
}

// opened puts the files of each nested repository in its place, since git would leave them out.
func (f *Files) opened(ctx context.Context, changes []change) (all []change, _ error) {
	for _, c := range changes {
		if c.kind != nested {
			all = append(all, c)
			continue
		}
		g := f.tree.git
		g.Dir, g.Index = f.tree.path(c.path), f.tree.admin("ralph-no-index")
		files, err := g.Paths(ctx, "ls-files", "-z", "--others", "--exclude-standard")
		if err != nil {
			return nil, err
		}
		inner := make([]change, len(files))
		for i, file := range files {
			inner[i] = change{added, filepath.Join(c.path, file)}
			if file[len(file)-1] == '/' {
				inner[i].kind = nested
			}
		}
		inner, err = f.opened(ctx, inner)
		if err != nil {
			return nil, err
		}
		all = append(all, inner...)
	}
	return all, nil
}

// Stage makes git's index hold exactly HEAD and the work, and returns the id of that content and whether there
// is anything to commit. It refuses work that a commit would not hold. The caller holds the tree's lock.
func (f *Files) Stage(ctx context.Context) (content string, staged bool, err error) {
	s, err := f.scan(ctx)
	if err != nil {
		return "", false, err
	}
	for _, c := range s.work {
		switch c.kind {
		case submodule:
			err = errors.Join(err, f.tree.Submodules.check(ctx, c.path))
		case pinned:
			err = errors.Join(err, f.tree.Submodules.checkPushed(ctx, c.path, s.pins[c.path]))
		case nested:
			err = errors.Join(err, fmt.Errorf("%s/ is a git repository of its own, so its files cannot be committed; remove its .git, or have git ignore it", c.path))
		}
	}
	if err := errors.Join(err, f.tree.Merges.checkUnmarked(ctx)); err != nil {
		return "", false, err
	}
	defer f.forget()
	content, err = f.write(ctx, s, s.work, func(content, index string) error {
		if err := copyIndex(index, f.tree.indexFile()); err != nil {
			return err
		}
		f.index().keepOnly(s.content)
		return os.Rename(index, f.index().file(content))
	})
	if err == nil && len(s.pins) > 0 {
		err = f.tree.Submodules.follow(ctx, slices.Collect(maps.Keys(s.pins)))
	}
	return content, content != s.content || f.tree.Merges.UnderWay(), err
}

// Save returns an unsigned commit of the tree as it is, which is HEAD if nothing has changed. No ref is moved.
func (f *Files) Save(ctx context.Context, message string, ignored ...string) (string, error) {
	content, err := f.Snapshot(ctx, ignored...)
	if err != nil {
		return "", err
	}
	if content == f.last.content {
		return f.last.head, nil
	}
	return f.tree.repo.commitTree(ctx, content, message, "-p", f.last.head)
}

// Restore puts paths, from the project's root, back as they were in a commit. A folder with a
// repository's files in it is moved aside, since no commit of the tree has all that it holds.
func (f *Files) Restore(ctx context.Context, commit string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	t := f.tree
	defer f.forget()
	full := make([]string, len(paths))
	for i, path := range paths {
		full[i] = t.repo.inRepository(path)
	}
	for _, path := range slices.Backward(slices.Sorted(slices.Values(full))) {
		if err := f.clear(path); err != nil {
			return err
		}
	}
	reset := exactly("--literal-pathspecs", "reset", "--quiet", commit, "--pathspec-from-file=-", "--pathspec-file-nul")
	if agents := t.AgentGit.path("index"); exists(agents) {
		g := t.git
		g.Index = agents
		_ = g.With(full).Run(ctx, reset...) // An index that cannot be written holds no wish either.
	}
	if err := t.git.With(full).Run(ctx, reset...); err != nil {
		return err
	}
	err := f.index().draft("", func(g git.Git) error {
		if err := g.With(full).Run(ctx, reset...); err != nil {
			return err
		}
		return g.Run(ctx, "checkout-index", "--force", "--all")
	})
	if err != nil {
		return err
	}
	return t.Submodules.follow(ctx, full)
}

// Rescue moves aside the nested repositories and changed submodules, of which no commit of the tree has all. It comes before [Tree.Remove].
func (f *Files) Rescue(ctx context.Context) error {
	s, err := f.scan(ctx)
	if err != nil {
		return err
	}
	defer f.forget()
	for _, c := range s.work {
		if c.kind == nested || c.kind == submodule {
			err = errors.Join(err, f.clear(c.path))
		}
	}
	return err
}

// clear takes a path out of the tree.
func (f *Files) clear(path string) error {
	if f.isBeyond(nil, path) {
		return nil // It is some other folder's file.
	}
	if holdsFiles(f.tree.path(path)) {
		return f.tree.moveAside(path)
	}
	if err := os.RemoveAll(f.tree.path(path)); err != nil && exists(f.tree.path(path)) {
		return err
	}
	return nil
}

// Ignored returns, in order, those of some paths from the project's root that exist and that git ignores.
func (f *Files) Ignored(ctx context.Context, paths []string) ([]string, error) {
	t := f.tree
	paths = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(paths))), func(path string) bool {
		return !filepath.IsLocal(path) || !exists(filepath.Join(t.Root(), path))
	})
	if len(paths) == 0 {
		return nil, nil
	}
	if f.last == nil { // Otherwise that look is recent enough, since it only says what is tracked.
		if _, err := f.scan(ctx); err != nil {
			return nil, err
		}
	}
	s := f.last
	// Git refuses the whole question for one path that lies in a submodule or behind a link.
	submodules, err := t.Submodules.declared(ctx)
	var asked []string
	for _, path := range paths {
		if full := t.repo.inRepository(path); !f.isBeyond(submodules, full) && !slices.Contains(s.work, change{added, full}) {
			asked = append(asked, "./"+full)
		}
	}
	if err != nil || len(asked) == 0 {
		return nil, err
	}
	listed, err := s.git.With(asked).Lookup(ctx, "check-ignore", "-z", "--stdin")
	ignored := git.SplitPaths(listed)
	for i, path := range ignored {
		ignored[i] = t.repo.inProject(path)
	}
	return ignored, err
}

// isBeyond reports whether a path, from the tree's top, leads through one of the submodules or through a link.
func (f *Files) isBeyond(submodules []module, path string) bool {
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if _, err := os.Readlink(f.tree.path(dir)); err == nil || slices.ContainsFunc(submodules, func(m module) bool { return m.path == dir }) {
			return true
		}
	}
	return false
}

// CopyReports copies what [ReportsFolder] holds to another folder.
func (f *Files) CopyReports(to string) error {
	from := filepath.Join(f.tree.Root(), ReportsFolder)
	return Walk(from, []string{"**"}, func(path string) error {
		if stateOf(filepath.Join(from, path)) == stateOf(filepath.Join(to, path)) {
			return nil
		}
		return CopyFile(filepath.Join(from, path), filepath.Join(to, path))
	})
}

// Diff runs a git diff, whose arguments end with a commit, against the tree's content. Where
// that content cannot be stored, as on a full disk, the new files are only named.
func (f *Files) Diff(ctx context.Context, args ...string) (string, error) {
	content, err := f.Snapshot(ctx)
	if err == nil {
		return f.tree.git.Output(ctx, append(args, content, "--")...)
	}
	if f.last == nil {
		return "", err
	}
	diff, err := f.last.git.Output(ctx, append(args, "--")...)
	for _, c := range f.last.work {
		if c.kind == added || c.kind == nested {
			diff += "\nnew: " + c.path
		}
	}
	return strings.TrimPrefix(diff, "\n"), err
}
