package scratch_test

import (
	"slices"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/proof/scratch"
	"github.com/ralphfactory/ralph-factory/internal/testkit/gitrepo"
)

func TestACopyHasTheDependenciesAndItsOwnCode(t *testing.T) {
	r := gitrepo.New(t, `
		printf '%s\n' node_modules .venv local.js > .gitignore
		mkdir -p src node_modules/real node_modules/planted .venv/lib
		echo old > src/a; echo hidden > local.js
		echo {} > node_modules/real/package.json; echo hidden > node_modules/planted/index.js; ln -s ../src node_modules/own
		touch .venv/pyvenv.cfg; echo $PWD/src > .venv/lib/own.pth`)
	r.Sh("echo new > src/a; git commit -qam new; git tag -am one v1")
	outside := gitrepo.Folder(t)
	outside.Sh("mkdir -p lib/python3/site-packages; echo " + r.Dir + "/src > lib/python3/site-packages/own.pth")

	c := scratch.Copy{Git: git.Git{Dir: r.Dir, Env: r.Env}, Under: t.TempDir()}
	for _, step := range [][2]string{{"HEAD~", "old"}, {"HEAD", "new"}} {
		if _, err := c.Switch(t.Context(), step[0]); err != nil {
			t.Fatal(err)
		}
		in := r.In(c.Dir())
		in.Expect("git describe; git log -1 --format=%s main", "v1\nnew")
		in.Expect("cat src/a node_modules/own/a $(cat .venv/lib/own.pth)/a | sort -u", step[1])
		in.Expect("ls . node_modules; git log -1 --format=%s; touch litter; echo spoilt > src/a", ".:\nnode_modules\nsrc\n\nnode_modules:\nown\nreal\nnew")
	}
	env := c.Env(func(name string) string { return map[string]string{"VIRTUAL_ENV": outside.Dir}[name] })
	if want := "PYTHONPATH=" + c.Dir() + "/src"; !slices.Contains(env, want) {
		t.Errorf("the environment %q lacks %s", env, want)
	}
	if left, err := scratch.LeftOut(t.Context(), c.Git); err != nil || !slices.Equal(left, []string{"local.js"}) {
		t.Errorf("left out %q, %v", left, err)
	}
	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
	r.Expect("git status --short; cat src/a node_modules/real/package.json; ls "+c.Under, "new\n{}")
}
