package git

import (
	"context"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit/gitrepo"
)

func TestNoDiffersFromCouldNotTell(t *testing.T) {
	repo := gitrepo.New(t, "")
	first := repo.Sh("git rev-parse HEAD")
	second := repo.Sh("git commit -qm second --allow-empty; git rev-parse HEAD")
	damaged := repo.Sh("git commit-tree -m damaged -p HEAD HEAD^{tree}")
	beyond := repo.Sh("git commit-tree -m beyond -p " + damaged + " HEAD^{tree}")
	repo.Damage(damaged)
	absent := strings.Repeat("1", len(first))
	g, nowhere := Git{Dir: repo.Dir, Env: repo.Env}, Git{Dir: t.TempDir(), Env: repo.Env, Top: true}
	stopped, stop := context.WithCancel(t.Context())
	stop()

	answer := func(value any, err error) any {
		if err != nil {
			return "cannot tell"
		}
		return value
	}
	ctx := t.Context()
	for name, c := range map[string]struct{ got, want any }{
		"a branch":                     {answer(g.Commit(ctx, "main")), second},
		"no such branch":               {answer(g.Commit(ctx, "refs/heads/other")), ""},
		"no such commit":               {answer(g.Commit(ctx, absent)), ""},
		"a damaged commit":             {answer(g.Commit(ctx, damaged)), "cannot tell"},
		"a commit, with no repository": {answer(nowhere.Commit(ctx, "main")), "cannot tell"},
		"a commit, when stopped":       {answer(g.Commit(stopped, "main")), "cannot tell"},
		"an ancestor":                  {answer(g.Contains(ctx, second, first)), true},
		"a descendant":                 {answer(g.Contains(ctx, first, second)), false},
		"a history that is not there":  {answer(g.Contains(ctx, absent, first)), "cannot tell"},
		"a damaged history":            {answer(g.Contains(ctx, beyond, first)), "cannot tell"},
		"an ancestor, when stopped":    {answer(g.Contains(stopped, second, first)), "cannot tell"},
		"the branch of HEAD":           {answer(g.HeadRef(ctx)), "refs/heads/main"},
		"HEAD, with no repository":     {answer(nowhere.HeadRef(ctx)), "cannot tell"},
		"a key that is not set":        {answer(g.Lookup(ctx, "config", "--get", "no.such")), ""},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestErrorNamesTheCommandAndQuotesGit(t *testing.T) {
	repo := gitrepo.New(t, "")
	err := Git{Dir: repo.Dir, Env: repo.Env}.Run(t.Context(), "-c", "a.b=c", "checkout", "elsewhere")
	if !Refused(err) || !strings.HasPrefix(err.Error(), "git checkout: ") || !strings.Contains(err.Error(), "elsewhere") {
		t.Error(err)
	}
}

func TestEnvironmentCannotPointAtAnotherRepository(t *testing.T) {
	repo, other := gitrepo.New(t, "mkdir below"), gitrepo.New(t, "")
	g := Git{Dir: repo.Dir, Env: append(repo.Env, "GIT_DIR="+other.Dir+"/.git", "GIT_WORK_TREE="+other.Dir)}
	if top, err := g.Output(t.Context(), "rev-parse", "--show-toplevel"); top != repo.Dir {
		t.Errorf("it works in %q: %v", top, err)
	}
	g.Dir, g.Top = repo.Dir+"/below", true
	if top, err := g.Output(t.Context(), "rev-parse", "--show-toplevel"); err == nil {
		t.Errorf("a folder that should be a top used the repository at %s", top)
	}
}
