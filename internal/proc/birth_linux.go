package proc

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Linux gives out pids in rising order. So all that descends from a process
// lies between its pid and the latest, until the numbers have gone round.
// After a short command that is far less to look at than the whole of /proc.

const (
	// pidTime is less than any machine takes to give out a pid and take it back.
	pidTime = 2 * time.Microsecond
	// maxYounger is where listing /proc becomes the quicker way.
	maxYounger = 512
)

// pidCounter is the kernel's.
type pidCounter struct {
	file *os.File
	// round is the least time that it takes to come back to a number.
	round time.Duration
}

var openPIDCounter = sync.OnceValues(func() (pidCounter, error) {
	data, readErr := os.ReadFile("/proc/sys/kernel/pid_max")
	most, parseErr := strconv.Atoi(string(bytes.TrimSpace(data)))
	file, openErr := os.Open("/proc/sys/kernel/ns_last_pid")
	return pidCounter{file, time.Duration(most) * pidTime}, errors.Join(readErr, parseErr, openErr)
})

// latest returns 0 if it cannot be read.
func (c pidCounter) latest() int {
	var digits [16]byte
	n, _ := unix.Pread(int(c.file.Fd()), digits[:], 0)
	pid, _ := strconv.Atoi(string(bytes.TrimSpace(digits[:max(n, 0)])))
	return pid
}

// leftNothing reports whether it is sure that neither the process nor any younger one carries one of the marks.
func (b birth) leftNothing(owners []Owner) bool {
	counter, err := openPIDCounter()
	if err != nil || b.pid == 0 {
		return false
	}
	// In order of birth: a process that is gone when it is looked at has had all its children.
	for next := b.pid; ; {
		latest := counter.latest()
		if latest < max(b.pid, next-1) || latest-b.pid > maxYounger || time.Since(b.after) > counter.round {
			return false
		}
		if latest < next {
			return true
		}
		for ; next <= latest; next++ {
			if ours, _ := carries(next, owners); ours {
				return false
			}
		}
	}
}
