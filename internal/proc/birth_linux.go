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

// pidCounter reads the kernel's counter of pids. It is safe for concurrent use.
type pidCounter struct {
	file *os.File
	// round is the least time that the counter takes to come back to a number.
	round time.Duration

	mu sync.Mutex
	// last is the latest reading, which began at lastAt.
	last   int
	lastAt time.Time
	// risingSince is the moment since which no reading has been lower than the one
	// before it, or a whole round after it. The numbers cannot have gone round since.
	risingSince time.Time
}

var openPIDCounter = sync.OnceValues(func() (*pidCounter, error) {
	data, readErr := os.ReadFile("/proc/sys/kernel/pid_max")
	most, parseErr := strconv.Atoi(string(bytes.TrimSpace(data)))
	file, openErr := os.Open("/proc/sys/kernel/ns_last_pid")
	return &pidCounter{file: file, round: time.Duration(most) * pidTime}, errors.Join(readErr, parseErr, openErr)
})

// latest returns the last pid given out, or 0 if that cannot be read or the
// numbers may have come full circle since a moment.
func (c *pidCounter) latest(since time.Time) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	began := time.Now()
	var digits [16]byte
	n, _ := unix.Pread(int(c.file.Fd()), digits[:], 0)
	pid, _ := strconv.Atoi(string(bytes.TrimSpace(digits[:max(n, 0)])))
	if !c.note(pid, began, time.Now(), since) {
		return 0
	}
	return pid
}

// note records a reading that was taken between two moments, and reports
// whether it is sure that the numbers have not come full circle since a third.
func (c *pidCounter) note(pid int, began, ended, since time.Time) bool {
	if pid == 0 || c.last == 0 || pid < c.last || ended.Sub(c.lastAt) > c.round {
		c.risingSince = ended
	}
	c.last, c.lastAt = pid, began
	return ended.Sub(since) <= c.round || c.risingSince.Before(since)
}

// leftNothing reports whether it is sure that neither the process nor any younger one carries one of the marks.
func (b birth) leftNothing(owners []Owner) bool {
	counter, err := openPIDCounter()
	if err != nil || b.pid == 0 {
		return false
	}
	// In order of birth: a process that is gone when it is looked at has had all its children.
	for next := b.pid; ; {
		latest := counter.latest(b.after)
		if latest < max(b.pid, next-1) || latest-b.pid > maxYounger {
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
