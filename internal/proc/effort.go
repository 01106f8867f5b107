package proc

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// effort is what a process has done since it started, with the children that it has waited for.
type effort struct {
	cpu     time.Duration
	written uint64
}

// Gauge tells whether an owner's processes are at work. It is for one goroutine at a time.
type Gauge struct {
	Owner Owner
	// Detached has only those processes count that have left the session they
	// were started in, as an agent's commands do. The agent itself is never quite still.
	Detached bool

	last map[identity]effort
}

// Busy reports whether, since the last call, any of the processes has written
// anything, or they have together computed for at least that long.
func (g *Gauge) Busy(computed time.Duration) bool {
	marked, _ := findMarked([]Owner{g.Owner}) // What cannot be seen is not at work.
	last, wrote := g.last, false
	g.last = map[identity]effort{}
	var cpu time.Duration
	for id := range marked {
		if g.Detached && inStartedSession(id.pid) {
			continue
		}
		now := effortOf(id.pid)
		g.last[id] = now
		cpu += max(0, now.cpu-last[id].cpu)
		wrote = wrote || now.written > last[id].written
	}
	return wrote || cpu > 0 && cpu >= computed
}

// inStartedSession reports whether a process is in the session of a command that [Run] has started.
func inStartedSession(pid int) bool {
	session, err := unix.Getsid(pid)
	if err != nil {
		return false
	}
	leader, alive := inspect(session)
	return alive && leader.parent == os.Getpid()
}
