package workspace

import (
	"context"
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
	// staged is the scan whose work was last staged.
	staged *scan
	// handed is what the job has taken over, and becomes known while it may stand in for a look at the files.
	handed, known *handover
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
		f.last, err = scanFiles(ctx, f.tree, f.known)
	}
	return f.last, err
}

// forget is called when the factory itself has changed the files or HEAD.
func (f *Files) forget() { f.last, f.handed, f.known = nil, nil, nil }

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

// Shortened returns the paths, from the project's root, of the files that have lost or changed a line since a commit.
func (f *Files) Shortened(ctx context.Context, since string) (paths []string, _ error) {
	counts, err := f.Diff(ctx, "diff", "--numstat", "-z", "--no-renames", "--no-relative", since)
	for _, entry := range git.SplitPaths(counts) {
		if fields := strings.SplitN(entry, "\t", 3); len(fields) == 3 && fields[1] != "0" {
			paths = append(paths, f.tree.repo.inProject(fields[2]))
		}
	}
	return paths, err
}

// List returns the paths, from the project's root, of the project's files that git does not ignore. Some may have been deleted.
func (f *Files) List(ctx context.Context) ([]string, error) {
	s, err := f.scan(ctx)
	if err != nil {
		return nil, err
	}
	paths, err := s.git.Paths(ctx, "ls-files", "-z")
	for _, c := range slices.Concat(s.work, s.rest) {
		if c.kind == added {
			paths = append(paths, c.path)
		}
	}
	if prefix := f.tree.repo.Prefix; prefix != "" {
		paths = slices.DeleteFunc(paths, func(path string) bool { return !strings.HasPrefix(path, prefix+"/") })
		for i, path := range paths {
			paths[i] = path[len(prefix+"/"):]
		}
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
		// A link would show the operator some other file, and a later copy would be written through it.
		if f.tree.confined() && (f.isBeyond(nil, f.tree.repo.inRepository(ReportsFolder+"/"+path)) || isLink(filepath.Join(from, path))) {
			return nil
		}
		if stateOf(filepath.Join(from, path)) == stateOf(filepath.Join(to, path)) {
			return nil
		}
		return CopyFile(filepath.Join(from, path), filepath.Join(to, path))
	})
}
