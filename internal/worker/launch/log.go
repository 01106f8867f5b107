package launch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
)

const (
	// logEnd is how much of each end of a long output is kept, and analysed.
	logEnd = 32 << 20
	// maxHeldLine is how much of an unfinished line is kept back from the log.
	maxHeldLine = 64 << 10
)

// jobLog is the file of what a job printed. A job that prints nothing has none.
// A log that cannot be written does not fail the job.
//
// The file only grows, since it is read and shipped while it does. So what
// follows its head goes round a ring, which is added when the job has ended.
type jobLog struct {
	path string
	// keep is the most that the head and the ring each hold.
	keep int64

	mu   sync.Mutex
	file *os.File
	// head counts the bytes of output in file.
	head int64
	ring *ring // nil until the head is full
	err  error
}

func (l *jobLog) write(p []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil && l.err == nil {
		l.file, l.err = store.Append(l.path)
		if l.err == nil {
			// A job's number is used again after a journal has lost its tail.
			l.err = l.file.Truncate(0)
		}
	}
	if l.err == nil && l.ring == nil {
		p, l.err = l.writeHead(p)
	}
	if l.err == nil && l.ring != nil {
		l.err = l.ring.write(p)
	}
}

// writeHead returns the lines that do not fit, and then starts the ring.
func (l *jobLog) writeHead(p []byte) (rest []byte, err error) {
	if room := l.keep - l.head; int64(len(p)) > room {
		end := bytes.LastIndexByte(p[:room], '\n') + 1
		p, rest = p[:end], p[end:]
	}
	n, err := l.file.Write(p)
	l.head += int64(n)
	if err != nil || len(rest) == 0 {
		return nil, err
	}
	if _, err := fmt.Fprintf(l.file, "\n--- the log is full; the last %d MiB of the rest follow when the job has ended\n", l.keep>>20); err != nil {
		return nil, err
	}
	l.ring, err = newRing(filepath.Dir(l.path), l.keep)
	return rest, err
}

// size counts all the output so far, kept or not.
func (l *jobLog) size() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ring == nil {
		return l.head
	}
	return l.head + l.ring.written
}

// since reads back what is kept of the output from an offset on. It must be read before more is written.
func (l *jobLog) since(from int64) io.Reader {
	l.mu.Lock()
	defer l.mu.Unlock()
	var parts []io.Reader
	if from < l.head {
		parts = append(parts, io.NewSectionReader(l.file, from, l.head-from))
	}
	if l.ring != nil {
		from = max(0, from-l.head)
		start := max(from, l.ring.start())
		if start > from {
			parts = append(parts, strings.NewReader("\n"))
		}
		parts = append(parts, l.ring.since(start))
	}
	return io.MultiReader(parts...)
}

func (l *jobLog) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file == nil {
		return l.err
	}
	if l.ring != nil {
		l.err = errors.Join(l.err, l.writeTail(), l.ring.file.Close())
	}
	return errors.Join(l.err, l.file.Close())
}

func (l *jobLog) writeTail() error {
	start := l.ring.start()
	if start > 0 {
		if _, err := fmt.Fprintf(l.file, "--- %d bytes are left out here\n", start); err != nil {
			return err
		}
	}
	_, err := io.Copy(l.file, l.ring.since(start))
	return err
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
		end = len(s.held) - s.masker.Longest()
		if end <= 0 {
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
