package workspace

import (
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit/gitrepo"
)

// fixture is a project with one worktree, p, on the branch ralph/p.
type fixture struct {
	repo *Repo
	tree *Tree
	base string
	// checkout and work run scripts in the checkout and in the worktree.
	checkout, work gitrepo.Repo
}

func newFixture(t *testing.T, script string) fixture {
	t.Helper()
	checkout := gitrepo.New(t, script)
	repo, err := Open(t.Context(), checkout.Dir, checkout.Env)
	must(t, err)
	f := fixture{repo: repo, tree: repo.Tree("p", "ralph/p"), base: checkout.Sh("git rev-parse HEAD"), checkout: checkout}
	must(t, f.tree.Make(t.Context(), f.base))
	f.work = checkout.In(f.tree.Root())
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectPaths(t *testing.T, want string, got []string, err error) {
	t.Helper()
	if err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q: %v", got, want, err)
	}
}
