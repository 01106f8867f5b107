package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// Submodules are those of a worktree. Each has a clone that is the tree's own, and goes with the tree.
type Submodules struct{ tree *Tree }

// module is an entry of .gitmodules. Its path is from the top of the repository that declares it.
type module struct{ name, path string }

func (s Submodules) declared(ctx context.Context) ([]module, error) {
	return declaredIn(ctx, s.tree.git)
}

func declaredIn(ctx context.Context, g git.Git) (modules []module, _ error) {
	if !exists(filepath.Join(g.Dir, ".gitmodules")) {
		return nil, nil
	}
	listed, err := g.Lookup(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for _, entry := range git.SplitPaths(listed) {
		key, path, _ := strings.Cut(entry, "\n")
		if filepath.IsLocal(path) {
			modules = append(modules, module{strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path"), filepath.Clean(path)})
		}
	}
	return modules, err
}

// gitlinks returns the paths of those modules that an index has as submodules or, with none given, all that it has.
func gitlinks(ctx context.Context, g git.Git, modules []module) (paths []string, _ error) {
	args := []string{"--literal-pathspecs", "ls-files", "--stage", "-z", "--"}
	for _, m := range modules {
		args = append(args, m.path)
	}
	entries, err := g.Paths(ctx, args...)
	for _, entry := range entries {
		if _, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, gitlinkMode) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// within returns git in a repository at a path below g's, and whether there is one. One that a confined process may have made does not count.
func within(g git.Git, path string) (git.Git, bool) {
	inner := git.Git{Dir: filepath.Join(g.Dir, path), Env: g.Env, Top: true, Lock: g.Lock, NoHooks: g.NoHooks}
	return inner, exists(filepath.Join(inner.Dir, ".git")) && (!g.NoHooks || isOwnClone(g, inner.Dir))
}

// walk visits the submodules that are checked out below g, at any depth, each before its own.
func walk(ctx context.Context, g git.Git, visit func(inner git.Git) error) error {
	modules, err := declaredIn(ctx, g)
	for _, m := range modules {
		if inner, there := within(g, m.path); there && err == nil {
			err = visit(inner)
			if err == nil {
				err = walk(ctx, inner, visit)
			}
		}
	}
	return err
}

// CheckOut fills the submodules that are empty, at any depth. Those that the
// user's checkout has are cloned from there, which needs no network and no login.
func (s Submodules) CheckOut(ctx context.Context) error {
	user := s.tree.repo.git
	user.Dir = s.tree.repo.top()
	return checkOutModules(ctx, s.tree.git, user)
}

// update returns the command that checks submodules out. Unlike --init, it writes nothing to the user's configuration.
func update(args ...string) []string {
	return append([]string{"-c", "submodule.active=.", "submodule", "--quiet", "update"}, args...)
}

func checkOutModules(ctx context.Context, g, user git.Git) (failed error) {
	modules, err := declaredIn(ctx, g)
	if err != nil || len(modules) == 0 {
		return err
	}
	linked, err := gitlinks(ctx, g, modules)
	if err != nil {
		return err
	}
	for _, m := range modules {
		inner, _ := within(g, m.path)
		if !slices.Contains(linked, m.path) || holdsFiles(inner.Dir) {
			continue
		}
		source, local := within(user, m.path)
		if !local || cloneLocally(ctx, g, m, source) != nil {
			failed = errors.Join(failed, g.Run(ctx, update("--force", "--", m.path)...))
		}
		failed = errors.Join(failed, checkOutModules(ctx, inner, source))
	}
	return failed
}

// cloneLocally clones a submodule from the user's clone, and gives it the same origin.
func cloneLocally(ctx context.Context, g git.Git, m module, source git.Git) error {
	allow := []string{"-c", "protocol.file.allow=always"}
	origin, err := source.Output(ctx, "config", "remote.origin.url")
	if err != nil {
		return err
	}
	updateErr := g.Run(ctx, slices.Concat(allow, []string{"-c", "submodule." + m.name + ".url=" + source.Dir}, update("--", m.path))...)
	inner, there := within(g, m.path)
	if !there { // It could not be cloned, or is set never to be.
		return updateErr
	}
	return errors.Join(updateErr,
		inner.Run(ctx, "config", "remote.origin.url", origin),
		inner.Run(ctx, append(allow, "fetch", "--quiet", "--prune", "--no-recurse-submodules", source.Dir, "+refs/remotes/origin/*:refs/remotes/origin/*")...))
}

// follow brings the submodules among some paths to the commits that git's index has for
// them, if the tree has their clones. Left behind, they would pass for a step's change.
func (s Submodules) follow(ctx context.Context, paths []string) error {
	modules, err := s.declared(ctx)
	modules = slices.DeleteFunc(modules, func(m module) bool {
		return !slices.Contains(paths, m.path) || !exists(s.tree.admin(filepath.Join(modulesFolder, m.name)))
	})
	if err != nil || len(modules) == 0 {
		return err
	}
	linked, err := gitlinks(ctx, s.tree.git, modules)
	for _, path := range linked {
		args := []string{"--checkout", "--recursive", "--", path}
		if !holdsFiles(s.tree.path(path)) {
			args = slices.Insert(args, 0, "--force")
		}
		err = errors.Join(err, s.tree.git.Run(ctx, update(args...)...))
	}
	return err
}

// relink points the submodules at their clones, after the project has been moved.
func (s Submodules) relink(ctx context.Context) error {
	t, g := s.tree, s.tree.git
	g.NoHooks = false // Or a link that has gone stale would pass for a stranger's.
	return walk(ctx, g, func(inner git.Git) error {
		_, name, ours := strings.Cut(linkOf(inner.Dir), "/"+t.Name+"/"+modulesFolder+"/")
		clone := t.admin(filepath.Join(modulesFolder, name))
		if !ours || !exists(clone) {
			return nil
		}
		if err := t.git.Run(ctx, "config", "--file", filepath.Join(clone, "config"), "core.worktree", inner.Dir); err != nil {
			return err
		}
		return writeLink(inner.Dir, clone)
	})
}

// hides reports whether a submodule may hold changes that git does not show: files in one
// that is not checked out, or files that its index says are not to be looked at.
func (s Submodules) hides(ctx context.Context, path string) bool {
	inner, there := within(s.tree.git, path)
	if !there {
		return holdsFiles(inner.Dir)
	}
	entries, err := inner.Paths(ctx, "ls-files", "-v", "-z")
	return err != nil || slices.ContainsFunc(entries, func(entry string) bool {
		return entry[0] != 'H' && exists(filepath.Join(inner.Dir, entry[len("H "):]))
	})
}

// check refuses a changed submodule that holds what would go with the tree, since a commit has only its id.
func (s Submodules) check(ctx context.Context, path string) error {
	lost := fmt.Errorf("%s is a submodule, and the changes in it cannot be committed; undo them, or commit and push them there", path)
	if s.hides(ctx, path) {
		return lost
	}
	inner, _ := within(s.tree.git, path)
	changes, err := inner.Output(ctx, "status", "--porcelain", "--untracked-files=all", "--ignore-submodules=none")
	if err != nil {
		return err
	} else if changes != "" {
		return lost
	}
	return s.checkPushed(ctx, path, "HEAD")
}

// checkPushed refuses a commit of a submodule that only the tree's clone has.
func (s Submodules) checkPushed(ctx context.Context, path, commit string) error {
	inner, there := within(s.tree.git, path)
	if !there {
		return nil
	}
	unpushed, err := inner.Output(ctx, "rev-list", "--ignore-missing", "-1", commit, "--not", "--remotes", "--tags")
	if unpushed != "" {
		return fmt.Errorf("%s is a submodule, at a commit that is not pushed; push it, or go back to one that is", path)
	}
	return err
}

// Unpushed returns the submodules, from the tree's top, with a stash or a branch that the user's checkout and their remotes lack.
func (s Submodules) Unpushed(ctx context.Context) (paths []string, _ error) {
	t := s.tree
	err := walk(ctx, t.git, func(inner git.Git) error {
		path := strings.TrimPrefix(inner.Dir, t.git.Dir+string(os.PathSeparator))
		listed, err := inner.Output(ctx, "rev-list", "--parents", "--all", "--not", "--remotes", "--tags")
		user, _ := within(git.Git{Dir: t.repo.top(), Env: t.git.Env}, path)
		if slices.ContainsFunc(tipsOf(listed), func(tip string) bool { return user.Run(ctx, "cat-file", "-e", tip) != nil }) {
			paths = append(paths, path)
		}
		return err
	})
	return paths, err
}
