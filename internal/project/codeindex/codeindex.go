// Package codeindex lists a project's files and their exported names, for prompts.
package codeindex

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// DefaultBudget is about 6,000 tokens.
const DefaultBudget = 24 << 10

const (
	minBudget = 512
	// noteRoom is kept for the line that says what was left out.
	noteRoom = 256
	// How many names a line gives, for one of the task's files and for any other.
	namesFirst, namesOther = 120, 30
)

// Options shape an index. The zero value is usable.
type Options struct {
	// First are the task's files: paths, folders or globs, from the root.
	First []string
	// Budget is the most bytes that the index takes; at least 512.
	// Zero means DefaultBudget.
	Budget int
	// Cache is a file that remembers names by file content, so that all the
	// checkouts of a project can share it, at the same time too. It is made if
	// need be, and trouble with it only costs time. Empty means no cache.
	Cache string
	// Files, if set, lists the files that are not ignored, for a caller that has looked at them already.
	Files func(context.Context) ([]string, error)
}

// Build returns the index of the folder root: a line "path: Name, Name" for each
// file that git would not ignore. The task's files come first, then a blank
// line and the others, each part sorted. If they do not all fit, the most useful
// are kept, and a last line counts the rest. The same files give the same text.
func Build(ctx context.Context, root string, opts Options) (string, error) {
	if opts.Files == nil {
		opts.Files = func(ctx context.Context) ([]string, error) { return list(ctx, root) }
	}
	paths, err := opts.Files(ctx)
	if err != nil {
		return "", fmt.Errorf("indexing %s: %w", root, err)
	}
	paths = slices.DeleteFunc(paths, func(name string) bool { return inFolder(name, ownFolders) })
	files := rank(paths, patterns(root, opts.First))
	room := max(cmp.Or(opts.Budget, DefaultBudget), minBudget) - noteRoom
	cache := openCache(opts.Cache)

	var first, others []string
	for ; len(files) > 0; files = files[1:] { // Only the files that are shown are read.
		if err := ctx.Err(); err != nil {
			return "", err
		}
		f := files[0]
		names, exists := namesIn(root, f, cache)
		if !exists {
			continue
		}
		part, most := &others, namesOther
		if f.tier == tierTask {
			part, most = &first, namesFirst
		}
		line := describe(f.path, names, most)
		if len(line) > room {
			line = describe(f.path, names, 0)
		}
		room -= len(line)
		if room < 0 {
			break
		}
		*part = append(*part, line)
	}
	cache.save()

	slices.Sort(first)
	slices.Sort(others)
	parts := slices.DeleteFunc([]string{strings.Join(first, ""), strings.Join(others, ""), leftOut(files)},
		func(s string) bool { return s == "" })
	return strings.TrimSuffix(strings.Join(parts, "\n"), "\n"), nil
}

// describe returns a file's line, with at most that many of its names.
func describe(path string, names []string, most int) string {
	switch line := shown(path); {
	case len(names) == 0:
		return line + "\n"
	case most == 0:
		return fmt.Sprintf("%s: (%s)\n", line, text.Count(len(names), "name"))
	case len(names) > most:
		return fmt.Sprintf("%s: %s (and %d more)\n", line, text.List(names[:most]), len(names)-most)
	default:
		return line + ": " + text.List(names) + "\n"
	}
}

// shown quotes a path that is not one plain line.
func shown(path string) string {
	if quoted := strconv.Quote(path); len(quoted) != len(path)+2 {
		return quoted
	}
	return path
}

// leftOut counts files by top folder, the fullest first, in less than noteRoom.
func leftOut(files []file) string {
	if len(files) == 0 {
		return ""
	}
	counts := map[string]int{}
	for _, f := range files {
		if top, _, nested := strings.Cut(f.path, "/"); nested {
			counts[top+"/"]++
		} else {
			counts["./"]++
		}
	}
	note, separator := text.Count(len(files), "more file")+" left out for space", ": "
	for _, top := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		part := fmt.Sprintf("%s%d in %s", separator, counts[top], shown(top))
		if len(note)+len(part) > noteRoom-len("\n\n(, …)") {
			note += ", …"
			break
		}
		note, separator = note+part, ", "
	}
	return "(" + note + ")"
}
