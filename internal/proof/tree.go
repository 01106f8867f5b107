package proof

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// entry is a file of a tree. The zero value is a file that is not there.
type entry struct{ mode, id string }

func (e entry) exists() bool { return e.id != "" }

// tree is a git tree, with paths from the top of the repository. It may be
// large, so one tree is listed, and others are known by how they differ from it.
type tree struct {
	id string
	// rows are what git ls-tree says of the listed tree, which is in the order of their paths.
	rows []string
	// differing holds the entries that are not as in rows.
	differing map[string]entry
}

func pathIn(row string) string { return row[strings.IndexByte(row, '\t')+1:] }

// at returns the entry at a path.
func (t tree) at(file string) entry {
	if e, differs := t.differing[file]; differs {
		return e
	}
	i, found := slices.BinarySearchFunc(t.rows, file, func(row, file string) int { return strings.Compare(pathIn(row), file) })
	if !found {
		return entry{}
	}
	about := strings.Fields(strings.TrimSuffix(t.rows[i], file)) // A mode, a type and an id.
	return entry{about[0], about[2]}
}

// matching returns the paths of the tree's files that pass a test, in order. Of the listed tree it tries only some rows.
func (t tree) matching(rows []string, test func(file string) bool) (files []string) {
	for _, row := range rows {
		if _, differs := t.differing[pathIn(row)]; !differs && test(pathIn(row)) {
			files = append(files, pathIn(row))
		}
	}
	for file, e := range t.differing {
		if e.exists() && test(file) {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}

// Listing is the tree that a change begins at.
type Listing struct {
	tree tree
	// likely are those of its rows that the conventions may take for tests.
	likely []string
	err    error
}

// List reads the tree that a name stands for. Any error is reported by [Judge].
func List(ctx context.Context, g git.Git, name string) *Listing {
	l, o := &Listing{}, newObjects(g)
	if l.tree.id, l.err = o.treeID(ctx, name); l.err != nil {
		return l
	}
	l.tree.rows, l.err = o.git.Paths(ctx, "ls-tree", "-r", "-z", "--full-tree", l.tree.id)
	l.likely = slices.DeleteFunc(slices.Clone(l.tree.rows), func(row string) bool { return !mayBeTest(pathIn(row)) })
	return l
}

func (o objects) treeID(ctx context.Context, name string) (string, error) {
	return o.git.Output(ctx, "rev-parse", "--verify", "--end-of-options", name+"^{tree}")
}

// derive returns the tree that a name stands for, and the paths at which it differs from a known one, in order.
func (o objects) derive(ctx context.Context, known tree, name string) (t tree, changed []string, err error) {
	t = tree{rows: known.rows, differing: map[string]entry{}}
	if t.id, err = o.treeID(ctx, name); err != nil {
		return t, nil, err
	}
	maps.Copy(t.differing, known.differing)
	rows, err := o.git.Paths(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", known.id, t.id)
	for row := range slices.Chunk(rows, 2) {
		about, file := strings.Fields(row[0]), row[1] // Both modes, both ids, and a letter.
		t.differing[file], changed = entry{about[1], about[3]}, append(changed, file)
		if about[4] == "D" {
			t.differing[file] = entry{}
		}
	}
	slices.Sort(changed)
	return t, changed, err
}
