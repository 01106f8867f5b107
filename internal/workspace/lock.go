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
	held, err := acquire(ctx, r.lockFile(name))
	if err != nil {
		return err
	}
	defer release(held)
	g := r.git
	g.Lock = held
	return do(g)
}

// acquire waits until it has locked the file that is at path.
func acquire(ctx context.Context, path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	for {
		f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		if err != nil {
			return nil, err
		}
		if err := awaitLock(ctx, f); err != nil {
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

func awaitLock(ctx context.Context, f *os.File) error {
	for pause := time.Millisecond; ; pause = min(2*pause, 20*time.Millisecond) {
		if err := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			return err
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
