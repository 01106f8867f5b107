package text

import (
	"bufio"
	"bytes"
	"io"
)

// Replacing returns a reader of r with each occurrence of old replaced, unless it
// straddles a cut in a very long line.
func Replacing(r io.Reader, old, with string) io.Reader {
	return &replacer{lines: bufio.NewReaderSize(r, 64<<10), old: []byte(old), with: []byte(with)}
}

type replacer struct {
	lines           *bufio.Reader
	old, with, next []byte
}

func (r *replacer) Read(p []byte) (int, error) {
	for len(r.next) == 0 {
		line, err := r.lines.ReadSlice('\n')
		if len(line) == 0 {
			return 0, err
		}
		r.next = line
		if bytes.Contains(line, r.old) {
			r.next = bytes.ReplaceAll(line, r.old, r.with)
		}
	}
	n := copy(p, r.next)
	r.next = r.next[n:]
	return n, nil
}
