package workspace

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// PipelineTrailer is in the message of every commit that the factory makes.
const PipelineTrailer = "Ralph-Pipeline"

// Stage puts all of the work in the index, and reports whether there is anything to commit.
func (t *Tree) Stage(ctx context.Context) (bool, error) {
	work, rest, err := t.work(ctx)
	if err != nil {
		return false, err
	}
	submodules, err := t.submodules(ctx)
	if err != nil {
		return false, err
	}
	for _, c := range work {
		switch {
		case slices.Contains(submodules, c.path):
			if err := t.checkSubmodule(ctx, c.path); err != nil {
				return false, err
			}
		case strings.HasSuffix(c.path, "/"):
			return false, fmt.Errorf("%s is a git repository of its own, so its files cannot be committed; remove its .git, or have git ignore it", c.path)
		case strings.Contains(c.status, "U") || c.status == "AA":
			if marked, err := t.hasMarkers(ctx, c.path); err != nil || marked {
				return false, cmp.Or(err, fmt.Errorf("%s has conflict markers", c.path))
			}
		}
	}
	if err := stage(ctx, t.git, work, rest); err != nil {
		return false, err
	}
	same, err := t.git.Test(ctx, "diff", "--cached", "--quiet")
	return t.Merging() || !same, err
}

func stage(ctx context.Context, g git.Git, work, rest []change) error {
	rest = slices.DeleteFunc(rest, func(c change) bool { return c.status[0] == '?' || c.status[0] == ' ' })
	if len(rest) > 0 {
		if err := g.With(pathsOf(rest)).Run(ctx, slices.Concat([]string{"--literal-pathspecs", "reset", "--quiet"}, pathsFromStdin)...); err != nil {
			return err
		}
	}
	// What is staged and has not changed since must stay: it may be a file that has only left the index.
	work = slices.DeleteFunc(work, func(c change) bool { return c.status[1] == ' ' })
	if len(work) == 0 {
		return nil
	}
	return g.With(pathsOf(work)).Run(ctx, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
}

var pathsFromStdin = []string{"--pathspec-from-file=-", "--pathspec-file-nul"}

func pathsOf(changes []change) (paths []string) {
	for _, c := range changes {
		paths = append(paths, c.path)
	}
	return paths
}

// Snapshot returns git's id for the tree's content, work included, and
// any ignored files that are named from the project's root. It changes nothing.
func (t *Tree) Snapshot(ctx context.Context, ignored ...string) (string, error) {
	work, rest, err := t.work(ctx)
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(t.admin(""), "snapshot-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It goes with the tree at the latest.
	g := t.git
	g.Index = filepath.Join(dir, "index")
	if err := CopyFile(t.indexFile(), g.Index); err != nil {
		return "", err
	}
	// In the copy, a file that was changed in the second of the index's last write would pass for unchanged.
	if info, err := os.Stat(t.indexFile()); err == nil {
		_ = os.Chtimes(g.Index, info.ModTime(), info.ModTime())
	}
	work, err = t.opened(ctx, work)
	if err != nil {
		return "", err
	}
	for _, path := range ignored {
		work = append(work, change{"!!", t.repo.inRepository(path)})
	}
	if err := stage(ctx, g, work, rest); err != nil {
		return "", err
	}
	return g.Output(ctx, "write-tree")
}

// opened puts the files of each nested repository in its place, since git would leave them out.
func (t *Tree) opened(ctx context.Context, work []change) (all []change, _ error) {
	for _, c := range work {
		if !strings.HasSuffix(c.path, "/") {
			all = append(all, c)
			continue
		}
		nested := git.Git{Dir: filepath.Join(t.git.Dir, c.path), Env: t.git.Env}
		files, err := nested.Paths(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
		if err != nil {
			return nil, err
		}
		var inner []change
		for _, file := range files {
			inner = append(inner, change{c.status, c.path + file})
		}
		inner, err = t.opened(ctx, inner)
		if err != nil {
			return nil, err
		}
		all = append(all, inner...)
	}
	return all, nil
}

// Save returns a commit of the tree as it is, which is HEAD if nothing has changed. No ref is moved.
func (t *Tree) Save(ctx context.Context, message string, ignored ...string) (string, error) {
	content, err := t.Snapshot(ctx, ignored...)
	if err != nil {
		return "", err
	}
	committed, err := t.git.Output(ctx, "rev-parse", "HEAD^{tree}")
	if err != nil {
		return "", err
	}
	if committed == content {
		return t.Head(ctx)
	}
	return t.commitTree(ctx, content, message, "HEAD")
}

func (t *Tree) commitTree(ctx context.Context, content, message string, parents ...string) (string, error) {
	args := append(t.repo.Identity(ctx), "commit-tree", content)
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	signs, err := t.git.Lookup(ctx, "config", "--type=bool", "commit.gpgSign")
	if err != nil {
		return "", err
	}
	if signs == "true" {
		args = append(args, "-S")
	}
	g := t.git
	g.Stdin = message
	return g.Output(ctx, args...)
}
