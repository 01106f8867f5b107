package headless

import (
	"bytes"
	"io"
)

// lineFilter passes on all but the lines that begin with a prefix. It holds back no more than the prefix's length.
type lineFilter struct {
	prefix []byte
	to     io.Writer
	// start is the current line so far, until it is known whether the line is dropped.
	start          []byte
	known, dropped bool
}

func (f *lineFilter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		ends := bytes.HasSuffix(piece, []byte("\n"))
		if !f.known {
			piece = append(f.start, piece...)
			f.start = nil
			f.known, f.dropped = ends || len(piece) >= len(f.prefix), bytes.HasPrefix(piece, f.prefix)
		}
		if !f.known {
			f.start = piece
		} else if !f.dropped {
			_, _ = f.to.Write(piece) // The worker reports a log that fails.
		}
		f.known = f.known && !ends
	}
	return len(p), nil
}

// flush passes on a short last line that has no end.
func (f *lineFilter) flush() {
	if len(f.start) > 0 {
		_, _ = f.to.Write(f.start) // As in Write.
	}
}
