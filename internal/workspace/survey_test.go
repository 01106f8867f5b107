package workspace

import (
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/gitrepo"
)

func TestSurveysShowWhatChangedBetweenThem(t *testing.T) {
	const files = "mkdir tests; for f in same edited deleted dirty lifted; do echo a > tests/$f; done"
	globs := []string{"tests", "!tests/lifted"}
	plain := gitrepo.Folder(t)
	plain.Sh(files)
	for _, checkout := range []gitrepo.Repo{plain, gitrepo.New(t, files)} {
		checkout.Sh("echo earlier > tests/dirty")
		before, err := TakeSurvey(t.Context(), checkout.Dir, checkout.Env, "HEAD", globs)
		must(t, err)
		moment := changeTime(checkout.Dir + "/tests/dirty")
		testkit.Await(t, "the files' clock to move on", func() bool {
			checkout.Sh("touch other")
			return changeTime(checkout.Dir + "/other").After(moment)
		})
		checkout.Sh("echo b | tee tests/edited tests/new > tests/lifted; rm tests/deleted; [ ! -d .git ] || git commit -qm hidden tests/edited")
		after, err := TakeSurvey(t.Context(), checkout.Dir, checkout.Env, before.Commit, globs)
		expectPaths(t, "tests/deleted tests/edited tests/new", after.Since(before), err)

		want := "tests/deleted tests/edited tests/new"
		if before.Commit == "" {
			want = "tests/edited tests/new" // Only git knows what was there.
		}
		touched, err := TouchedSince(t.Context(), checkout.Dir, checkout.Env, moment, globs)
		expectPaths(t, want, touched, err)
	}
}
