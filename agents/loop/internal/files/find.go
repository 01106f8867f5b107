package files

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	// maxSearchedBytes is how much of a line is searched, and maxShownBytes how much is shown.
	maxSearchedBytes = 1 << 20
	maxShownBytes    = 300

	more = "[there is more; narrow it down]"
)

// skipped are the folders that a walk enters only if it starts in them.
var skipped = []string{".git", ".ralph", "node_modules"}

// List returns a folder's entries or, given a glob, the files below it that match.
func (t *Tree) List(ctx context.Context, dir, glob string) (string, error) {
	out := answer{room: t.maxChars}
	err := t.walk(ctx, dir, glob, func(p place, entry fs.DirEntry) error {
		name, next := t.show(p), error(nil)
		if entry.IsDir() {
			if glob != "" {
				return nil
			}
			name, next = name+"/", fs.SkipDir
		}
		if !out.add(name + "\n") {
			out.WriteString(more)
			return fs.SkipAll
		}
		return next
	})
	if err != nil {
		return "", err
	}
	return cmp.Or(out.String(), "no files"), nil
}

// Search returns the lines that match, as "path:line:text".
func (t *Tree) Search(ctx context.Context, pattern, start, glob string) (string, error) {
	matcher, err := regexp.Compile(pattern)
	if err != nil {
		return "", err
	}
	out, fits := answer{room: t.maxChars}, true
	err = t.walk(ctx, start, glob, func(p place, entry fs.DirEntry) error {
		if !entry.Type().IsRegular() {
			return nil
		}
		// What cannot be read as text contains no match.
		_ = p.lines(ctx, maxSearchedBytes, func(n int, line []byte) bool {
			line = bytes.TrimRight(line, "\r\n")
			if matcher.Match(line) {
				fits = out.add(fmt.Sprintf("%s:%d:%s\n", t.show(p), n, text.Head(string(line), maxShownBytes)))
			}
			return fits
		})
		if !fits {
			out.WriteString(more)
			return fs.SkipAll
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return cmp.Or(out.String(), "no matches"), nil
}

// walk visits the folders below start, and the files that match the glob, in
// order. It follows no link. A glob without a slash matches a name at any depth.
func (t *Tree) walk(ctx context.Context, start, glob string, visit func(place, fs.DirEntry) error) error {
	if !doublestar.ValidatePattern(glob) {
		return fmt.Errorf("%q is not a valid glob", glob)
	}
	if !strings.Contains(glob, "/") {
		glob = "**/" + cmp.Or(glob, "*")
	}
	top, err := t.locate(start)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(top.root)
	if err != nil {
		return err
	}
	defer root.Close() //nolint:errcheck // A folder has nothing to flush.

	return fs.WalkDir(root.FS(), top.name, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case name == top.name && (err != nil || entry.IsDir()):
			return err
		case err != nil:
			return fs.SkipDir // One unreadable folder does not hide the others.
		case t.guard(path.Join(top.root, name), false) != nil:
			return skip(entry)
		case !entry.IsDir() && !doublestar.MatchUnvalidated(path.Clean(glob), strings.TrimPrefix(name, top.name+"/")):
			return nil
		}
		err = visit(place{top.root, name}, entry)
		if err == nil && entry.IsDir() && slices.Contains(skipped, entry.Name()) {
			return fs.SkipDir
		}
		return err
	})
}

// skip returns what has a walk pass over an entry.
func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}
