package proc

import "syscall"

// openPipe holds forks back until both ends are marked, since macOS has no pipe2.
func openPipe(fds []int) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	err := syscall.Pipe(fds)
	if err == nil {
		syscall.CloseOnExec(fds[readEnd])
		syscall.CloseOnExec(fds[writeEnd])
	}
	return err
}
