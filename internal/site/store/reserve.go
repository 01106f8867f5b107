package store

import (
	"errors"
	"os"
	"syscall"
)

// reserveSize is more than opening the store takes.
const reserveSize = 512 << 10

func (d Dir) reserve() string { return d.path("reserve") }

// KeepReserve sets some room on the disk aside for [WithReserve], if there is room.
func (d Dir) KeepReserve() {
	if !exists(d.reserve()) {
		_ = WriteFile(d.reserve(), make([]byte, reserveSize)) // Without it a full disk must be cleared by hand.
	}
}

// WithReserve calls do. If that finds the disk full, it gives up the folder's reserve and calls do again.
func WithReserve[T any](d Dir, do func() (T, error)) (T, error) {
	result, err := do()
	if (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)) && os.Remove(d.reserve()) == nil {
		return do()
	}
	return result, err
}
