package proc

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// The size of a pseudo-terminal. It is wide, so that few messages are wrapped.
const terminalRows, terminalColumns = 50, 200

// terminal returns the child's end of a pseudo-terminal. Unlike a pipe, it
// stays open when keys, which may be nil, comes to an end.
func (p *plumbing) terminal(keys io.Reader, screen io.Writer) *os.File {
	ours, theirs, err := openTerminal()
	if err != nil {
		p.err = errors.Join(p.err, fmt.Errorf("open a pseudo-terminal: %w", err))
		return nil
	}
	p.ours, p.theirs = append(p.ours, ours), append(p.theirs, theirs)
	p.drain(ours, screen)
	if keys != nil {
		p.copying.Go(func() { _, _ = io.Copy(ours, keys) }) // A command need not read its input.
	}
	return theirs
}

func openTerminal() (ours, theirs *os.File, err error) {
	blocking, theirs, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer blocking.Close()
	if err = pty.Setsize(theirs, &pty.Winsize{Rows: terminalRows, Cols: terminalColumns}); err == nil {
		ours, err = withDeadlines(blocking)
	}
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return ours, theirs, nil
}

// withDeadlines returns a copy of f on which deadlines work.
func withDeadlines(f *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), f.Name()), nil
}
