package store

import (
	"errors"
	"os"
	"path/filepath"
)

// Replace has fill make a draft beside path, and then moves that into place.
// The draft's name is fixed, so that what a kill leaves among a user's files goes
// with the next call. Calls for one path must therefore not overlap.
func Replace(path string, fill func(draft string) error) error {
	draft := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".ralph-draft")
	_ = os.Remove(draft)   // If it stays, fill says so.
	defer os.Remove(draft) //nolint:errcheck // It is there only after another error.
	if err := fill(draft); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

// SyncFolder makes the renames in a folder durable.
func SyncFolder(path string) error {
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
