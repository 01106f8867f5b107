package workspace

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTreeIsMadeAgainFromItsBranch(t *testing.T) {
	f := newFixture(t, "")
	f.work.Sh("echo kept > a; git add a; git commit -qm work")
	must(t, f.tree.Remove(t.Context()))
	if f.tree.Exists() || f.tree.HalfRemoved() || len(f.repo.Trees("p")) > 0 {
		t.Error("something of the tree is left")
	}
	must(t, f.tree.Make(t.Context(), f.base))
	f.work.Expect("cat a", "kept")
	f.checkout.Expect("git status --porcelain", "")
}

func TestFilesThatGitHasForgottenAreMovedAside(t *testing.T) {
	f := newFixture(t, "echo a > a")
	f.work.Sh("echo precious > b")
	must(t, os.RemoveAll(f.tree.admin("")))
	must(t, f.tree.Make(t.Context(), f.base))
	f.checkout.Expect("cat "+f.tree.path("..")+"/lost-p-*/p/b", "precious")
}

func TestWhatPreparingLeavesIsNoWork(t *testing.T) {
	f := newFixture(t, "echo a > a")
	f.checkout.Sh("echo secret > .env")
	f.work.Sh("echo earlier > earlier")
	must(t, f.tree.Setup.Run(t.Context(), func() []string {
		copied, err := f.tree.Setup.Copy(f.checkout.Dir, []string{".env"})
		must(t, err)
		f.work.Sh("echo 1 > built; echo 1 > rebuilt")
		return copied
	}))
	f.work.Sh("echo 2 > rebuilt; echo edited > .env; rm a")
	changed, err := f.tree.Files.Changed(t.Context(), f.base)
	expectPaths(t, "a earlier rebuilt", changed, err)
	_, _, err = f.tree.Files.Stage(t.Context())
	must(t, err)
	f.work.Expect("git diff --cached --name-only", "a\nearlier\nrebuilt")
}

func TestStage(t *testing.T) {
	for name, c := range map[string]struct {
		script, refusal string
		staged          bool
	}{
		"nothing":             {script: "true"},
		"an ignored file":     {script: "echo x > ignored"},
		"an edit":             {script: "echo b > a", staged: true},
		"a nested repository": {script: "git init -q inner; echo x > inner/x", refusal: "a git repository of its own"},
		"conflict markers":    {script: "echo b > a; git commit -qam b; git checkout -q --detach HEAD^; echo c > a; git commit -qam c; ! git merge ralph/p", refusal: "a has conflict markers"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "echo a > a; echo ignored > .gitignore")
			f.work.Sh(c.script)
			_, staged, err := f.tree.Files.Stage(t.Context())
			if staged != c.staged || (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
				t.Errorf("staged: %v, error: %v", staged, err)
			}
		})
	}
}

func TestSaveKeepsWhatDiscardThrowsAway(t *testing.T) {
	f := newFixture(t, "echo a > a; echo b > b")
	f.work.Sh("echo edited > a; git commit -qam own; rm b; echo new > c")
	saved, err := f.tree.Files.Save(t.Context(), "saved")
	must(t, err)
	must(t, f.tree.History.Discard(t.Context(), f.base))
	f.work.Expect("git status --porcelain; git rev-parse HEAD", f.base)
	f.work.Expect("git diff --name-status HEAD "+saved, "M\ta\nD\tb\nA\tc")
}

func TestReattachLosesNeitherFilesNorCommits(t *testing.T) {
	for script, subjects := range map[string]string{
		"git checkout -qb other; git commit -qm ahead --allow-empty":    "ahead\nstart",
		"git commit -qm own --allow-empty; git checkout -q --detach @^": "own\nstart",
		"git checkout -q --orphan other":                                "start",
	} {
		f := newFixture(t, "echo a > a")
		f.work.Sh(script + "; echo edited > a")
		must(t, f.tree.History.Reattach(t.Context()))
		f.work.Expect("git branch --show-current; cat a; git log --format=%s", "ralph/p\nedited\n"+subjects)
	}
}

func TestIgnoredIsNotPutOffByALink(t *testing.T) {
	f := newFixture(t, "echo '*.out' > .gitignore; mkdir real; echo x > real/x; ln -s real link")
	f.work.Sh("echo x > a.out")
	ignored, err := f.tree.Files.Ignored(t.Context(), []string{"a.out", "absent.out", "link/x", "real/x", "../outside"})
	expectPaths(t, "a.out", ignored, err)
}

func TestBrokenRepositoryIsAnErrorAndNotANo(t *testing.T) {
	f := newFixture(t, "echo a > a")
	f.checkout.Sh("git pack-refs --all") // Otherwise HEAD is known without git.
	f.checkout.Sh("echo '[' >> .git/config")
	ctx := t.Context()
	failed := func(_ any, err error) error { return err }
	_, _, headErr := f.repo.Head(ctx)
	for name, err := range map[string]error{
		"Repo.Head": headErr,
		"Has":       failed(f.repo.Has(ctx, f.base)),
		"Keeps":     failed(f.repo.Keeps(ctx, "p")),
		"Receive":   f.repo.Receive(ctx, "main", f.base),
		"Branch":    failed(f.repo.Branch("main").Head(ctx)),
		"Head":      failed(f.tree.Head(ctx)),
		"Settled":   failed(f.tree.History.Settled(ctx, f.base)),
		"Ignored":   failed(f.tree.Files.Ignored(ctx, []string{"a"})),
		"Reattach":  f.tree.History.Reattach(ctx),
	} {
		if err == nil || errors.Is(err, ErrNoCommit) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if !f.tree.Files.Dirty(ctx) {
		t.Error("a tree that cannot be read counts as clean")
	}
}
