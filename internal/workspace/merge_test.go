package workspace

import (
	"fmt"
	"strings"
	"testing"
)

func TestConcludeRefusesWhatIsNotResolved(t *testing.T) {
	for script, refusal := range map[string]string{
		"echo both > text; git rm -q deleted": "",
		"git rm -q deleted":                   "conflict markers are left in text",
		"echo both > text":                    "no side has been chosen for deleted",
		"git merge --abort":                   "the merge was abandoned",
	} {
		f := newFixture(t, "echo a > text; echo a > deleted")
		theirs := f.checkout.Sh("echo theirs > text; git rm -q deleted; git commit -qam theirs; git rev-parse HEAD")
		ours := f.work.Sh("echo ours | tee text > deleted; git commit -qam ours; git rev-parse HEAD")
		conflicts, err := f.tree.Merges.Begin(t.Context(), theirs, "merge")
		expectPaths(t, "deleted text", conflicts, err)
		left := f.tree.Merges.Conflicts(conflicts)
		f.work.Sh(script)
		_, err = f.tree.Merges.Conclude(t.Context(), ours, theirs, "merge", left, func() error { return nil })
		if (err == nil) != (refusal == "") || !strings.Contains(fmt.Sprint(err), refusal) {
			t.Errorf("after %s: %v", script, err)
		}
		if err == nil {
			f.work.Expect("git log -1 --format=%P; git show HEAD:text", ours+" "+theirs+"\nboth")
		}
	}
}

func TestBranchMovesWithItsCheckoutAndSparesTheUsersFiles(t *testing.T) {
	f := newFixture(t, "echo a > a")
	work := f.work.Sh("echo work > a; git commit -qam work; git rev-parse HEAD")
	move := func(name string) error {
		target := f.repo.Branch(name)
		return target.Locked(t.Context(), func() error { return target.FastForward(t.Context(), f.base, work) })
	}
	f.checkout.Sh("git branch idle; echo mine > a")
	if move("main") == nil {
		t.Error("it moved the branch over an uncommitted file")
	}
	must(t, move("idle"))
	f.checkout.Expect("cat a; git rev-parse main idle", "mine\n"+f.base+"\n"+work)
	f.checkout.Sh("git checkout -q a")
	must(t, move("main"))
	f.checkout.Expect("cat a; git status --porcelain", "work")
}
