package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ralphfactory/ralph-factory/internal/git"
)

// lockFile is where the repository's lock of that name is kept.
func (r *Repo) lockFile(name string) string { return filepath.Join(r.common, "ralph-locks", name) }

// locked calls do with git in the project's checkout, under the repository's lock
// of that name, which holds in all processes. That git keeps the lock if this
// process is killed, so that a successor does not cut in on it.
//
// Only the holder may delete the lock's file, as the last thing that it does.
func (r *Repo) locked(ctx context.Context, name string, do func(git.Git) error) error {
	held, err := acquire(ctx, r.lockFile(name), func(*os.File) bool { return false })
	if err != nil {
		return err
	}
	defer release(held)
	g := r.git
	g.Lock = held
	return do(g)
}

const (
	// pulse is how often the holder of a turn shows that it is running.
	pulse = 500 * time.Millisecond
	// patience is how long after its last pulse a holder loses its turn.
	patience = 10 * pulse
)

// takeTurn calls do under the lock at path. It takes the lock from a holder that
// has stopped, as under Ctrl-Z, so do must be safe even if another has its turn too.
func takeTurn(ctx context.Context, path string, do func() error) error {
	waiting := time.Now()
	held, err := acquire(ctx, path, func(f *os.File) bool {
		info, err := f.Stat()
		current, _ := isAt(f, path)
		if current && err == nil && min(time.Since(info.ModTime()), time.Since(waiting)) > patience {
			return os.Remove(path) == nil
		}
		return !current
	})
	if err != nil {
		return err
	}
	defer release(held)
	beating, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	go func() {
		for beating.Err() == nil {
			now := time.Now()
			_ = os.Chtimes(path, now, now) // At worst a merge is made twice.
			time.Sleep(pulse)
		}
	}()
	return do()
}

// acquire waits until it has locked the file that is at path. It stops waiting for a
// file, and opens the path again, when replaced says so.
func acquire(ctx context.Context, path string, replaced func(*os.File) bool) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	for {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return nil, err
		}
		if err := awaitLock(ctx, f, replaced); err != nil {
			return nil, errors.Join(err, f.Close())
		}
		// If the last holder has deleted the file, a lock on it keeps no newcomer out.
		current, err := isAt(f, path)
		if current {
			return f, nil
		}
		release(f)
		if err != nil {
			return nil, err
		}
	}
}

func awaitLock(ctx context.Context, f *os.File, replaced func(*os.File) bool) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			return err
		}
		if replaced(f) {
			return nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// isAt reports whether path still names an open file.
func isAt(f *os.File, path string) (bool, error) {
	named, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	open, err := f.Stat()
	return err == nil && os.SameFile(open, named), err
}

func release(f *os.File) {
	_ = unix.Flock(int(f.Fd()), unix.LOCK_UN) // Closing alone would leave the lock to a hook's children.
	_ = f.Close()
}
