package proc

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

const (
	// grace is the time between SIGTERM and SIGKILL.
	grace = 3 * time.Second
	// killTimeout is how long a killed process may take to go.
	killTimeout = 10 * time.Second
	maxPause    = 50 * time.Millisecond
)

// End ends every process of the given owners, whoever started them. Closing
// hurry, which may be nil, cuts the grace short.
func End(hurry <-chan struct{}, owners ...Owner) error {
	if len(owners) == 0 {
		return nil
	}
	return end(family{owners: owners}, hurry)
}

// process is one live process. No two ever share both pid and start.
type process struct {
	identity
	parent, group int
}

type identity struct {
	pid   int
	start uint64
}

// birth identifies a process by its pid and by a moment before it started.
type birth struct {
	pid   int
	after time.Time
}

// family describes the processes to end.
type family struct {
	owners []Owner
	// group is the process group of a child of ours that is running or has only just
	// exited, or 0. Its id cannot be given out again while it has a member.
	group int
	// eldest, if set, is the process that all the others descend from.
	eldest birth
	// known are the members seen so far. One found only as a descendant must
	// not be lost when its parent dies.
	known map[identity]bool
}

func end(f family, hurry <-chan struct{}) error {
	f.known = map[identity]bool{}
	warned := map[identity]bool{}
	killAt := time.Now().Add(grace)
	for pause := time.Millisecond; ; pause = min(2*pause, maxPause) {
		members, none, err := f.find()
		if none || err != nil {
			return err
		}
		if time.Since(killAt) > killTimeout {
			return fmt.Errorf("%d processes would not end", len(members))
		}
		for _, m := range members {
			if time.Now().After(killAt) {
				m.signal(syscall.SIGKILL)
			} else if !warned[m.identity] {
				warned[m.identity] = true
				m.signal(syscall.SIGTERM)
				m.signal(syscall.SIGCONT) // or a stopped one would not see it
			}
		}
		select {
		case <-time.After(pause):
		case <-hurry:
			hurry = nil
			if time.Now().Before(killAt) {
				killAt = time.Now()
			}
		}
	}
}

// find returns the live members: the marked processes, the group, and all that
// descend from them. It reports none only when it is sure of it.
func (f *family) find() (members []process, none bool, err error) {
	var marked map[identity]bool
	if !f.eldest.leftNothing(f.owners) {
		marked, err = findMarked(f.owners)
		if err != nil {
			return nil, false, err
		}
	}
	if f.group != 0 && syscall.Kill(-f.group, 0) != nil {
		f.group = 0
	}
	if len(marked) == 0 && f.group == 0 && len(f.known) == 0 {
		return nil, true, nil
	}

	all, err := list()
	if err != nil {
		return nil, false, err
	}
	children := map[int][]process{}
	for _, p := range all {
		switch {
		case p.pid == os.Getpid():
		case marked[p.identity] || f.known[p.identity] || f.group != 0 && p.group == f.group:
			members = append(members, p)
		default:
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(members); i++ {
		members = append(members, children[members[i].pid]...)
	}
	clear(f.known)
	var reachable []process
	for _, m := range members {
		// Another user's process, such as one under sudo, is beyond us.
		if !errors.Is(syscall.Kill(m.pid, 0), syscall.EPERM) {
			reachable, f.known[m.identity] = append(reachable, m), true
		}
	}
	// A marked process that has gone since may have left a child: look again.
	return reachable, len(reachable) == 0 && len(marked) == 0, nil
}

// signal reaches this very process or none. On Linux the handle is a pidfd,
// so once the start time has been checked, the pid cannot change hands.
func (id identity) signal(sig syscall.Signal) {
	handle, err := os.FindProcess(id.pid)
	if err != nil {
		return
	}
	defer handle.Release() //nolint:errcheck // It only closes the handle.
	if now, alive := inspect(id.pid); alive && now.identity == id {
		_ = handle.Signal(sig) // If it is still there, the next look finds it.
	}
}
