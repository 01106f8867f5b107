package tasks

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/gofrs/flock"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

// errChanged means that a file was saved by someone else since it was read.
var errChanged = errors.New("the file keeps changing")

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

	d, err := readDocument(path)
	if err != nil {
		return err
	}
	var r reader
	read(&r, d)
	e, err := r.only(path, id)
	if err != nil || (e.Status == Done) == done {
		return err
	}
	if !reworded(title, e.Title) {
		return ErrReplaced
	}
	if !done {
		e.finish.with = e.openMark
	}
	return replace(target, d.raw, d.edited(e.finish))
}

// only returns the one task with that id, if its status can be written.
func (r *reader) only(source, id string) (found *entry, err error) {
	for _, e := range r.entries {
		if fold(e.ID) != fold(id) {
			continue
		}
		if found != nil {
			return nil, fmt.Errorf("%s:%d: duplicate task id %q; the first is at %s:%d", e.File, e.Line, id, found.File, found.Line)
		}
		found = e
	}
	switch {
	case found != nil && found.finish != (edit{}):
		return found, nil
	case len(r.problems) > 0:
		return nil, r.err()
	default:
		return nil, fmt.Errorf("%s has no such task", source)
	}
}

// replace puts content in place of the file at path, if its content is still old. It needs the folder's lock.
func replace(path string, old, content []byte) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	err = store.Replace(path, func(draft string) error {
		if err := writeLike(info, draft, content); err != nil {
			return err
		}
		// An editor takes no lock, so look once more, after the slow part.
		if now, err := os.ReadFile(path); err != nil || !bytes.Equal(now, old) {
			return fmt.Errorf("%s: %w", path, errChanged)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return store.SyncFolder(filepath.Dir(path))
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
