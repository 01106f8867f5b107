package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"
)

// plumbing is a command's pipes. exec.Cmd's own would have Wait block on a
// background child that holds one open.
type plumbing struct {
	ours, theirs []*os.File
	copying      sync.WaitGroup
	err          error
}

// drainTimeout bounds the wait for a pipe that something we cannot end holds open.
const drainTimeout = 2 * time.Second

// The ends of a pipe, as pipe(2) numbers them.
const readEnd, writeEnd = 0, 1

// pipe returns our end of a new pipe, and the child's. Only an end that needs
// deadlines is polled: os.Pipe polls both, which adds a tenth to a short script's cost.
func (p *plumbing) pipe(end int, deadlines bool) (ours, theirs *os.File) {
	var fds [2]int
	if err := openPipe(fds[:]); err != nil {
		p.err = errors.Join(p.err, os.NewSyscallError("pipe", err))
		return nil, nil
	}
	if deadlines {
		p.err = errors.Join(p.err, syscall.SetNonblock(fds[end], true))
	}
	ours, theirs = os.NewFile(uintptr(fds[end]), "pipe"), os.NewFile(uintptr(fds[1-end]), "pipe")
	p.ours, p.theirs = append(p.ours, ours), append(p.theirs, theirs)
	return ours, theirs
}

var nullDevice = sync.OnceValues(func() (*os.File, error) { return os.Open(os.DevNull) })

// connect sets the child's standard input and outputs.
func (p *plumbing) connect(cmd *exec.Cmd, c Command) {
	if c.Terminal {
		terminal := p.terminal(c.Stdin, c.Stdout)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
		return
	}
	cmd.Stdout, cmd.Stderr = p.outputs(c.Stdout, c.Stderr)
	if c.Stdin != nil {
		cmd.Stdin = p.input(c.Stdin)
	} else if null, err := nullDevice(); err == nil { // Otherwise Start opens it, or says why it cannot.
		cmd.Stdin = null
	}
}

func (p *plumbing) input(from io.Reader) *os.File {
	ours, theirs := p.pipe(writeEnd, true)
	p.copying.Go(func() {
		_, _ = io.Copy(ours, from) // A command need not read its input.
		_ = ours.Close()
	})
	return theirs
}

const bufferSize = 32 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

func (p *plumbing) drain(r *os.File, to io.Writer) {
	p.copying.Go(func() {
		buffer := buffers.Get().(*[bufferSize]byte)
		defer buffers.Put(buffer)
		_, _ = io.CopyBuffer(to, struct{ io.Reader }{r}, buffer[:]) // It ends at EOF or at the deadline.
	})
}

// handOver closes this process's copies of the child's ends.
func (p *plumbing) handOver() {
	for _, f := range p.theirs {
		_ = f.Close()
	}
	p.theirs = nil
}

func (p *plumbing) close() {
	p.handOver()
	for _, f := range p.ours {
		_ = f.SetDeadline(time.Now().Add(drainTimeout))
	}
	p.copying.Wait()
	for _, f := range p.ours {
		_ = f.Close()
	}
}
