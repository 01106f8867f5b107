package workspace

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// ErrMoved says that a target is no longer at the commit that a merge was made for.
var ErrMoved = errors.New("it has moved meanwhile")

// Target is something that work is merged into.
type Target interface {
	// Locked calls do when it is the caller's turn to merge into it.
	Locked(ctx context.Context, do func() error) error
	// Head returns its commit, or "" if it does not exist.
	Head(ctx context.Context) (string, error)
	// FastForward moves it from its head to a commit that holds that, or returns
	// [ErrMoved]. It refuses rather than overwrite anyone's uncommitted files.
	FastForward(ctx context.Context, from, to string) error
}

// Branch returns one of the user's branches as a target.
func (r *Repo) Branch(name string) Target { return &branch{r, "refs/heads/" + name} }

type branch struct {
	repo *Repo
	ref  string
}

// Locked only spares merges and checks that would have to be made again, so a suspended
// factory can lose its turn. What keeps the branch safe is the short lock of each move.
func (b *branch) Locked(ctx context.Context, do func() error) error {
	return takeTurn(ctx, b.repo.lockFile("landing-turn"), func() error {
		if err := b.whole(ctx, func(git.Git) error { return nil }); err != nil {
			return err
		}
		return do()
	})
}

// whole calls do under the lock of moves, once any move that was cut short is finished.
func (b *branch) whole(ctx context.Context, do func(git.Git) error) error {
	return b.repo.locked(ctx, "landing", func(g git.Git) error {
		if err := finishMove(ctx, b.repo, g); err != nil {
			return err
		}
		return do(g)
	})
}

func (b *branch) Head(ctx context.Context) (string, error) { return b.repo.git.Commit(ctx, b.ref) }

// FastForward goes through the checkout that the branch is in, if it is in one.
func (b *branch) FastForward(ctx context.Context, from, to string) error {
	return b.whole(ctx, func(g git.Git) error {
		if head, err := b.Head(ctx); err != nil || head != from {
			return cmp.Or(err, ErrMoved)
		}
		m := move{Ref: b.ref, From: from, To: to, Checkout: b.repo.top()}
		ref, err := g.HeadRef(ctx)
		if err == nil && ref != b.ref {
			err = b.repo.locked(ctx, listLock, func(g git.Git) (err error) {
				m.Checkout, err = g.Output(ctx, "for-each-ref", "--format=%(worktreepath)", b.ref)
				return err
			})
		}
		if err != nil {
			return err
		}
		return m.make(ctx, b.repo, g)
	})
}

// Withdrawn returns the last commit that a pipeline's work has from one of the user's branches, if
// the user has taken it off that branch since, and else "". Merging the work would put it back. One that
// was only rebased does not count. Base is the commit that the pipeline began at.
func Withdrawn(ctx context.Context, g git.Git, name, base, work string) (string, error) {
	ref := "refs/heads/" + name
	fork, err := g.Lookup(ctx, "merge-base", "--fork-point", ref, work)
	if err != nil {
		return "", err
	}
	if fork == "" { // The branch's log does not go back so far.
		if kept, err := g.Contains(ctx, work, base); !kept {
			return "", err
		}
		fork = base
	}
	unmatched, err := g.Output(ctx, "cherry", ref, fork)
	if !strings.Contains(unmatched, "+") {
		return "", err
	}
	return fork, nil
}
