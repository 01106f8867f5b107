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
)

// listLock guards the repository's list of worktrees, which git does not.
const listLock = "worktrees"

// Tree is one worktree, which need not exist yet. Whatever is done to it can be
// cut short at any point, and done again. It is not safe for concurrent use,
// but any number may stand for the same worktree.
type Tree struct {
	repo *Repo
	Name string
	// Branch is "" for a tree whose HEAD is detached.
	Branch string
	git    git.Git
}

// Tree returns the worktree of that name.
func (r *Repo) Tree(name, branch string) *Tree {
	return &Tree{r, name, branch, git.Git{Dir: filepath.Join(r.Root, Folder, name), Env: r.git.Env, Top: true}}
}

// Trees returns the worktrees that exist whose names are name, or that and a hyphen and more.
func (r *Repo) Trees(name string) (trees []*Tree) {
	entries, _ := os.ReadDir(filepath.Join(r.Root, Folder)) // Without the folder there are none.
	for _, e := range entries {
		if strings.HasPrefix(e.Name()+"-", name+"-") {
			trees = append(trees, r.Tree(e.Name(), ""))
		}
	}
	return trees
}

// Root returns the project's folder in the tree.
func (t *Tree) Root() string { return filepath.Join(t.git.Dir, t.repo.Prefix) }

// Repo returns the repository that the tree belongs to.
func (t *Tree) Repo() *Repo { return t.repo }

// Git returns git in the tree.
func (t *Tree) Git() git.Git { return t.git }

// Head returns the commit that the tree is at, or "" on a branch that has none.
func (t *Tree) Head(ctx context.Context) (string, error) { return t.git.Commit(ctx, "HEAD") }

// Locked calls do while nothing else of any factory changes the tree. A tree
// that is gone afterwards leaves no lock file behind.
func (t *Tree) Locked(ctx context.Context, do func() error) error {
	return t.repo.locked(ctx, "tree-"+t.Name, func(g git.Git) error {
		t.git.Lock = g.Lock
		defer func() { t.git.Lock = nil }()
		err := do()
		if !exists(t.admin("")) {
			_ = os.Remove(g.Lock.Name()) // Left, it is only an empty file.
		}
		return err
	})
}

// Make checks the tree out, at its branch if that exists and else at a commit,
// unless it is there. The caller holds its lock.
func (t *Tree) Make(ctx context.Context, at string) error {
	if t.Exists() {
		return t.relink()
	}
	err := t.repo.locked(ctx, listLock, func(g git.Git) error {
		if err := errors.Join(t.repo.Exclude(Folder, UnitsFolder, reportsFolder), t.clearAway()); err != nil {
			return err
		}
		return t.add(ctx, g, at)
	})
	if err != nil {
		return err
	}
	return t.git.Run(ctx, "reset", "--quiet", "--hard", "--no-recurse-submodules")
}

// add has git list the tree, with no files in it yet.
func (t *Tree) add(ctx context.Context, g git.Git, at string) error {
	add := func(args ...string) error {
		return g.Run(ctx, append([]string{"worktree", "add", "--quiet", "--no-checkout"}, args...)...)
	}
	if t.Branch == "" {
		return add("--detach", t.git.Dir, at)
	}
	switch tip, err := g.Commit(ctx, "refs/heads/"+t.Branch); {
	case err != nil:
		return err
	case tip == "":
		return add("--no-track", "-b", t.Branch, t.git.Dir, at)
	default:
		return add(t.git.Dir, t.Branch)
	}
}

// clearAway removes what a Make that was cut short has left. Files that git no
// longer knows as a worktree may be someone's work, and are moved aside.
func (t *Tree) clearAway() error {
	entries, _ := os.ReadDir(t.git.Dir)
	if len(entries) > 1 && !exists(t.admin("")) {
		aside, err := os.MkdirTemp(filepath.Dir(t.git.Dir), "lost-"+t.Name+"-")
		if err == nil {
			err = os.Rename(t.git.Dir, filepath.Join(aside, t.Name))
		}
		if err != nil {
			return err
		}
	}
	t.RemoveStaleLocks()
	return errors.Join(removeAll(t.git.Dir), os.RemoveAll(t.admin("")))
}

// Remove deletes the tree, whatever it holds. Its branch stays. It takes the
// tree's lock, unless it is called within [Tree.Locked].
func (t *Tree) Remove(ctx context.Context) error {
	if t.git.Lock != nil {
		return t.remove(ctx)
	}
	return t.Locked(ctx, func() error { return t.remove(ctx) })
}

// removing is what the index is called once a tree's removal has begun.
const removing = "ralph-removing"

// HalfRemoved reports whether a Remove was cut short.
func (t *Tree) HalfRemoved() bool { return !t.Exists() && exists(t.admin(removing)) }

func (t *Tree) remove(ctx context.Context) error {
	// The index goes first, so that a tree which is half removed is never taken for whole.
	if err := os.Rename(t.indexFile(), t.admin(removing)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := removeAll(t.git.Dir); err != nil {
		return fmt.Errorf("remove the worktree: %w", err)
	}
	return t.repo.locked(ctx, listLock, func(git.Git) error { return os.RemoveAll(t.admin("")) })
}

// removeAll also removes read-only folders, such as Go's module cache makes.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) //nolint:gosec // It is a folder, about to be removed.
		}
		return nil
	})
	return os.RemoveAll(dir)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
