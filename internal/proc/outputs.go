package proc

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
)

// outputs returns the child's ends of two pipes. The kernel keeps no order between
// them, so all that stdout holds is passed on before each piece of stderr:
// an error then never comes before the output that led to it.
func (p *plumbing) outputs(stdout, stderr io.Writer) (theirOut, theirErr *os.File) {
	ourOut, theirOut := p.pipe(readEnd, true)
	ourErr, theirErr := p.pipe(readEnd, true)
	conn, err := ourOut.SyscallConn()
	if err != nil {
		p.err = errors.Join(p.err, err)
		return theirOut, theirErr
	}
	first := &pump{conn: conn, to: stdout}
	p.copying.Go(first.run)
	p.drain(ourErr, after{first, stderr})
	return theirOut, theirErr
}

// pump copies a pipe that does not block. Any goroutine may have it catch up.
type pump struct {
	conn syscall.RawConn
	// mu is held from a read until what was read has been written.
	mu sync.Mutex
	to io.Writer
}

// run ends at the end of the pipe, or at its deadline.
func (p *pump) run() {
	for open := true; open; {
		err := p.conn.Read(func(fd uintptr) bool {
			n, err := p.move(fd)
			open = n > 0 || errors.Is(err, syscall.EINTR)
			return !errors.Is(err, syscall.EAGAIN)
		})
		open = open && err == nil
	}
}

// mostMoves empties the largest pipe, and ends although the writer keeps filling it.
const mostMoves = 32

func (p *pump) catchUp() {
	_ = p.conn.Control(func(fd uintptr) { // A closed pipe holds nothing.
		for range mostMoves {
			if n, _ := p.move(fd); n < bufferSize {
				return
			}
		}
	})
}

func (p *pump) move(fd uintptr) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	n, err := syscall.Read(int(fd), buffer[:])
	if n > 0 {
		_, _ = p.to.Write(buffer[:n]) // A command's writers must not fail.
	}
	return n, err
}

// after writes once a pump has caught up.
type after struct {
	first *pump
	to    io.Writer
}

func (a after) Write(p []byte) (int, error) {
	a.first.catchUp()
	return a.to.Write(p)
}
