package git

import (
	"context"
	"errors"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/gitrepo"
)

func TestStoppedGitLeavesNeitherProcessNorLock(t *testing.T) {
	repo := gitrepo.New(t, "echo a > a")
	repo.Sh(`echo b > a; mkdir -p .git/hooks; printf '#!/bin/sh\nsleep 300 & echo $! > pid; wait\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`)
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- Git{Dir: repo.Dir, Env: repo.Env}.Run(ctx, "commit", "-am", "hangs") }()
	pid := testkit.AwaitPID(t, repo.Dir+"/pid")
	stop()
	if err := <-done; !errors.Is(err, context.Canceled) || Refused(err) || testkit.Alive(pid) {
		t.Errorf("error: %v; the hook's child lives: %v", err, testkit.Alive(pid))
	}
	repo.Expect("find .git -name '*.lock'", "")
}

func TestLingerOutlastsItsParentUntilItIsHurried(t *testing.T) {
	hurry := make(chan struct{})
	parent, stop := context.WithCancelCause(For(t.Context(), Caller{Owner: proc.NewOwner(t.Name()), Hurry: hurry}))
	ctx, cancel := Linger(parent)
	defer cancel()
	cause := errors.New("stopped")
	stop(cause)
	if ctx.Err() != nil {
		t.Fatal("it ended with its parent")
	}
	close(hurry)
	<-ctx.Done()
	if !errors.Is(context.Cause(ctx), cause) {
		t.Error(context.Cause(ctx))
	}
}
