package proc

import "syscall"

func openPipe(fds []int) error { return syscall.Pipe2(fds, syscall.O_CLOEXEC) }
