package launch

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// ring keeps the last bytes of a stream, in a file that has no name.
type ring struct {
	file          *os.File
	size, written int64
}

func newRing(dir string, size int64) (*ring, error) {
	file, err := os.CreateTemp(dir, ".ring-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &ring{file: file, size: size}, nil
}

func (r *ring) write(p []byte) error {
	for len(p) > 0 {
		at := r.written % r.size
		n, err := r.file.WriteAt(p[:min(int64(len(p)), r.size-at)], at)
		p, r.written = p[n:], r.written+int64(n)
		if err != nil {
			return err
		}
	}
	return nil
}

// start returns the offset in the stream of the first whole line that is kept
// or, if that is far off, of the first byte.
func (r *ring) start() int64 {
	oldest := r.written - r.size
	if oldest <= 0 {
		return 0
	}
	first, _ := io.ReadAll(io.LimitReader(r.since(oldest), min(maxHeldLine, r.size/2))) // Whoever reads on meets the error.
	return oldest + int64(bytes.IndexByte(first, '\n')+1)
}

// since reads from an offset in the stream that is still kept.
func (r *ring) since(from int64) io.Reader {
	at, length := from%r.size, r.written-from
	straight := min(length, r.size-at)
	return io.MultiReader(io.NewSectionReader(r.file, at, straight), io.NewSectionReader(r.file, 0, length-straight))
}
