package text

import (
	"bytes"
	"strings"
)

// Lines is a writer that hands on whole lines, in bounded memory.
type Lines struct {
	// Limit is the most bytes that are buffered. A longer line comes in pieces.
	Limit int
	// Each receives a line with its newline, or a piece without one. The
	// bytes are valid only during the call.
	Each func([]byte)

	buffered []byte
}

// Write never fails.
func (l *Lines) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		whole := line[len(line)-1] == '\n'
		if whole && len(l.buffered) == 0 {
			l.Each(line)
			continue
		}
		l.buffered = append(l.buffered, line...)
		if whole || len(l.buffered) >= l.Limit {
			l.Flush()
		}
	}
	return len(p), nil
}

// Flush hands on a last line that has no newline.
func (l *Lines) Flush() {
	if len(l.buffered) > 0 {
		l.Each(l.buffered)
		l.buffered = l.buffered[:0]
	}
}

// Tail is a writer that remembers the last Limit bytes.
type Tail struct {
	Limit int

	kept []byte
}

// Write never fails.
func (t *Tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p[max(0, len(p)-t.Limit):]...)
	if extra := len(t.kept) - t.Limit; extra > 0 {
		t.kept = t.kept[:copy(t.kept, t.kept[extra:])]
	}
	return len(p), nil
}

// String returns what is remembered, as valid UTF-8 without surrounding space.
func (t *Tail) String() string {
	return strings.TrimSpace(strings.ToValidUTF8(string(t.kept), ""))
}

// Settled returns s with each line that redraws itself, as a progress bar does, in its last state.
func Settled(s string) string {
	if !strings.Contains(s, "\r") {
		return s
	}
	var b strings.Builder
	for line := range strings.Lines(s) {
		drawn := strings.TrimRight(line, "\r\n")
		b.WriteString(drawn[strings.LastIndexByte(drawn, '\r')+1:])
		if strings.HasSuffix(line, "\n") {
			b.WriteByte('\n')
		}
	}
	return b.String()
}
