package codeindex

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// maxWalked bounds the search of a folder that git does not know.
const maxWalked = 200_000

var (
	// ownFolders belong to tools, not to the project.
	ownFolders = []string{".git", ".ralph", ".agent"}
	// installedFolders are left out where there is no git to ask.
	installedFolders = []string{"node_modules", "__pycache__", ".venv", "venv", ".hg", ".svn"}
)

// list returns the files below root that are not ignored, in any order.
func list(ctx context.Context, root string) ([]string, error) {
	// A project may lie in an ignored corner of some other repository.
	if _, err := git.Output(ctx, root, "check-ignore", "--quiet", "."); err != nil {
		if paths, err := (git.Git{Dir: root}).Paths(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard"); err == nil {
			return slices.Compact(paths), nil // A file in conflict is listed for each side.
		}
	}
	return walk(ctx, root)
}

// walk lists a plain folder, level by level, by its .gitignore files.
func walk(ctx context.Context, root string) (paths []string, err error) {
	type folder struct {
		path  string
		rules []rule
	}
	for queue := []folder{{path: "."}}; len(queue) > 0 && len(paths)+len(queue) < maxWalked && ctx.Err() == nil; queue = queue[1:] {
		dir := queue[0]
		entries, err := os.ReadDir(filepath.Join(root, dir.path))
		if err != nil && dir.path == "." {
			return nil, err
		}
		rules := slices.Concat(dir.rules, readRules(root, dir.path))
		for _, entry := range entries {
			switch name := path.Join(dir.path, entry.Name()); {
			case slices.Contains(ownFolders, entry.Name()) || ignored(rules, name, entry.IsDir()):
			case !entry.IsDir():
				paths = append(paths, name)
			case !slices.Contains(installedFolders, entry.Name()):
				queue = append(queue, folder{name, rules})
			}
		}
	}
	return paths, ctx.Err()
}

// rule is a line of a .gitignore.
type rule struct {
	dir, glob            string // The glob applies below dir.
	negated, foldersOnly bool
}

func readRules(root, dir string) (rules []rule) {
	content, _ := readSmall(filepath.Join(root, dir, ".gitignore"))
	for line := range strings.Lines(strings.TrimPrefix(string(content), "\uFEFF")) {
		line = strings.TrimRight(line, " \r\n")
		if line == "" || line[0] == '#' {
			continue
		}
		r := rule{dir: dir + "/"}
		line, r.negated = strings.CutPrefix(line, "!")
		line, r.foldersOnly = strings.CutSuffix(line, "/")
		if !strings.Contains(line, "/") {
			line = "**/" + line
		}
		if strings.HasSuffix(line, "/**") { // To git that is what a folder contains, and not the folder.
			line += "/*"
		}
		r.glob = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(strings.TrimPrefix(line, "/"))
		rules = append(rules, r)
	}
	return rules
}

// ignored gives the word of the last rule that matches.
func ignored(rules []rule, name string, isDir bool) bool {
	for _, r := range slices.Backward(rules) {
		if (isDir || !r.foldersOnly) && doublestar.MatchUnvalidated(r.glob, strings.TrimPrefix(name, r.dir)) {
			return !r.negated
		}
	}
	return false
}
