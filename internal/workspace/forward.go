package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// move is the fast-forward of one of the user's branches. It is noted while git
// works, so that the next landing can finish it if git is killed.
type move struct {
	Ref, From, To string
	// Checkout is where the branch is checked out, or "".
	Checkout string
}

const (
	// moveTime is how long after a move began a lock file is taken for that move's.
	moveTime = 10 * time.Second
	// lockLife is longer than an editor's git holds a lock in passing.
	lockLife = time.Second
)

func moveNote(r *Repo) string { return r.lockFile("landing-move") }

// make moves the branch. The caller holds the lock of moves, and g has it.
func (m move) make(ctx context.Context, r *Repo, g git.Git) error {
	if (&branch{r, m.Ref}).rebasing() {
		return errors.Join(errors.New("it is being rebased"), os.RemoveAll(moveNote(r)))
	}
	if err := writeJSON(moveNote(r), m); err != nil {
		return err
	}
	began := changeTime(moveNote(r))
	// A checkout that is half updated is worse than a late stop.
	moving, cancel := git.Linger(ctx)
	defer cancel()
	var err error
	if m.Checkout == "" {
		err = g.Run(moving, "update-ref", "-m", "land", m.Ref, m.To, m.From)
	} else {
		g.Dir = m.Checkout
		err = fastForward(moving, g, m.To)
	}
	looking, cancel := git.Linger(ctx)
	defer cancel()
	if err != nil {
		if at, _ := g.Commit(looking, m.Ref); at == m.To { // Only a hook that runs afterwards has failed.
			err = nil
		}
	}
	switch {
	case err != nil && m.Checkout != "" && len(m.touched(looking, g, began)) > 0:
		return fmt.Errorf("%w\nThe checkout is half updated. Leave its files as they are: the next landing finishes the update", err)
	case err == nil || git.Refused(err):
		_ = os.Remove(moveNote(r)) // Left, it finds nothing to finish.
	}
	return err
}

// touched returns the files of the move that have been written since it began. G is at the checkout's top.
func (m move) touched(ctx context.Context, g git.Git, began time.Time) []string {
	paths, _ := g.Paths(ctx, "diff-tree", "-r", "--name-only", "-z", m.From, m.To) // If git cannot tell, it cannot mend either.
	return slices.DeleteFunc(paths, func(path string) bool {
		file := filepath.Join(g.Dir, path)
		return !isFile(file) || changeTime(file).Before(began)
	})
}

// finishMove deals with a move that was cut short. Its git is gone, or it would still
// hold the lock of moves. What cannot be mended, git refuses the next move for.
func finishMove(ctx context.Context, r *Repo, g git.Git) error {
	var m move
	info, err := os.Stat(moveNote(r))
	if err != nil || !readJSON(moveNote(r), &m) {
		return nil //nolint:nilerr // There is no note of one.
	}
	locks := []string{m.Ref}
	if m.Checkout != "" {
		g.Dir, locks = m.Checkout, append(locks, checkoutFiles...)
	}
	begun := false
	for _, name := range locks {
		path, err := g.Output(ctx, "rev-parse", "--path-format=absolute", "--git-path", name)
		begun = err == nil && removeLock(gitLock(path), info.ModTime()) || begun
	}
	ref, refErr := g.HeadRef(ctx)
	at, atErr := g.Commit(ctx, m.Ref)
	top, topErr := g.Output(ctx, "rev-parse", "--show-toplevel")
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if errors.Join(refErr, atErr, topErr) != nil || m.Checkout == "" || ref != m.Ref || at != m.From {
		return os.Remove(moveNote(r))
	}
	g.Dir, m.Checkout = top, top
	begun = m.removeCutShort(ctx, g, info.ModTime()) || begun
	adopted, err := adoptWritten(ctx, g, m.To)
	switch {
	case err != nil:
	case adopted || begun:
		err = m.make(ctx, r, g)
	default:
		return os.Remove(moveNote(r))
	}
	if err == nil || !exists(moveNote(r)) {
		return nil //nolint:nilerr // Git has refused the move, and written nothing.
	}
	// Another move would take the note's place, and the half-written files would pass for the user's.
	return fmt.Errorf("finish the update of the checkout that an earlier landing began: %w", err)
}

// removeCutShort removes the files of which the move has written only the beginning, as on a full disk. It reports whether there were any.
func (m move) removeCutShort(ctx context.Context, g git.Git, began time.Time) (removed bool) {
	for _, path := range m.touched(ctx, g, began) {
		file := filepath.Join(g.Dir, path)
		written, readErr := os.ReadFile(file)
		whole, err := fileAt(ctx, g, m.To, path)
		if errors.Join(readErr, err) == nil && whole != "" && strings.HasPrefix(whole, string(written)) {
			removed = os.Remove(file) == nil || removed
		}
	}
	return removed
}

// removeLock removes a lock file if it dates from a move that began at that time.
func removeLock(path string, began time.Time) bool {
	lock, err := os.Stat(path)
	if err != nil || lock.ModTime().Before(began) || lock.ModTime().After(began.Add(moveTime)) {
		return false
	}
	time.Sleep(min(lockLife, lockLife-time.Since(lock.ModTime())))
	now, err := os.Stat(path)
	return err == nil && now.ModTime().Equal(lock.ModTime()) && os.Remove(path) == nil
}

// adoptWritten stages the files that a fast-forward had written when it was cut short, which
// git would take for someone's work. It reports whether there were any. G is at a checkout's top.
func adoptWritten(ctx context.Context, g git.Git, to string) (bool, error) {
	dir, err := os.MkdirTemp("", "ralph-index-")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is a temporary folder.
	target := g
	target.Index = filepath.Join(dir, "index")
	for _, args := range [][]string{{"read-tree", to}, {"update-index", "-q", "--refresh"}} {
		if err := target.Run(ctx, args...); err != nil {
			return false, err
		}
	}
	unlike, unlikeErr := target.Paths(ctx, "diff-files", "--name-only", "-z")
	written, err := g.Paths(ctx, "diff-tree", "-r", "--name-only", "-z", "--diff-filter=d", "HEAD", to)
	slices.Sort(unlike)
	written = slices.DeleteFunc(written, func(path string) bool {
		_, found := slices.BinarySearch(unlike, path)
		return found
	})
	if err := errors.Join(unlikeErr, err); err != nil || len(written) == 0 {
		return false, err
	}
	return true, g.With(written).Run(ctx, "update-index", "--add", "--replace", "-z", "--stdin")
}

func fastForward(ctx context.Context, g git.Git, to string) error {
	return g.Run(ctx, "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", to)
}
