package workspace

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
)

// hiddenFile is in git's folder for a tree, and stands in for the user's own list of files to ignore.
const hiddenFile = "ralph-hidden"

// HideRest returns options with which git, and the hooks that it runs, ignore the new files that [Files.Stage]
// has left out. Otherwise a hook that stages everything would commit what was only copied in, such as keys.
func (f *Files) HideRest(ctx context.Context) (options []string, _ error) {
	var patterns []string
	for _, c := range f.staged.rest {
		if c.kind == added || c.kind == nested {
			patterns = append(patterns, "/"+strings.ReplaceAll(patternSigns.ReplaceAllString(c.path, `\$0`), "\n", "?"))
		}
	}
	if len(patterns) == 0 {
		return nil, nil
	}
	t := f.tree
	users, err := t.git.Lookup(ctx, "config", "--type=path", "core.excludesFile")
	if err != nil {
		return nil, err
	}
	users = cmp.Or(users, usersGitFile(t.git.Getenv, "ignore"))
	if !filepath.IsAbs(users) {
		users = t.path(users)
	}
	own, _ := os.ReadFile(users) // Git, too, goes without one that it cannot read.
	return []string{"-c", "core.excludesFile=" + t.admin(hiddenFile)}, t.SetNote(hiddenFile, string(own)+"\n"+strings.Join(patterns, "\n")+"\n")
}
