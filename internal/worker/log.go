package worker

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/ralphfactory/ralph-factory/internal/secret"
	"github.com/ralphfactory/ralph-factory/internal/store"
)

const (
	// maxReadBack is how much of each end of a long output is analysed.
	maxReadBack = 32 << 20
	// maxHeldLine is how much of an unfinished line is kept back from the log.
	maxHeldLine = 64 << 10
)

// jobLog is the file of what a job printed. A job that prints nothing has none.
// A log that cannot be written does not fail the job.
type jobLog struct {
	path string

	mu      sync.Mutex
	file    *os.File
	written int64
	err     error
}

func (l *jobLog) write(p []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil && l.err == nil {
		if l.file, l.err = store.Append(l.path); l.err == nil {
			// A job's number is used again after a journal has lost its tail.
			l.err = l.file.Truncate(0)
		}
	}
	if l.err == nil {
		var n int
		n, l.err = l.file.Write(p)
		l.written += int64(n)
	}
}

func (l *jobLog) size() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.written
}

// since reads back what was written from an offset on, without the middle if it is long.
func (l *jobLog) since(from int64) io.Reader {
	length := l.size() - from
	switch {
	case length == 0:
		return strings.NewReader("")
	case length <= 2*maxReadBack:
		return io.NewSectionReader(l.file, from, length)
	default:
		head := io.NewSectionReader(l.file, from, maxReadBack)
		tail := io.NewSectionReader(l.file, from+length-maxReadBack, maxReadBack)
		return io.MultiReader(head, strings.NewReader("\n"), tail)
	}
}

func (l *jobLog) close() error {
	if l.file == nil {
		return l.err
	}
	return errors.Join(l.err, l.file.Close())
}

// logStream writes one of a process's streams to the log in whole lines, so
// that stdout and stderr do not cut into each other.
type logStream struct {
	log    *jobLog
	masker secret.Masker
	held   []byte
	// midLine is set while the log has only part of this stream's last line.
	midLine bool
}

func (s *logStream) Write(p []byte) (int, error) {
	s.held = append(s.held, p...)
	end := len(s.held) - len(p) + bytes.LastIndexByte(p, '\n') + 1
	if bytes.IndexByte(p, '\n') < 0 {
		// A secret may straddle the cut, so what could be its start is held back.
		if len(s.held) < maxHeldLine+s.masker.Longest() {
			return len(p), nil
		}
		s.held = s.masker.Bytes(s.held)
		if end = len(s.held) - s.masker.Longest(); end <= 0 {
			return len(p), nil
		}
	}
	s.log.write(s.masker.Bytes(s.held[:end]))
	s.midLine = s.held[end-1] != '\n'
	s.held = s.held[:copy(s.held, s.held[end:])]
	return len(p), nil
}

// finish ends the stream's last line.
func (s *logStream) finish() {
	if len(s.held) > 0 || s.midLine {
		s.log.write(s.masker.Bytes(append(s.held, '\n')))
	}
}
