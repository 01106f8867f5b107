package workspace

import (
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit/gitrepo"
)

func (f fixture) lend(t *testing.T, step int) {
	t.Helper()
	_, err := f.tree.AgentGit.Lend(t.Context(), step, f.repo.git.Getenv)
	must(t, err)
}

func TestAgentsRepositoryLastsForItsStep(t *testing.T) {
	f := newFixture(t, "echo a > a; git config remote.origin.url somewhere")
	f.checkout.Sh("git tag -am one v1; git update-ref refs/remotes/origin/main HEAD; git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main")
	f.lend(t, 1)
	f.work.Expect("git status --porcelain; git branch --show-current; git describe; git remote; git symbolic-ref --short refs/remotes/origin/HEAD", "ralph/p\nv1\norigin\norigin/main")
	f.work.Sh("echo b > a; git commit -qam own")
	kept, err := f.tree.AgentGit.Reclaim(t.Context())
	expectPaths(t, "", kept, err)
	f.work.Expect("git log --format=%s; git status --porcelain", "start\n M a")
	f.lend(t, 1)
	f.work.Expect("git log --format=%s", "own\nstart")
	f.lend(t, 2)
	f.work.Expect("git log --format=%s; cat a", "start\nb")
}

func TestStashOfAKilledAgentOutlivesItsTree(t *testing.T) {
	f := newFixture(t, "echo a > a")
	f.lend(t, 1)
	f.work.Sh("echo stashed > a; git stash -q")
	must(t, f.repo.Tree("p", "").Remove(t.Context()))
	f.checkout.Expect("git show $(git for-each-ref --format='%(refname)' refs/ralph/p/left):a; git stash list; git fsck --no-dangling", "stashed")
}

func TestAgentCanWorkInARepositoryOfSHA256(t *testing.T) {
	checkout := gitrepo.Folder(t)
	base := checkout.Sh("git init -q --object-format=sha256; git commit -qm start --allow-empty; git rev-parse HEAD")
	repo, err := Open(t.Context(), checkout.Dir, checkout.Env)
	must(t, err)
	f := fixture{repo: repo, tree: repo.Tree("p", "ralph/p")}
	must(t, f.tree.Make(t.Context(), base))
	f.lend(t, 1)
	checkout.In(f.tree.Root()).Expect("git commit -qm own --allow-empty; git log --format=%s", "own\nstart")
}

func TestNoIndexOrLinkHidesAnEdit(t *testing.T) {
	for _, script := range []string{
		"git update-index --assume-unchanged a; echo b > a",
		"git update-index --skip-worktree a; echo b > a",
		"echo b > a; rm $(git rev-parse --git-path index)",
		"rm .git; git init -q; echo b > a; git add a; git commit -qm own",
	} {
		f := newFixture(t, "echo a > a")
		f.work.Sh(script)
		changed, err := f.tree.Files.Changed(t.Context(), f.base)
		expectPaths(t, "a", changed, err)
	}
}

func TestACommitLeftOnADetachedHeadIsKept(t *testing.T) {
	f := newFixture(t, "echo a > a")
	f.lend(t, 1)
	f.work.Sh("git checkout -q --detach; git checkout -q ralph/p") // It leaves nothing behind.
	f.work.Sh("git checkout -q --detach; echo detached > a; git commit -qam own; git checkout -q ralph/p")
	must(t, f.tree.AgentGit.Retire(t.Context()))
	f.checkout.Expect("for ref in $(git for-each-ref --format='%(refname)' refs/ralph/p/left); do git show $ref:a; done", "detached")
}
