package codeindex

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// tier orders files by their claim to a place in a full index.
type tier int

const (
	tierTask      tier = iota
	tierManifest       // A manifest in the root.
	tierNeighbour      // Code beside one of the task's files.
	tierCode
	tierOther // Tests, documents, data.
	tierForeign
)

var (
	// foreignFolders contain what the project's authors did not write, or not as its code.
	foreignFolders = []string{"vendor", "node_modules", "third_party", "dist", "testdata", "fixtures"}
	testName       = regexp.MustCompile(`^test_.*\.py$|(?:[._](?:test|spec)|Tests?)\.\w+$`)
)

type file struct {
	path  string // From the root, with slashes.
	tier  tier
	depth int
}

// patterns makes what a task names relative to the root.
func patterns(root string, named []string) (clean []string) {
	root, _ = filepath.Abs(root) // If that fails, no absolute path matches.
	for _, p := range named {
		p = strings.TrimSpace(p)
		if p != "" {
			clean = append(clean, strings.TrimPrefix(strings.TrimPrefix(path.Clean(p), root+"/"), "/"))
		}
	}
	return clean
}

// matches reports whether a pattern names the file or a folder above it. A
// name such as app/[id].tsx is tried as it stands, too.
func matches(pattern, name string) bool {
	if rest, ok := strings.CutPrefix(name, pattern); ok && (rest == "" || rest[0] == '/') {
		return true
	}
	return strings.ContainsAny(pattern, "*?[{") &&
		(doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/*/**", name))
}

// rank orders paths by tier, and then from the top of the tree down.
func rank(paths, first []string) []file {
	near := map[string]bool{}
	for _, pattern := range first { // A file that is yet to be written has neighbours too.
		near[path.Dir(pattern)] = true
	}
	files := make([]file, len(paths))
	for i, name := range paths {
		f := file{path: name, depth: strings.Count(name, "/")}
		switch {
		case slices.ContainsFunc(first, func(pattern string) bool { return matches(pattern, name) }):
			f.tier = tierTask
		case inFolder(name, foreignFolders):
			f.tier = tierForeign
		case isManifest(name):
			f.tier = tierManifest
		case languageOf(name) == nil || isTest(name):
			f.tier = tierOther
		case near[path.Dir(name)]:
			f.tier = tierNeighbour
		default:
			f.tier = tierCode
		}
		files[i] = f
	}
	slices.SortFunc(files, func(a, b file) int {
		return cmp.Or(cmp.Compare(a.tier, b.tier), a.depth-b.depth, strings.Compare(a.path, b.path))
	})
	return files
}

func isManifest(name string) bool {
	return slices.Contains([]string{"README.md", "Makefile", "Gemfile", "go.mod", "package.json", "pyproject.toml", "Cargo.toml", "pom.xml"}, name)
}

func isTest(name string) bool {
	base := path.Base(name)
	return (strings.Contains(base, "est") || strings.Contains(base, "spec")) && testName.MatchString(base) // The first test is much quicker.
}

// inFolder reports whether any folder on the way to name is one of folders.
func inFolder(name string, folders []string) bool {
	dir, _ := path.Split(name)
	for part := range strings.SplitSeq(dir, "/") {
		if slices.Contains(folders, part) {
			return true
		}
	}
	return false
}
