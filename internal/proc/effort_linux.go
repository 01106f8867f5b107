package proc

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"time"
)

// clockTick is the unit of the times in /proc.
const clockTick = 10 * time.Millisecond

func effortOf(pid int) (e effort) {
	// From proc(5): the time in user and kernel mode, of the process and then of its children.
	const firstTime, times = 11, 4
	if fields := statFields(pid); len(fields) >= firstTime+times {
		for _, field := range fields[firstTime : firstTime+times] {
			ticks, _ := strconv.Atoi(field)
			e.cpu += time.Duration(ticks) * clockTick
		}
	}
	counts, _ := os.ReadFile(fmt.Sprintf("/proc/%d/io", pid)) // Not every kernel keeps them.
	_, written, _ := bytes.Cut(counts, []byte("wchar:"))
	_, _ = fmt.Sscan(string(written), &e.written)
	return e
}
