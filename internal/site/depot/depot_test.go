package depot

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/site/bus"
	"github.com/ralphfactory/ralph-factory/internal/site/cluster"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/gitrepo"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// withHosts calls test with two hosts that share nothing but a server on loopback.
func withHosts(t *testing.T, test func(a, b Depot)) {
	t.Helper()
	err := bus.Visit(t.Context(), store.Dir(t.TempDir()), zerolog.Nop(), func(conn *nats.Conn) error {
		host := func() Depot {
			do := func(ctx context.Context, work func(context.Context, *nats.Conn) error) error { return work(ctx, conn) }
			return Depot{Files: &cluster.Files{Factory: "test", Do: do}, Store: store.Dir(t.TempDir()), Env: testkit.Env(t)}
		}
		test(host(), host())
		return nil
	})
	must(t, err)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestWorktreeTravelsWithItsCommitsAndItsFiles(t *testing.T) {
	withHosts(t, func(a, b Depot) {
		ctx, home := t.Context(), gitrepo.New(t, "echo '*.out' > .gitignore")
		base := home.Sh("git rev-parse HEAD")
		repo, err := workspace.Open(ctx, home.Dir, home.Env)
		must(t, err)
		must(t, a.SendBase(ctx, repo, base))
		tree := repo.Tree("p", "ralph/p")
		must(t, tree.Make(ctx, base))
		home.In(tree.Root()).Sh("echo 1 > committed; git add -A; git commit -qm work; echo 2 > loose; echo 3 | tee declared.out > other.out")
		first, err := a.Save(ctx, tree, "p", base, beads.Checkpoint{Stay: 1, Ignored: []string{"declared.out"}}, beads.Checkpoint{})
		must(t, err)

		mirror, err := b.Mirror(ctx, "home", "")
		must(t, err)
		must(t, b.FetchBase(ctx, mirror, base, []string{strings.Repeat("1", len(base))})) // That task changed nothing.
		arrived := mirror.Tree("p", "ralph/p")
		must(t, b.Restore(ctx, arrived, first, 2))
		there := home.In(arrived.Root())
		there.Expect("git log -1 --format=%s; git status --porcelain; ls", "work\nA  loose\ncommitted\ndeclared.out\nloose")

		there.Sh("echo later > loose")
		must(t, b.Restore(ctx, arrived, first, 2))
		there.Expect("cat loose", "later") // The tree is ahead of its checkpoint.

		second, err := b.Save(ctx, arrived, "p", base, beads.Checkpoint{Stay: 2}, first)
		must(t, err)
		must(t, a.Restore(ctx, tree, second, 3))
		home.In(tree.Root()).Expect("cat loose", "later")

		must(t, a.Forget(ctx, map[string]bool{"p": true}, map[string]bool{second.Bundle: true}))
		must(t, a.Fetch(ctx, repo, second))
		if err := a.Fetch(ctx, repo, first); !errors.Is(err, fs.ErrNotExist) {
			t.Error("the earlier checkpoint is not forgotten:", err)
		}
	})
}

func TestLogArrivesInPieces(t *testing.T) {
	withHosts(t, func(a, b Depot) {
		log := Log{Pipeline: "p", Step: "s", Job: 1}
		s := shipper{Depot: a, log: log}
		for _, content := range []string{"one\n", "one\n", "one\ntwo\n"} {
			testkit.Write(t, a.Store.Log("p", 1, "s"), content)
			must(t, s.ship(t.Context()))
			must(t, b.FetchLog(t.Context(), log))
			if got := testkit.Read(b.Store.Log("p", 1, "s")); got != content {
				t.Errorf("got %q, want %q", got, content)
			}
		}
	})
}

func TestRulesAreThoseLastSent(t *testing.T) {
	withHosts(t, func(a, b Depot) {
		home := project.Project(t.TempDir())
		testkit.Write(t, home.Path(".env"), "secret")
		for _, content := range []string{"first", "second"} {
			testkit.Write(t, home.Path(project.FactoryRules), content)
			must(t, a.SendRules(t.Context(), "home", home))
			rules, err := b.Rules(t.Context(), "home")
			must(t, err)
			if got := testkit.Read(rules.Path(project.FactoryRules)) + testkit.Read(rules.Path(".env")); got != content {
				t.Errorf("got %q, want %q", got, content)
			}
		}
	})
}
