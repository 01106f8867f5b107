package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/git"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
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

func (r *Repo) moveNote() string { return r.lockFile("landing-move") }

// make moves the branch. The caller holds the landing lock, and g has it.
func (m move) make(ctx context.Context, r *Repo, g git.Git) error {
	if r.rebasing(m.Ref) {
		return errors.New("it is being rebased")
	}
	note, _ := json.Marshal(m) // It holds only text.
	if err := store.WriteFile(r.moveNote(), note); err != nil {
		return err
	}
	var err error
	if m.Checkout == "" {
		err = g.Run(ctx, "update-ref", "-m", "land", m.Ref, m.To, m.From)
	} else {
		g.Dir = m.Checkout
		err = fastForward(ctx, g, m.To)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.Exited() {
		_ = os.Remove(r.moveNote()) // Left, it finds nothing to finish.
	}
	return err
}

// finishMove deals with a move that was cut short. Its git is gone, or it would
// still hold the landing lock. What cannot be mended, git refuses the next move for.
func (r *Repo) finishMove(ctx context.Context, g git.Git) {
	info, err := os.Stat(r.moveNote())
	if err != nil {
		return
	}
	var m move
	note, _ := os.ReadFile(r.moveNote())
	if json.Unmarshal(note, &m) != nil {
		return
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
	_ = os.Remove(r.moveNote())
	ref, refErr := g.HeadRef(ctx)
	at, err := g.Commit(ctx, m.Ref)
	if errors.Join(refErr, err) != nil || m.Checkout == "" || ref != m.Ref || at != m.From {
		return
	}
	if adoptWritten(ctx, g, m.To) || begun {
		_ = m.make(ctx, r, g)
	}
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

// adoptWritten stages the files that a fast-forward had written when it was
// killed, which git would take for someone's work. It reports whether there were any.
func adoptWritten(ctx context.Context, g git.Git, to string) bool {
	dir, err := os.MkdirTemp("", "ralph-index-")
	if err != nil {
		return false
	}
	defer os.RemoveAll(dir) //nolint:errcheck // It is a temporary folder.
	g.Dir, err = g.Output(ctx, "rev-parse", "--show-toplevel")
	if err != nil {
		return false
	}
	target := g
	target.Index = filepath.Join(dir, "index")
	if target.Run(ctx, "read-tree", to) != nil || target.Run(ctx, "update-index", "-q", "--refresh") != nil {
		return false
	}
	unlike, unlikeErr := target.Paths(ctx, "diff-files", "--name-only", "-z")
	written, err := g.Paths(ctx, "diff-tree", "-r", "--name-only", "-z", "--diff-filter=d", "HEAD", to)
	slices.Sort(unlike)
	written = slices.DeleteFunc(written, func(path string) bool {
		_, found := slices.BinarySearch(unlike, path)
		return found
	})
	return errors.Join(unlikeErr, err) == nil && len(written) > 0 &&
		g.With(written).Run(ctx, "update-index", "--add", "--replace", "-z", "--stdin") == nil
}

func fastForward(ctx context.Context, g git.Git, to string) error {
	return g.Run(ctx, "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", to)
}
