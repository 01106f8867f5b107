package workspace

import (
	"bufio"
	"context"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

var marker = regexp.MustCompile(`^(?:[<>|]{7}(?: |$)|={7}$)`)

// The first characters of the markers to look for. A line of = or | alone may be part of a heading
// or a table, so it counts only in a file that is known to have been in conflict.
const (
	allMarkers   = "<>|="
	outerMarkers = "<>"
)

// hasMarkers reports whether a file at g's top has more lines that look like conflict
// markers of some kinds than its versions in the commits have together.
func hasMarkers(ctx context.Context, g git.Git, path, kinds string, commits ...string) (bool, error) {
	f, err := os.Open(g.Dir + "/" + path)
	if err != nil {
		return false, nil //nolint:nilerr // A file that was deleted has no markers.
	}
	defer f.Close()
	found := countMarkers(f)
	surplus := func() bool { return strings.ContainsFunc(kinds, func(kind rune) bool { return found[kind] > 0 }) }
	for _, commit := range commits {
		if !surplus() {
			break
		}
		version, err := fileAt(ctx, g, commit, path)
		if err != nil {
			return false, err
		}
		for kind, n := range countMarkers(strings.NewReader(version)) {
			found[kind] -= n
		}
	}
	return surplus(), nil
}

// fileAt returns a file's content as a commit would have it checked out, or "" if the commit has no file at that path.
func fileAt(ctx context.Context, g git.Git, commit, path string) (string, error) {
	entry, err := g.Output(ctx, "--literal-pathspecs", "ls-tree", commit, "--", path)
	if fields := strings.Fields(entry); len(fields) > 2 && fields[1] == "blob" {
		return g.Output(ctx, "cat-file", "--filters", "--path="+path, fields[2])
	}
	return "", err
}

func countMarkers(r io.Reader) map[rune]int {
	counts := map[rune]int{}
	for lines, starts := bufio.NewReader(r), true; ; {
		line, more, err := lines.ReadLine()
		if err != nil {
			return counts
		}
		if starts && marker.Match(line) {
			counts[rune(line[0])]++
		}
		starts = !more
	}
}
