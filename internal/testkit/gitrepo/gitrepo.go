// Package gitrepo makes git repositories for tests.
package gitrepo

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// Repo is a folder with an environment that holds nothing of the machine's own.
type Repo struct {
	t   testing.TB
	Dir string
	Env []string
}

// New returns a repository on the branch main, whose one commit holds the files that a script makes.
func New(t testing.TB, script string) Repo {
	t.Helper()
	r := Folder(t)
	r.Sh("git init -qb main\n" + script + "\ngit add -A; git commit -qm start --allow-empty")
	return r
}

// Folder returns an empty folder that is no repository yet.
func Folder(t testing.TB) Repo {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return Repo{t, dir, append(testkit.Env(t), "GIT_CEILING_DIRECTORIES="+filepath.Dir(dir),
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@localhost", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@localhost")}
}

// In returns the same environment in another folder.
func (r Repo) In(dir string) Repo {
	r.Dir = dir
	return r
}

// Sh runs a script that must succeed, and returns what it printed, trimmed.
func (r Repo) Sh(script string) string {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "sh", "-ec", script)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = r.Dir, r.Env, &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Expect fails the test unless a script prints what is wanted.
func (r Repo) Expect(script, want string) {
	r.t.Helper()
	if got := r.Sh(script); got != want {
		r.t.Errorf("%s printed %q, want %q", script, got, want)
	}
}

// Damage makes an object of the repository unreadable.
func (r Repo) Damage(object string) {
	r.t.Helper()
	r.Sh(fmt.Sprintf("file=$(git rev-parse --git-path objects)/%s/%s; rm -f $file; echo damaged > $file", object[:2], object[2:]))
}
