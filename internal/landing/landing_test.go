package landing

import (
	"testing"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/testkit/gitrepo"
)

// start makes the branch ralph/a, with two commits, and ralph/b, with one more on top of those. Main then moves on.
const start = `
work() { sed "$1" f > g; mv g f; git commit -qam "$2" -m "Ralph-Pipeline: $3"; }
git checkout -qb ralph/a; work s/^2$/two/ first a; work s/^4$/four/ second a
git checkout -qb ralph/b; work s/^18$/eighteen/ third b
git checkout -q main; echo other > other; git add other; git commit -qm other
edit() { sed 's/two/deux/; s/four/quatre/; s/eighteen/dix-huit/' f > g; mv g f; git commit -qam edit; }
squash() { git merge -q --squash $1; git commit -qm "my own words"; }
git tag a ralph/a; git tag b ralph/b
`

func TestWhatIsDoneByHandCounts(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"nothing":                      {"", "ready ready"},
		"an edit of the same file":     {"echo more >> f; git commit -qam more", "ready ready"},
		"a merge":                      {"git merge -q --no-edit ralph/a; edit", "merged ready"},
		"a merge of the dependant":     {"git merge -q --no-edit ralph/b; git branch -qD ralph/a", "merged merged"},
		"a squash":                     {"squash ralph/a; edit", "copied ready"},
		"a squash, and then deleted":   {"squash ralph/a; edit; git branch -qD ralph/a", "copied ready"},
		"a squash beside another edit": {"sed s/^7$/seven/ f > g; mv g f; git commit -qam seven; squash ralph/a; edit", "copied ready"},
		"a squash with git's message":  {"git merge -q --squash ralph/a; echo mine >> f; git commit -qa --no-edit; edit", "copied ready"},
		"a squash of both":             {"squash ralph/b; edit", "copied copied"},
		"a squash of each":             {"squash ralph/a; git cherry-pick -n ralph/b; git commit -qm mine; edit", "copied copied"},
		"a rebase":                     {"git cherry-pick main..ralph/a; edit", "copied ready"},
		"a rebase of the branch":       {"git rebase -q main ralph/a; git checkout -q main; git merge -q ralph/a; edit", "merged ready"},
		"a rebase, and then deleted":   {"git rebase -q main ralph/a; git checkout -q main; git merge -q ralph/a; git branch -qd ralph/a; edit", "copied ready"},
		"a rebase, and then amended":   {"git cherry-pick main..ralph/a; git checkout -q ralph/a; echo x > x; git add x; git commit -q --amend --no-edit", "ready ready"},
		"only one commit picked":       {"git cherry-pick -x ralph/a~1", "ready ready"},
		"a commit added after a merge": {"git merge -q --no-edit ralph/a; git checkout -q ralph/a; echo x > x; git add x; git commit -qm x", "ready ready"},
		"the branch checked out":       {"git checkout -q ralph/b; git branch -qD main", "ready ready"},
		"a deletion":                   {"git branch -qD ralph/a", "discarded ready"},
		"a reset to the start":         {"git branch -f ralph/a main~1", " ready"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := gitrepo.New(t, `i=0; while [ $i != 20 ]; do i=$((i+1)); echo $i; done > f`)
			base := r.Sh("git rev-parse HEAD")
			r.Sh(start + c.script)
			a, b := r.Sh("git rev-parse a"), r.Sh("git rev-parse b")
			works := []Work{{"ralph/a", "main", base, base, a}, {"ralph/b", "main", base, a, b}}
			var s Surveyor
			for range 2 { // The second time from memory.
				fates, err := s.Survey(t.Context(), git.Git{Dir: r.Dir, Env: r.Env}, works)
				if err != nil {
					t.Fatal(err)
				}
				if got := word(fates[0]) + " " + word(fates[1]); got != c.want {
					t.Errorf("got %q, want %q", got, c.want)
				}
			}
		})
	}
}

func word(f Fate) string {
	if f.Landing == beads.Merged && f.As != "" {
		return "copied"
	}
	return string(f.Landing)
}

func TestASurveyorNoticesThatABranchHasMoved(t *testing.T) {
	r := gitrepo.New(t, "")
	base := r.Sh("git rev-parse HEAD")
	tip := r.Sh("git checkout -qb ralph/a; echo a > a; git add a; git commit -qm a; git checkout -q main; git rev-parse ralph/a")
	var s Surveyor
	for _, step := range []struct{ script, want string }{{"", "ready"}, {"git merge -q ralph/a", "merged"}, {"git reset -q --hard HEAD~1", "ready"}} {
		r.Sh(step.script)
		fates, err := s.Survey(t.Context(), git.Git{Dir: r.Dir, Env: r.Env}, []Work{{"ralph/a", "main", base, base, tip}})
		if err != nil || word(fates[0]) != step.want {
			t.Errorf("after %q: %v, %v; want %s", step.script, fates, err, step.want)
		}
	}
}
