package workspace

import (
	"slices"
	"testing"
)

func TestWhatIsStagedAfterASnapshotIsWhatTheFilesHold(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ after, show, want string }{
		"no edit":                      {"true", "git show :a", "2"},
		"the same size and time":       {"touch -r a ../t; echo 3 > a; touch -r ../t a", "git show :a", "3"},
		"an edit that is taken back":   {"echo 1 > a", "git show :a", "1"},
		"a mode":                       {"chmod +x a", "git ls-files -s a | cut -c-6", "100755"},
		"a file that is gone again":    {"rm crlf", "git ls-files", ".gitattributes\na"},
		"another way to store the old": {"echo '* text' > .gitattributes", "git cat-file -s :crlf", "2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, "echo 1 > a")
			f.work.Sh(`echo 2 > a; printf 'x\r\n' > crlf; touch -t 200001010000 crlf; echo '* -text' > .gitattributes`)
			_, err := f.tree.Files.Snapshot(t.Context())
			must(t, err)
			f.work.Sh(c.after)
			_, _, err = f.tree.Files.Stage(t.Context())
			must(t, err)
			if got := f.work.Sh(c.show); got != c.want {
				t.Errorf("%s prints %q, want %q", c.show, got, c.want)
			}
			expectPaths(t, "", f.tree.Files.index().files(latestPrefix), nil)
		})
	}
}

func TestListHasTheProjectsFilesThatAreNotIgnored(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "mkdir app apple; touch app/old apple/other; echo '*.log' > .gitignore")
	f.work.Sh("touch app/new app/a.log top")
	repo, err := Open(t.Context(), f.checkout.Dir+"/app", f.checkout.Env)
	must(t, err)
	paths, err := repo.Tree(f.tree.Name, f.tree.Branch).Files.List(t.Context())
	slices.Sort(paths)
	expectPaths(t, "new old", paths, err)
}

func TestASecondBackdatedEditOfTheSameSizeIsSeen(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "echo 0 > a")
	for _, content := range []string{"1", "2", "3"} {
		f.work.Sh("echo " + content + " > a; touch -t 198510260000 a")
		_, _, err := f.tree.Files.Stage(t.Context())
		must(t, err)
		f.work.Expect("git commit -qm step; git show HEAD:a", content)
	}
}

func TestARepositoryInATrackedFolderOutlivesItsTree(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "mkdir web; echo a > web/a")
	var aside string
	f.repo.OnAside = func(folder string) { aside = folder }
	f.work.Sh("cd web; git init -q; git commit -qm own --allow-empty")
	must(t, f.tree.Remove(t.Context()))
	f.checkout.In(aside).Expect("git log --format=%s", "own")
}
