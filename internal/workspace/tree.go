package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// listLock guards the repository's list of worktrees, which git does not.
const listLock = "worktrees"

// Tree is one worktree, which need not exist yet. Whatever is done to it can be
// cut short at any point, and done again. It is not safe for concurrent use,
// but any number may stand for the same worktree.
//
// Its own methods make and remove it. Its parts do the rest.
type Tree struct {
	Name string
	// Branch is "" for a tree whose HEAD is detached.
	Branch string

	Files      *Files
	History    History
	AgentGit   AgentGit
	Setup      Setup
	Submodules Submodules
	Merges     Merges

	repo *Repo
	// git does not follow the tree's .git, which a step can change.
	git git.Git
}

// Tree returns the worktree of that name.
func (r *Repo) Tree(name, branch string) *Tree {
	t := &Tree{Name: name, Branch: branch, repo: r, git: git.Git{Dir: r.places.find(name), Env: r.git.Env, Top: true, Folder: r.adminOf(name)}}
	t.git.NoHooks = t.confined()
	t.Files, t.History, t.AgentGit = &Files{tree: t}, History{t}, AgentGit{t}
	t.Setup, t.Submodules, t.Merges = Setup{t}, Submodules{t}, Merges{t}
	return t
}

// scratchMark is in the name of each scratch worktree.
const scratchMark = "-scratch-"

// Scratch returns one of a pipeline's worktrees in which nothing is made that is worth keeping.
func (r *Repo) Scratch(pipeline string, number int) *Tree {
	return r.Tree(fmt.Sprint(pipeline, scratchMark, number), "")
}

// IsScratch reports whether the tree is one that [Repo.Scratch] names.
func (t *Tree) IsScratch() bool { return strings.Contains(t.Name, scratchMark) }

// Trees returns the worktrees that exist whose names are name, or that and a hyphen and more.
func (r *Repo) Trees(name string) (trees []*Tree) {
	for _, other := range r.places.names() {
		if !strings.HasPrefix(other+"-", name+"-") {
			continue
		}
		if tree := r.Tree(other, ""); exists(tree.git.Dir) {
			trees = append(trees, tree)
		}
	}
	return trees
}

// Root returns the project's folder in the tree.
func (t *Tree) Root() string { return t.path(t.repo.Prefix) }

// path returns where a path from the tree's top is.
func (t *Tree) path(name string) string { return filepath.Join(t.git.Dir, name) }

// Repo returns the repository that the tree belongs to.
func (t *Tree) Repo() *Repo { return t.repo }

// Git returns git at the tree's top, on the real repository.
func (t *Tree) Git() git.Git { return t.git }

// Head returns the commit that the tree is at, or "" on a branch that has none. No agent can move it.
func (t *Tree) Head(ctx context.Context) (string, error) {
	if commit := plainHead(t.admin(""), t.repo.common); commit != "" {
		return commit, nil
	}
	return t.git.Commit(ctx, "HEAD")
}

// Locked calls do while nothing else of any factory changes the tree. A tree
// that is gone afterwards leaves no lock file behind. Calls on one Tree may nest.
func (t *Tree) Locked(ctx context.Context, do func() error) error {
	if t.git.Lock != nil {
		return do()
	}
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
		return t.Relink(ctx)
	}
	if err := t.AgentGit.Retire(ctx); err != nil {
		return err
	}
	err := t.repo.locked(ctx, listLock, func(g git.Git) error {
		own := []string{UnitsFolder, ReportsFolder}
		if folder, _ := filepath.Rel(t.repo.Root, filepath.Dir(t.git.Dir)); filepath.IsLocal(t.repo.inRepository(folder)) {
			own = append(own, folder)
		}
		if err := errors.Join(t.repo.Exclude(own...), t.clearAway()); err != nil {
			return err
		}
		if err := writeJSON(deedFile(t.git.Dir), deed{t.repo.Root, t.admin("")}); err != nil {
			return fmt.Errorf("%w; %s or worktrees in the configuration can name another place", err, placeVariable)
		}
		return t.add(ctx, g, at)
	})
	if err == nil {
		err = copyFolder(filepath.Join(t.repo.checkoutAdmin, cryptFolder), t.admin(cryptFolder))
	}
	if err == nil {
		err = t.git.Run(ctx, append(exactly(), "reset", "--quiet", "--hard", "--no-recurse-submodules")...)
	}
	if err != nil {
		return err
	}
	return t.Files.index().seed(ctx)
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
		return add("--force", t.git.Dir, t.Branch) // The user may have a finished pipeline's branch checked out.
	}
}

