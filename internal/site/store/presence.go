package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// A worker shows that it exists by holding a lock on a file of its own. The
// system drops the lock the moment the process dies, and keeps it through a
// suspend or a busy spell, so there is no timeout to get wrong.

func (d Dir) presence(worker string) string { return d.path("workers", worker) }

// Enter makes a worker [Dir.Alive] until leave is called or the process ends.
func (d Dir) Enter(worker string) (leave func() error, err error) {
	lock := flock.New(d.presence(worker))
	if err := os.MkdirAll(filepath.Dir(lock.Path()), 0o700); err != nil {
		return nil, err
	}
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	return func() error { return errors.Join(os.Remove(lock.Path()), lock.Unlock()) }, nil
}

// Alive reports whether a worker exists, and tidies up after one that died.
// In doubt it says yes, since a false no would run the worker's steps twice.
func (d Dir) Alive(worker string) bool {
	lock := flock.New(d.presence(worker), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if free {
		_ = os.Remove(lock.Path()) // A file that stays gives the same answer next time.
		_ = lock.Unlock()
	}
	return !free && !errors.Is(err, fs.ErrNotExist)
}
