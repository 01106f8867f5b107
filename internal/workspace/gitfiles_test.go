package workspace

import (
	"os"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit/gitrepo"
)

func TestGitKeepsAWorktreesFilesWhereWeLook(t *testing.T) {
	f := newFixture(t, "echo a > a")
	for name, ours := range map[string]string{"index": f.tree.indexFile(), "MERGE_HEAD": f.tree.admin("MERGE_HEAD"), "info/exclude": f.repo.excludeFile()} {
		f.work.Expect("git rev-parse --path-format=absolute --git-path "+name, ours)
	}
}

func TestGitWritesNoIndexUntilAWorktreeHasItsFiles(t *testing.T) {
	f := newFixture(t, "echo a > a")
	half := f.repo.Tree("half", "")
	must(t, half.add(t.Context(), f.repo.git, f.base))
	if half.Exists() || !f.tree.Exists() {
		t.Errorf("without files it exists: %v; with them: %v", half.Exists(), f.tree.Exists())
	}
}

func TestGitAcceptsARelinkedWorktree(t *testing.T) {
	f := newFixture(t, "echo a > a")
	moved := f.checkout.In(f.checkout.Dir + "-moved")
	must(t, os.Rename(f.checkout.Dir, moved.Dir))
	repo, err := Open(t.Context(), moved.Dir, moved.Env)
	must(t, err)
	tree := repo.Tree("p", "ralph/p")
	must(t, tree.Make(t.Context(), f.base))
	moved.In(tree.Root()).Expect("git branch --show-current", "ralph/p")
	moved.Expect("git for-each-ref --format='%(worktreepath)' refs/heads/ralph/p", tree.Root())
}

func TestGitLeavesNoLockThatWeDoNotRemove(t *testing.T) {
	for _, command := range []string{"commit -qam killed", "merge -q --ff-only main", "reset -q --hard main"} {
		f := newFixture(t, "echo a > a")
		f.checkout.Sh(`git commit -qm ahead --allow-empty; mkdir -p .git/hooks; hook=.git/hooks/reference-transaction
			printf '#!/bin/sh\n[ $1 != prepared ] || ! grep -q refs/heads || kill -9 $PPID\n' > $hook; chmod +x $hook`)
		f.work.Sh("echo b > a; ! git " + command)
		const locks = "find .git -name '*.lock'"
		if f.checkout.Sh(locks) == "" {
			t.Fatalf("git %s was killed, and left no lock", command)
		}
		f.tree.RemoveStaleLocks()
		f.checkout.Expect(locks, "")
	}
}

func TestGitShowsAMergeAndARebaseUnderWay(t *testing.T) {
	f := newFixture(t, "echo a > a")
	f.checkout.Sh("echo ours > a; git commit -qam ours")
	f.work.Sh("echo theirs > a; git commit -qam theirs; ! git merge main")
	if !f.tree.Merges.UnderWay() {
		t.Error("the merge is not seen")
	}
	f.work.Sh("git merge --abort")
	for _, backend := range []string{"--merge", "--apply"} {
		for ref, c := range map[string]struct {
			in   gitrepo.Repo
			onto string
		}{"refs/heads/main": {f.checkout, "ralph/p"}, "refs/heads/ralph/p": {f.work, "main"}} {
			before := (&branch{f.repo, ref}).rebasing()
			c.in.Sh("! git rebase " + backend + " " + c.onto)
			if before || !(&branch{f.repo, ref}).rebasing() || f.tree.Merges.UnderWay() {
				t.Errorf("rebase %s of %s is not told from none", backend, ref)
			}
			c.in.Sh("git rebase --abort")
		}
	}
}

func TestHeadIsWhatGitSays(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "echo a > a")
	for _, script := range []string{
		"git commit -qm loose --allow-empty",
		"git pack-refs --all",
		"git checkout -q --detach HEAD~",
		"git symbolic-ref refs/heads/alias refs/heads/ralph/p; git symbolic-ref HEAD refs/heads/alias",
		"git checkout -q --orphan unborn",
	} {
		want := f.work.Sh(script + "; git rev-parse --verify --quiet HEAD || true")
		if got, err := f.tree.Head(t.Context()); got != want || err != nil {
			t.Errorf("after %s, got %q, want %q: %v", script, got, want, err)
		}
	}
}