// clearAway removes what a Make that was cut short has left. Files that git no
// longer knows as a worktree may be someone's work, and are moved aside.
func (t *Tree) clearAway() error {
	entries, _ := os.ReadDir(t.git.Dir)
	if len(entries) > 1 && !exists(t.admin("")) {
		if err := t.moveAside(""); err != nil {
			return err
		}
	}
	t.RemoveStaleLocks()
	return errors.Join(removeAll(t.git.Dir), os.RemoveAll(t.admin("")))
}

// moveAside takes a folder that may hold the only copy of something out of the
// tree, into a new one beside it. The factory never removes that one.
func (t *Tree) moveAside(name string) error {
	aside, err := os.MkdirTemp(filepath.Dir(t.git.Dir), "lost-"+t.Name+"-")
	if err != nil {
		return err
	}
	err = os.Rename(t.path(name), filepath.Join(aside, filepath.Base(t.path(name))))
	if err == nil && t.repo.OnAside != nil {
		t.repo.OnAside(aside)
	}
	return err
}

// Relink ties the tree and its repository together again, after the project has been moved
// or copied, or a step has changed the link. A link that is lent to an agent stays so.
func (t *Tree) Relink(ctx context.Context) error {
	if !t.AgentGit.Lent() {
		if err := t.link(t.admin("")); err != nil {
			return err
		}
	}
	now := deed{t.repo.Root, t.admin("")}
	if readDeed(t.git.Dir) == now && recordedDir(t.admin("")) == t.git.Dir {
		return nil
	}
	if err := errors.Join(t.record(), t.Submodules.relink(ctx)); err != nil {
		return err
	}
	return writeJSON(deedFile(t.git.Dir), now)
}

// Remove deletes the tree, whatever files it holds. Its branch stays. It takes the tree's lock.
func (t *Tree) Remove(ctx context.Context) error {
	return t.Locked(ctx, func() error { return t.remove(ctx) })
}

// removingFile is in git's folder for a tree once the tree's removal has begun.
const removingFile = "ralph-removing"

// HalfRemoved reports whether a Remove was cut short.
func (t *Tree) HalfRemoved() bool { return exists(t.admin(removingFile)) }

func (t *Tree) remove(ctx context.Context) error {
	if err := t.AgentGit.Retire(ctx); err != nil {
		return err
	}
	if t.Exists() && !t.IsScratch() {
		for _, repository := range t.Files.UnseenRepositories(ctx) {
			if err := t.moveAside(repository); err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil { // The look was cut short.
			return err
		}
	}
	// A tree that is half removed must never be taken for whole. A rename needs no room on the disk.
	if exists(t.admin("")) && os.Rename(t.indexFile(), t.admin(removingFile)) != nil {
		if err := os.WriteFile(t.admin(removingFile), nil, 0o600); err != nil {
			return err
		}
	}
	if err := errors.Join(removeAll(t.git.Dir), os.RemoveAll(deedFile(t.git.Dir))); err != nil {
		return fmt.Errorf("remove the worktree: %w", err)
	}
	return t.repo.locked(ctx, listLock, func(git.Git) error { return removeAll(t.admin("")) })
}

// Note returns what [Tree.SetNote] has kept under a name, or "". It goes with the tree.
func (t *Tree) Note(name string) string {
	content, _ := os.ReadFile(t.admin(name))
	return string(content)
}

// SetNote keeps a fact about the tree outside its files.
func (t *Tree) SetNote(name, content string) error {
	return store.WriteFile(t.admin(name), []byte(content))
}
