package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/sandbox"
)

// This file keeps what a confined process leaves in a worktree from being run by the factory's own git, which is not confined.

// confinedFile is in git's folder for a tree that confined processes work in.
const confinedFile = "ralph-confined"

// Confine notes that confined processes are to work in the tree. From then on, the
// factory's git runs no hook there, whichever command calls it.
func (t *Tree) Confine() error {
	t.git.NoHooks = true
	if t.confined() {
		return nil
	}
	return t.SetNote(confinedFile, "")
}

func (t *Tree) confined() bool { return exists(t.admin(confinedFile)) }

// HideTrees hides the usual places of worktrees, for a project at root and for all others.
func HideTrees(p *sandbox.Policy, root string, env sandbox.Env) {
	p.Hide(filepath.Join(root, InsideFolder), filepath.Join(root, ".git", "worktrees"), env(placeVariable), env.Folder("XDG_STATE_HOME", ".local/state", "ralph"))
}

// Fence adds to a policy what a process in the tree may do. The other worktrees, and git's folders for them, are hidden. The
// tree's files, and the agent's repository while that is lent, are given to open, which is the policy's Write or its Read.
func (t *Tree) Fence(ctx context.Context, p *sandbox.Policy, open func(paths ...string)) error {
	r := t.repo
	HideTrees(p, r.Root, r.git.Getenv)
	p.Hide(filepath.Dir(t.git.Dir), r.adminOf(""))
	p.Read(r.top(), r.common, t.admin(""))
	open(t.git.Dir)
	p.Protect(t.path(".git"))
	p.Reserve(t.path(".git"), r.adminOf(""))
	if t.AgentGit.Lent() {
		open(t.AgentGit.path(""))
	}
	return protectSubmodules(ctx, t.git, p)
}

// protectSubmodules keeps each one's repository what it is. Git looks into a submodule by
// itself, and would obey the configuration of any repository that it found there.
func protectSubmodules(ctx context.Context, g git.Git, p *sandbox.Policy) error {
	paths, err := gitlinks(ctx, g, nil)
	for _, path := range paths {
		inner, there := within(g, path)
		if !there {
			p.Protect(inner.Dir)
			continue
		}
		p.Protect(filepath.Join(inner.Dir, ".git"))
		err = errors.Join(err, protectSubmodules(ctx, inner, p))
	}
	return err
}

// frozen returns configuration with which git submodule update passes over the submodules
// of a confined tree. The factory has checked them out, and git would fail to write to their repositories.
func (s Submodules) frozen(ctx context.Context) (string, error) {
	if !s.tree.confined() {
		return "", nil
	}
	modules, err := s.declared(ctx)
	var config strings.Builder
	for _, m := range modules {
		fmt.Fprintf(&config, "[submodule %s]\n\tupdate = none\n", quoted(m.name))
	}
	return config.String(), err
}

// isOwnClone reports whether dir is a submodule whose repository is in git's folder for g, where no confined process writes.
func isOwnClone(g git.Git, dir string) bool {
	own, err := filepath.EvalSymlinks(g.Folder)
	if g.Folder == "" {
		own, err = filepath.EvalSymlinks(linkOf(g.Dir))
	}
	clone, _ := filepath.EvalSymlinks(linkOf(dir))
	return err == nil && Within(clone, filepath.Join(own, modulesFolder))
}

// disarm removes what would lead the factory's git, or its own writes, out of the agent's repository: links, and the
// file that names another folder for the configuration.
func (a AgentGit) disarm() error {
	root, err := os.OpenRoot(a.path(""))
	if err != nil {
		return err
	}
	defer root.Close() //nolint:errcheck // A folder has nothing to flush.
	return fs.WalkDir(root.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && name != modulesFolder && (name == "commondir" || !d.IsDir() && !d.Type().IsRegular()) {
			return root.Remove(name)
		}
		return err
	})
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}
