package journal

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Mark is a file, outside the stream, that holds the number of an event known
// to be committed. The server silently cuts a stream short at a damaged block,
// and the mark is how that is noticed.
//
// It is written after the commit and not synced, so it is only a lower bound.
type Mark string

// Read returns the mark, or 0 if there is none that can be read.
func (m Mark) Read() uint64 {
	data, _ := os.ReadFile(string(m))
	seq, _ := strconv.ParseUint(strings.TrimSpace(string(data)), 10, 64)
	return seq
}

// writeMark overwrites the mark in place. Its width is fixed, so nothing stale is left.
func writeMark(f *os.File, seq uint64) error {
	_, err := f.WriteAt(fmt.Appendf(nil, "%020d\n", seq), 0)
	return err
}
