package store

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Format is the newest format of a state folder and of its journal's records.
// The folder's file of that name holds the newest that may be found in it.
const Format = 2

// format returns the number in that file, or 0 if none can be read.
func (d Dir) format() int {
	data, _ := os.ReadFile(d.path("format"))
	found, _ := strconv.Atoi(strings.TrimSpace(string(data)))
	return found
}

// RaiseFormat durably marks the folder as one of [Format], so that an earlier
// release refuses it. It must come before the first record of that format, and
// no sooner: a store that has only been read stays open to the release that wrote it.
func (d Dir) RaiseFormat() error {
	if d.format() >= Format {
		return nil
	}
	err := Replace(d.path("format"), func(draft string) error {
		file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_SYNC, 0o600)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintln(file, Format)
		return errors.Join(err, file.Close())
	})
	if err == nil {
		err = SyncFolder(string(d))
	}
	if err != nil {
		return fmt.Errorf("raise the state folder's format: %w", err)
	}
	return nil
}
