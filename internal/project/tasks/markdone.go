package tasks

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/gofrs/flock"
)

// errChanged means that a file was saved by someone else since it was read.
var errChanged = errors.New("the file keeps changing")

var errNoSuchTask = errors.New("has no such task")

// untilUnchanged calls write again for as long as someone else saves the file under it, within reason.
func untilUnchanged(write func() error) error {
	const tries = 10
	err := errChanged
	for try := 0; try < tries && errors.Is(err, errChanged); try++ {
		err = write()
	}
	return err
}

// reworded reports whether two titles are near enough to belong to one task.
func reworded(a, b string) bool {
	a, b = fold(a), fold(b)
	return strings.Contains(a, b) || strings.Contains(b, a) ||
		2*levenshtein.ComputeDistance(a, b) <= max(utf8.RuneCountInString(a), utf8.RuneCountInString(b))
}

// setDoneInFile locks the file at path, has read find the task in it, and rewrites the task's mark.
func setDoneInFile(path string, read func(*reader, *document), id, title string, done bool) error {
	ledgers.Lock()
	defer ledgers.Unlock()
	if _, e, err := unmarked(path, read, id, title, done); e == nil {
		return err
	}
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	// The lock is on the folder: it outlasts the file's replacement, and leaves nothing behind.
	lock := flock.New(filepath.Dir(target), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close() //nolint:errcheck // The lock goes with the descriptor in any case.

	l, e, err := unmarked(path, read, id, title, done)
	if e == nil {
		return err
	}
	edits := e.finish
	if !done {
		edits = e.reopen
	}
	err = l.write(target, edits)
	e.Status = Done
	if err != nil || !done || e.absorbed {
		delete(ledgers.byPath, path)
	}
	return err
}

// unmarked returns the task with that id and its ledger, or a nil task if it needs no change or cannot have it.
func unmarked(path string, read func(*reader, *document), id, title string, done bool) (*ledger, *entry, error) {
	l, err := openLedger(path, read)
	if err != nil {
		return nil, nil, err
	}
	switch e, err := l.only(id); {
	case err != nil || (e.Status == Done) == done:
		return nil, nil, err
	case !reworded(title, e.Title):
		return nil, nil, ErrReplaced
	case l.info != nil && (!done || e.absorbed): // The ledger's own writes may have moved its marks.
		delete(ledgers.byPath, path)
		return unmarked(path, read, id, title, done)
	default:
		return l, e, nil
	}
}

// writeLike writes and syncs a new file, with the mode and owner of another file.
func writeLike(other fs.FileInfo, path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if owner, ok := other.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(owner.Uid), int(owner.Gid)) // Not every user may.
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Chmod(other.Mode().Perm()), file.Sync(), file.Close())
}
