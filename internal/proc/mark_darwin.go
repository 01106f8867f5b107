package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// The mark is a variable in the environment. macOS hides that of some system
// programs, and a process may clear it, so one that has also left its parent
// and its group can escape.

// zombie is SZOMB of <sys/proc.h>.
const zombie = 5

func mark(int, Owner) {}

func markOf(int) Owner { return 0 }

// environmentOf returns a process's arguments and environment, each entry ended by NUL, as far as they can be read.
func environmentOf(pid int) []byte {
	block, _ := unix.SysctlRaw("kern.procargs2", pid)
	return block
}

// leftNothing is never sure without a search.
func (birth) leftNothing([]Owner) bool { return false }

// findMarked returns the live processes that carry one of the marks.
func findMarked(owners []Owner) (map[identity]bool, error) {
	all, err := list()
	marked := map[identity]bool{}
	for _, p := range all {
		if p.pid != os.Getpid() && inEnvironment(environmentOf(p.pid), owners) {
			marked[p.identity] = true
		}
	}
	return marked, err
}

func list() ([]process, error) {
	all, err := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	var live []process
	for i := range all {
		if p, alive := describe(&all[i]); alive {
			live = append(live, p)
		}
	}
	return live, err
}

func inspect(pid int) (p process, alive bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return describe(info)
}

func describe(info *unix.KinfoProc) (p process, alive bool) {
	id := identity{pid: int(info.Proc.P_pid), start: uint64(info.Proc.P_starttime.Nano())}
	return process{id, int(info.Eproc.Ppid), int(info.Eproc.Pgid)}, info.Proc.P_stat != zombie
}
