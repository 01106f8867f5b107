// Package files reads, searches and changes files for a model, within set
// folders and in bounded memory.
package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Options describe a [Tree].
type Options struct {
	// Dir is where relative paths start.
	Dir string
	// Writable, unless empty, lists the only folders of Dir that may be changed.
	Writable []string
	// Also lists other folders that may be used.
	Also []string
	// Guard, if set, may refuse the reading or writing of an absolute path.
	Guard func(path string, write bool) error
	// MaxChars bounds each answer.
	MaxChars int
}

// Tree is the files that a model may use.
type Tree struct {
	// roots are absolute and free of links. The first is the workspace.
	roots    []string
	writable []string
	guard    func(path string, write bool) error
	maxChars int
}

// New fails unless all the folders but the writable ones exist.
func New(o Options) (*Tree, error) {
	t := &Tree{writable: o.Writable, guard: o.Guard, maxChars: o.MaxChars}
	if t.guard == nil {
		t.guard = func(string, bool) error { return nil }
	}
	for _, dir := range append([]string{o.Dir}, o.Also...) {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("%q is not a folder", dir)
		}
		root, err := filepath.Abs(dir)
		if err == nil {
			root, err = filepath.EvalSymlinks(root)
		}
		if err != nil {
			return nil, err
		}
		t.roots = append(t.roots, root)
	}
	return t, nil
}

// place is a path inside one of the roots.
type place struct{ root, name string }

// locate follows a path's links, and refuses a path that ends up outside the roots.
func (t *Tree) locate(path string) (place, error) {
	resolved, err := t.resolve(path)
	if err != nil {
		return place{}, err
	}
	for _, root := range t.roots {
		if name, ok := within(root, resolved); ok {
			return place{root, name}, t.guard(resolved, false)
		}
	}
	return place{}, fmt.Errorf("%s is outside the workspace", path)
}

// locateWritable is locate for a file that is to be changed.
func (t *Tree) locateWritable(path string) (place, error) {
	p, err := t.locate(path)
	if err == nil {
		err = t.guard(filepath.Join(p.root, p.name), true)
	}
	// Git's files are no part of the work, and a factory keeps its state among them.
	if err == nil && slices.Contains(strings.Split(strings.ToLower(p.name), "/"), ".git") {
		return place{}, fmt.Errorf("%s is git's own; use a git command", path)
	}
	if err != nil || p.root != t.roots[0] || len(t.writable) == 0 {
		return p, err
	}
	contains := func(dir string) bool {
		dir, err := t.resolve(dir)
		_, ok := within(dir, filepath.Join(p.root, p.name))
		return err == nil && ok
	}
	if !slices.ContainsFunc(t.writable, contains) {
		return place{}, fmt.Errorf("%s is outside the folders that you may change: %s", path, text.List(t.writable))
	}
	return p, nil
}

// resolve makes a path absolute and free of links. Its end need not exist.
func (t *Tree) resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.roots[0], path)
	}
	var missing string
	for path = filepath.Clean(path); ; path = filepath.Dir(path) {
		resolved, err := filepath.EvalSymlinks(path)
		if !errors.Is(err, fs.ErrNotExist) {
			return filepath.Join(resolved, missing), err
		}
		if _, err := os.Lstat(path); err == nil {
			return "", fmt.Errorf("%s is a link to nothing", path)
		}
		missing = filepath.Join(filepath.Base(path), missing)
	}
}

func within(dir, path string) (name string, ok bool) {
	name, err := filepath.Rel(dir, path)
	return name, err == nil && filepath.IsLocal(name)
}

// show returns a place's path as the model would write it.
func (t *Tree) show(p place) string {
	if p.root == t.roots[0] {
		return p.name
	}
	return filepath.Join(p.root, p.name)
}

// open opens a regular file. It goes through an [os.Root], so that a link made
// since the path was located cannot lead out, and it does not wait on a pipe.
func (p place) open(flag int) (*os.File, error) {
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return nil, err
	}
	defer root.Close() //nolint:errcheck // A folder has nothing to flush.
	if flag&os.O_CREATE != 0 {
		if err := root.MkdirAll(filepath.Dir(p.name), 0o777); err != nil {
			return nil, err
		}
	}
	file, err := root.OpenFile(p.name, flag|syscall.O_NONBLOCK, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist", p.name)
	} else if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		file.Close()
		return nil, fmt.Errorf("%s is not a regular file", p.name)
	}
	return file, nil
}

// answer collects text up to a number of characters.
type answer struct {
	strings.Builder
	room int
}

// add appends the text if it all fits, and reports whether it did.
func (a *answer) add(s string) bool {
	size := len([]rune(s))
	if size > a.room {
		return false
	}
	a.room -= size
	a.WriteString(s)
	return true
}
