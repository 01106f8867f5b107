package workspace

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestWhereANewTreeGoes(t *testing.T) {
	f := newFixture(t, "")
	root, elsewhere := f.checkout.Dir, filepath.Dir(f.checkout.Dir)
	for _, c := range []struct{ variable, configured, want string }{
		{"XDG_STATE_HOME=" + elsewhere, "", elsewhere + "/ralph/*/worktrees/new"},
		{"HOME=" + elsewhere, "", elsewhere + "/.local/state/ralph/*/worktrees/new"},
		{"HOME=", "", root + "/.ralph/worktrees/new"},
		{"HOME=" + elsewhere, "~/trees", elsewhere + "/trees/new"},
		{"RALPH_WORKTREES=../first", "second", elsewhere + "/first/new"},
	} {
		repo, err := Open(t.Context(), root, append(slices.Clone(f.checkout.Env), c.variable))
		must(t, err)
		repo.PlaceTrees(c.configured)
		if matched, _ := filepath.Match(c.want, repo.Tree("new", "").Root()); !matched {
			t.Errorf("with %s and %q it is at %s", c.variable, c.configured, repo.Tree("new", "").Root())
		}
		if found := repo.Tree("p", "").Root(); found != f.tree.Root() {
			t.Errorf("with %s the tree that exists is looked for at %s", c.variable, found)
		}
	}
	if found := ProjectOf(f.tree.path("a/b")); found != root {
		t.Errorf("the tree's project is %q", found)
	}
}

func TestCopyOfAProjectLeavesTheOriginalsTreeAlone(t *testing.T) {
	f := newFixture(t, "echo a > a")
	f.work.Sh("echo b > a; git commit -qam work; echo loose > loose")
	f.checkout.Sh("cp -R . ../copy")
	repo, err := Open(t.Context(), filepath.Join(f.checkout.Dir, "../copy"), f.checkout.Env)
	must(t, err)
	repo.PlaceTrees(f.tree.path(".."))
	tree := repo.Tree("p", "ralph/p")
	must(t, tree.Make(t.Context(), f.base))
	f.checkout.In(tree.Root()).Expect("cat *", "b")
	must(t, repo.Tree("p", "ralph/p").Remove(t.Context()))
	f.work.Expect("git status --porcelain", "?? loose")
}
