package workspace

import (
	"testing"
	"time"
)

// handedOver returns a fixture whose work has been committed, after a look at the files that took a time.
func handedOver(t *testing.T, took time.Duration) fixture {
	t.Helper()
	f := newFixture(t, "echo 1 > a")
	must(t, f.tree.Setup.Run(t.Context(), func() []string { f.work.Sh("echo 1 > installed"); return nil }))
	f.work.Sh("echo 2 > a")
	content, _, err := f.tree.Files.Stage(t.Context())
	must(t, err)
	f.work.Sh("git commit -qm work")
	f.tree.Files.staged.took = took
	must(t, f.tree.Files.HandOver(content))
	return f
}

// enter returns the files as another job has them.
func (f fixture) enter() *Files {
	files := f.repo.Tree(f.tree.Name, f.tree.Branch).Files
	files.TakeOver()
	return files
}

func TestAHandoverStandsInForOneLook(t *testing.T) {
	t.Parallel()
	f := handedOver(t, time.Hour)
	whole := f.tree.Files.Digest(t.Context())
	f.work.Sh("echo 3 > a") // Only a look would show it.

	files := f.enter()
	thaw := files.FreezeAsEntered()
	if got := files.Digest(t.Context()); got != whole {
		t.Errorf("the digest is %s, and was %s after the commit", got, whole)
	}
	thaw()
	defer files.FreezeAsEntered()()
	changed, err := files.Changed(t.Context(), "HEAD")
	expectPaths(t, "a", changed, err)
}

func TestAHandoverLapses(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		took    time.Duration
		between func(fixture)
	}{
		"with time":           {0, func(fixture) {}},
		"after another job":   {time.Hour, func(f fixture) { f.enter() }},
		"after a new content": {time.Hour, func(f fixture) { f.work.Sh("echo 1 > b; git add b; git commit -qm b") }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := handedOver(t, c.took)
			c.between(f)
			f.work.Sh("echo 3 > a")
			files := f.enter()
			defer files.FreezeAsEntered()()
			changed, err := files.Changed(t.Context(), "HEAD")
			expectPaths(t, "a", changed, err)
		})
	}
}
