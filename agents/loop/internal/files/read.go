package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"unicode/utf8"
)

// sniffBytes is how much of a file is looked at to tell whether it is text.
const sniffBytes = 8 << 10

// Read returns a file, or its lines from first to last, where zero is either
// end. Unless that is the whole file, a last line says which part it is.
func (t *Tree) Read(ctx context.Context, path string, first, last int) (string, error) {
	first = max(first, 1)
	if last > 0 && last < first {
		return "", fmt.Errorf("the range ends at line %d, before it starts at line %d", last, first)
	}
	p, err := t.locate(path)
	if err != nil {
		return "", err
	}
	out := answer{room: t.maxChars}
	shown, count, clipped := first-1, 0, false
	err = p.lines(ctx, t.maxChars*utf8.UTFMax+1, func(n int, line []byte) bool {
		count = n
		switch {
		case n != shown+1 || clipped || last > 0 && n > last:
		case out.add(string(line)):
			shown = n
		case n == first:
			out.add(string([]rune(string(line))[:t.maxChars]))
			shown, clipped = n, true
		}
		return true
	})
	switch {
	case err != nil:
		return "", err
	case first > max(count, 1):
		return "", fmt.Errorf("%s ends at line %d", path, count)
	case clipped:
		fmt.Fprintf(&out, "\n[the first %d characters of line %d of %d]", t.maxChars, first, count)
	case first > 1 || shown < count:
		fmt.Fprintf(&out, "\n[lines %d to %d of %d; give start_line and end_line for others]", first, shown, count)
	}
	return out.String(), nil
}

// Whole returns a text file, unless it is too long for one [Tree.Read].
func (t *Tree) Whole(path string) (content string, ok bool) {
	p, err := t.locate(path)
	if err != nil {
		return "", false
	}
	out, fits := answer{room: t.maxChars}, true
	err = p.lines(context.Background(), t.maxChars*utf8.UTFMax+1, func(_ int, line []byte) bool {
		fits = out.add(string(line))
		return fits
	})
	return out.String(), fits && err == nil
}

// lines gives each line of a text file, with its newline but at most limit bytes
// of it, for as long as each returns true.
func (p place) lines(ctx context.Context, limit int, each func(n int, line []byte) bool) error {
	file, err := p.open(os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	reader := bufio.NewReaderSize(file, sniffBytes)
	if head, _ := reader.Peek(sniffBytes); bytes.IndexByte(head, 0) >= 0 {
		return fmt.Errorf("%s is not a text file", p.name)
	}
	var line []byte
	for n := 1; ctx.Err() == nil; {
		piece, err := reader.ReadSlice('\n')
		line = append(line, piece[:min(len(piece), limit-len(line))]...)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case len(line) == 0 || !each(n, line):
			return nil
		default:
			n, line = n+1, line[:0]
		}
	}
	return ctx.Err()
}
