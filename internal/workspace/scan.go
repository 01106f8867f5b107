package workspace

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// kind is how a path differs from a tree's HEAD.
type kind int

const (
	// added and edited are files or links.
	added kind = iota
	edited
	// removed is a path that is gone, or that git has been told to forget.
	removed
	// nested is a repository within the tree that is no submodule.
	nested
	// submodule is one whose clone has changed, and pinned is one that only a step's index has moved, as a merge does.
	submodule
	pinned
)

// change is a path, from the tree's top, that differs from HEAD.
type change struct {
	kind kind
	path string
}

// scan is one look at a worktree's files.
type scan struct {
	// head is the commit that they were compared with, and content is its tree.
	head, content string
	// git has the factory's index of that tree.
	git git.Git
	// work is what steps have done, and rest is what preparing the tree has left.
	work, rest []change
	// pins holds the commit of each pinned submodule.
	pins map[string]string
	// took is how long git looked at the files.
	took time.Duration
}

// scanFiles compares the files with the tree's HEAD. What a step has done to its own index can add to the changes, and hide none.
func scanFiles(ctx context.Context, t *Tree, known *handover) (*scan, error) {
	ids, err := t.git.Output(ctx, "rev-parse", "HEAD", "HEAD^{tree}")
	if err != nil {
		return nil, err
	}
	s := &scan{pins: map[string]string{}}
	s.head, s.content, _ = strings.Cut(ids, "\n")
	s.git, err = t.Files.index().of(ctx, s.content)
	if err != nil {
		return nil, err
	}
	indexes := []string{t.AgentGit.indexAt(s.head), t.indexFile()}
	indexes = slices.DeleteFunc(indexes, func(index string) bool { return !exists(index) || isCopy(index, s.git.Index) })
	found, err := s.differences(ctx, t, known)
	if err != nil {
		return nil, err
	}
	declared, err := t.Submodules.declared(ctx)
	if err == nil {
		err = s.markRepositories(ctx, t, declared, found)
	}
	for _, index := range indexes {
		if err == nil {
			err = s.addWishes(ctx, t, index, declared, found)
		}
	}
	if err != nil {
		return nil, err
	}
	left := t.Setup.left()
	for path, how := range found {
		if left(path) || Matches([]string{InsideFolder, UnitsFolder}, t.repo.inProject(path)) {
			s.rest = append(s.rest, change{how, path})
		} else {
			s.work = append(s.work, change{how, path})
		}
	}
	slices.SortFunc(s.work, func(a, b change) int { return strings.Compare(a.path, b.path) })
	return s, nil
}

// differences returns the paths whose files differ from the factory's index.
func (s *scan) differences(ctx context.Context, t *Tree, known *handover) (map[string]kind, error) {
	found := map[string]kind{}
	if known != nil && known.Content == s.content {
		maps.Copy(found, known.Rest)
		return found, nil
	}
	began := time.Now()
	entries, err := s.git.Paths(ctx, exactly("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")...)
	s.took = time.Since(began)
	for _, entry := range entries {
		switch path := strings.TrimSuffix(entry[len("XY "):], "/"); entry[1] {
		case ' ':
		case '?':
			found[path] = added
		case 'D':
			found[path] = removed
		default:
			found[path] = edited
		}
	}
	if err != nil || !t.sparse() {
		return found, err
	}
	// A file that a sparse checkout leaves out has not been deleted.
	entries, err = t.git.Paths(ctx, "ls-files", "-z", "-t")
	for _, entry := range entries {
		if path, skipped := strings.CutPrefix(entry, "S "); skipped && found[path] == removed {
			delete(found, path)
		}
	}
	return found, err
}

// gitlinkMode is the mode of a submodule in an index or a tree.
const gitlinkMode = "160000"

// addWishes adds what only a step's index can say: that an ignored file is to be committed (git add
// --force) or, unchanged, to be forgotten (git rm --cached), and that a merge has moved or removed a submodule.
func (s *scan) addWishes(ctx context.Context, t *Tree, index string, declared []module, found map[string]kind) error {
	g := t.git
	g.Index = index
	fields, err := g.Paths(ctx, "diff-index", "--cached", "--raw", "-z", "--no-renames", "--ignore-submodules=none", "--diff-filter=ADM", s.head)
	if err != nil {
		return ctx.Err() // An index that cannot be read holds no wish.
	}
	var forgotten []string
	for entry := range slices.Chunk(fields, 2) {
		var oldMode, mode, oldID, id, status string
		_, _ = fmt.Sscan(strings.TrimPrefix(entry[0], ":"), &oldMode, &mode, &oldID, &id, &status) // Git's raw format is fixed.
		path := entry[1]
		isDeclared := slices.ContainsFunc(declared, func(m module) bool { return m.path == path })
		switch _, known := found[path]; {
		case known:
		case mode == gitlinkMode && isDeclared:
			found[path], s.pins[path] = pinned, id
		case oldMode == gitlinkMode && status == "D" && !isDeclared:
			found[path] = removed
		case !isFile(t.path(path)) || t.Files.isBeyond(declared, path):
		case status == "A":
			found[path] = added
		case status == "D":
			forgotten = append(forgotten, path)
		}
	}
	if len(forgotten) == 0 {
		return nil
	}
	ignored, err := s.git.With(forgotten).Lookup(ctx, "check-ignore", "--no-index", "-z", "--stdin")
	for _, path := range git.SplitPaths(ignored) {
		found[path] = removed
	}
	return err
}

// markRepositories tells submodules and nested repositories from files.
func (s *scan) markRepositories(ctx context.Context, t *Tree, declared []module, found map[string]kind) error {
	for path := range found {
		if info, err := os.Lstat(t.path(path)); err == nil && info.IsDir() && exists(t.path(path+"/.git")) {
			found[path] = nested
		}
	}
	if len(declared) == 0 {
		return nil
	}
	linked, err := gitlinks(ctx, s.git, declared)
	for _, m := range declared {
		how, changed := found[m.path]
		if changed && how == nested || slices.Contains(linked, m.path) && t.Submodules.hides(ctx, m.path) {
			found[m.path] = submodule
		}
	}
	return err
}

func pathsOf(changes []change) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.path)
	}
	return paths
}
