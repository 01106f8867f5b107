// Package scratch keeps a temporary copy of a project, with the dependencies that
// are installed in the original, whose files can be made those of any git tree.
package scratch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// Copy is a scratch copy. Nothing is made until its first [Copy.Switch].
type Copy struct {
	// Git is at the top of the original, and Prefix is the project's folder within that, or "".
	Git    git.Git
	Prefix string
	// Under is the folder that the copy is made in. The default is the system's for temporary files.
	Under string
	// All has the copy get every file that git ignores. Without it, it gets only dependencies and .env files.
	All bool

	// home holds top, which has the original's name. Both are "" until the copy is made.
	home, top string
	gitDir    string
	// kept are the paths, from the top, that stay when the tree changes.
	kept []string
	// locks holds the package-lock.json of each folder of the original that has been asked for, or nil.
	locks map[string][]byte
}

// Dir returns the project's folder within the copy.
func (c *Copy) Dir() string { return filepath.Join(c.top, c.Prefix) }

// Top returns the top of the copy's work tree.
func (c *Copy) Top() string { return c.top }

// Switch gives the copy the files of a tree, and removes what earlier runs have left. It reports whether it has only just made the copy.
func (c *Copy) Switch(ctx context.Context, tree string) (made bool, err error) {
	made = c.home == ""
	if made {
		if err := c.make(ctx); err != nil {
			return made, fmt.Errorf("make a scratch copy: %w", err)
		}
	}
	clean := []string{"clean", "-ffdxq"}
	for _, file := range c.kept {
		clean = append(clean, "-e", "/"+globSyntax.ReplaceAllString(file, `\$0`))
	}
	if _, err := c.git(ctx, clean...); err != nil {
		return made, err
	}
	if _, err := c.git(ctx, "read-tree", "--reset", "-u", "--no-recurse-submodules", tree); err != nil {
		return made, err
	}
	if made {
		err = c.borrow(ctx)
	}
	return made, errors.Join(err, os.MkdirAll(c.Dir(), 0o700))
}

var globSyntax = regexp.MustCompile(`[*?\[\\ ]`)

// git runs on the copy's files and index, with the original's objects, filters and attributes.
func (c *Copy) git(ctx context.Context, args ...string) (string, error) {
	g := git.Git{Dir: c.top, Env: c.Git.Env, Index: filepath.Join(c.top, ".git", "index")}
	options := []string{"--git-dir=" + c.gitDir, "--work-tree=" + c.top, "-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false"}
	return g.Output(ctx, append(options, args...)...)
}

// make makes an empty repository that can read the original's history, and has copies of its refs, for checks that ask git.
func (c *Copy) make(ctx context.Context) error {
	facts, err := c.Git.Output(ctx, "rev-parse", "--absolute-git-dir", "--path-format=absolute", "--git-path", "objects", "--show-object-format", "HEAD")
	if err != nil {
		return err
	}
	lines := strings.Split(facts, "\n")
	gitDir, objects, format, head := lines[0], lines[1], lines[2], lines[3]
	home, err := os.MkdirTemp(c.Under, "ralph-proof-")
	if err == nil {
		home, err = filepath.EvalSymlinks(home)
	}
	if err != nil {
		return err
	}
	c.home, c.top, c.gitDir = home, filepath.Join(home, filepath.Base(c.Git.Dir)), gitDir
	c.locks = map[string][]byte{}
	if err := (git.Git{Dir: home, Env: c.Git.Env}).Run(ctx, "init", "-q", "--template=", "--object-format="+format, c.top); err != nil {
		return err
	}
	refs, err := c.Git.Output(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/remotes")
	if refs != "" {
		err = errors.Join(err, os.WriteFile(filepath.Join(c.top, ".git", "packed-refs"), []byte(refs+"\n"), 0o600))
	}
	if ends, unread := os.ReadFile(filepath.Join(filepath.Dir(objects), "shallow")); unread == nil {
		err = errors.Join(err, os.WriteFile(filepath.Join(c.top, ".git", "shallow"), ends, 0o600))
	}
	return errors.Join(
		err,
		os.WriteFile(filepath.Join(c.top, ".git", "objects", "info", "alternates"), []byte(objects+"\n"), 0o600),
		os.WriteFile(filepath.Join(c.top, ".git", "HEAD"), []byte(head+"\n"), 0o600),
	)
}

// KeepIgnored has what git ignores in the copy stay there, such as what a setup has installed.
func (c *Copy) KeepIgnored(ctx context.Context) error {
	out, err := c.git(ctx, listIgnored...)
	for _, file := range git.SplitPaths(out) {
		file = strings.TrimSuffix(file, "/")
		if !isCache(file) {
			c.kept = append(c.kept, file)
		}
	}
	return err
}

// Close removes the copy.
func (c *Copy) Close() error {
	if c.home == "" {
		return nil
	}
	if os.RemoveAll(c.home) == nil {
		return nil
	}
	// Some tools, such as Go for its modules, make folders that cannot be written to.
	_ = filepath.WalkDir(c.home, func(file string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(file, 0o700) //nolint:gosec // It is a folder.
		}
		return nil
	})
	return os.RemoveAll(c.home)
}

var listIgnored = []string{"ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"}

// ignored returns the original's ignored files and folders, from its top, but for caches.
func ignored(ctx context.Context, g git.Git) ([]string, error) {
	files, err := g.Paths(ctx, listIgnored...)
	var found []string
	for _, file := range files {
		file = strings.TrimSuffix(file, "/")
		// Git also lists a folder that holds nothing but ignored files, before those.
		if n := len(found); n > 0 && strings.HasPrefix(file, found[n-1]+"/") {
			found = found[:n-1]
		}
		found = append(found, file)
	}
	return slices.DeleteFunc(found, isCache), err
}

// isCache reports whether an ignored path is of no use in another folder, or is the factory's own.
func isCache(file string) bool {
	caches := []string{"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".cache", ".vite", ".DS_Store", ".ralph", ".agent", ".git"}
	return path.Ext(file) == ".pyc" || slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool { return slices.Contains(caches, name) })
}

// LeftOut returns what git ignores in a work tree, from its top, less dependencies and caches: what a fresh checkout would lack.
func LeftOut(ctx context.Context, g git.Git) ([]string, error) {
	files, err := ignored(ctx, g)
	return slices.DeleteFunc(files, func(file string) bool { return kindOf(filepath.Join(g.Dir, file)) != other }), err
}
