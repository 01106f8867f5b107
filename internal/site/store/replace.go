package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

// The functions here need the store's lock, and no server on the store.

// CopyJournal copies the journal into a new folder of the store's, and returns that.
func (d Dir) CopyJournal(now time.Time) (Dir, error) {
	path, err := os.MkdirTemp(string(d), now.Format("damaged-2006-01-02-"))
	if err != nil {
		return "", err
	}
	kept := Dir(path)
	if err = kept.Create(); err == nil && exists(d.Streams()) {
		err = os.CopyFS(kept.Streams(), os.DirFS(d.Streams()))
	}
	if mark, unread := os.ReadFile(d.Mark()); err == nil && unread == nil {
		err = WriteFile(kept.Mark(), mark)
	}
	if err != nil {
		return "", errors.Join(fmt.Errorf("copy the journal: %w", err), os.RemoveAll(path))
	}
	return kept, nil
}

// ReplaceJournal has fill write a journal in an empty store, and then puts that
// in the place of this store's. If fill fails, nothing has changed.
func (d Dir) ReplaceJournal(fill func(Dir) error) (err error) {
	draft := Dir(d.path("draft"))
	if err := os.RemoveAll(string(draft)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(string(draft))) }()
	if err := draft.Create(); err != nil {
		return err
	}
	if err := fill(draft); err != nil {
		return err
	}
	if err := d.RaiseFormat(); err != nil {
		return err
	}
	if err := os.Rename(string(draft), string(d.successor())); err != nil {
		return err
	}
	return d.Settle()
}

// successor is a store whose journal is whole, and is to replace this one's.
func (d Dir) successor() Dir { return Dir(d.path("successor")) }

// Settle finishes a [Dir.ReplaceJournal] that was cut short. It must come
// before any look at the journal, and can itself be cut short at any point.
func (d Dir) Settle() error {
	next := d.successor()
	if !exists(string(next)) {
		return nil
	}
	err := SyncFolder(string(d))
	if err == nil && exists(next.Streams()) {
		if err = os.RemoveAll(d.Streams()); err == nil {
			err = os.Rename(next.Streams(), d.Streams())
		}
	}
	if err == nil && exists(next.Mark()) {
		err = os.Rename(next.Mark(), d.Mark())
	}
	if err == nil {
		err = SyncFolder(string(d))
	}
	if err != nil {
		return fmt.Errorf("put the new journal in place: %w", err)
	}
	return os.RemoveAll(string(next))
}

// Logged returns the ids of the pipelines that have logs here.
func (d Dir) Logged() (pipelines []string) {
	entries, _ := os.ReadDir(d.path("logs")) // There may be none.
	for _, e := range entries {
		if e.IsDir() {
			pipelines = append(pipelines, e.Name())
		}
	}
	return pipelines
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
