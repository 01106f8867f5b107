package proc

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// The mark is the soft limit on file locks, which Linux has not enforced since
// 2.4. Unlike a variable it survives env -i and a rewritten process title, and
// reading it takes one system call.

// limitsWork reports whether the limit is ours to use. If not, the mark is
// looked for in the environment.
var limitsWork = sync.OnceValue(func() bool {
	var limit unix.Rlimit
	return unix.Prlimit(os.Getpid(), unix.RLIMIT_LOCKS, nil, &limit) == nil && limit.Max == unix.RLIM_INFINITY
})

func mark(pid int, o Owner) {
	if limitsWork() {
		// It fails only if the process is gone.
		_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: uint64(o), Max: unix.RLIM_INFINITY}, nil)
	}
}

// maxPasses bounds findMarked on a machine where processes come and go without pause.
const maxPasses = 16

// findMarked returns the live processes that carry one of the marks.
func findMarked(owners []Owner) (map[identity]bool, error) {
	marked, seen := map[identity]bool{}, map[int]bool{os.Getpid(): true}
	// A process that went between the listing and the look may have forked
	// first, as a daemon does. Then the newcomers are looked at too.
	for pass, again := 0, true; again && pass < maxPasses; pass++ {
		all, err := pids()
		if err != nil {
			return nil, err
		}
		again = false
		for _, pid := range all {
			if seen[pid] {
				continue
			}
			seen[pid] = true
			ours, err := carries(pid, owners)
			if !ours {
				again = again || errors.Is(err, unix.ESRCH) || errors.Is(err, os.ErrNotExist)
				continue
			}
			// The mark is read once more, in case the pid changed hands in between.
			p, alive := inspect(pid)
			if still, _ := carries(pid, owners); alive && still {
				marked[p.identity] = true
			} else {
				again = true
			}
		}
	}
	return marked, nil
}

func carries(pid int, owners []Owner) (bool, error) {
	if !limitsWork() {
		env, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
		return inEnvironment(env, owners), err
	}
	var limit unix.Rlimit
	err := unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit)
	if errors.Is(err, unix.EPERM) && unix.Kill(pid, 0) == nil {
		// A setgid program, such as ssh-agent, shows its limits only here.
		table, err := os.ReadFile(fmt.Sprintf("/proc/%d/limits", pid))
		return slices.ContainsFunc(owners, func(o Owner) bool { return bytes.Contains(table, fmt.Appendf(nil, " %d ", o)) }), err
	}
	if err == nil && !Owner(limit.Cur).valid() { // It may have lifted the limit, and kept the variable.
		return mayBeOrphan(pid) && inEnvironment(environmentOf(pid), owners), nil
	}
	return err == nil && slices.Contains(owners, Owner(limit.Cur)), err
}

// mayBeOrphan reports whether a process is in another session than its parent. A job has sessions of its
// own, so its orphans always are, and a stranger's child that has only copied the variable is not.
func mayBeOrphan(pid int) bool {
	p, alive := inspect(pid)
	if !alive || p.parent == 0 {
		return false
	}
	own, _ := unix.Getsid(pid) // It fails only for a process that is gone.
	parents, _ := unix.Getsid(p.parent)
	return own != parents
}

// markOf returns a process's limit, which may be no mark, or 0.
func markOf(pid int) Owner {
	var limit unix.Rlimit
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) // Another user's process is no job's.
	return Owner(limit.Cur)
}

// environmentOf returns the environment that a process started with, each entry ended by NUL, as far as it can be read.
func environmentOf(pid int) []byte {
	block, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	return block
}

func pids() ([]int, error) {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	var all []int
	for _, name := range names {
		if name[0] > '9' {
			continue
		}
		if pid, err := strconv.Atoi(name); err == nil {
			all = append(all, pid)
		}
	}
	return all, err
}

func list() ([]process, error) {
	all, err := pids()
	var live []process
	for _, pid := range all {
		if p, alive := inspect(pid); alive {
			live = append(live, p)
		}
	}
	return live, err
}

// inspect reads /proc/PID/stat. A zombie is not alive.
func inspect(pid int) (p process, alive bool) {
	// Indexes of the fields that follow the command's name, from proc(5).
	const state, parent, group, threads, start = 0, 1, 2, 17, 19
	fields := statFields(pid)
	if len(fields) <= start {
		return process{}, false
	}
	p.pid = pid
	p.parent, _ = strconv.Atoi(fields[parent])
	p.group, _ = strconv.Atoi(fields[group])
	p.start, _ = strconv.ParseUint(fields[start], 10, 64)
	// A process whose first thread has exited shows as a zombie while the others run.
	dead := fields[state] == "X" || fields[state] == "Z" && fields[threads] == "1"
	return p, !dead
}

// statFields returns the fields of /proc/PID/stat that follow the command's name, or none if the process is gone.
func statFields(pid int) []string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
}
