package proc

import (
	"bytes"
	"os"
	"strconv"
)

// Group is what the marks of related jobs, such as all of one factory, have in common.
type Group uint64

// groupBits are the bits of a mark that give its group. The 37 below them tell its jobs apart.
const groupBits = (1<<24 - 1) << 37

// NewGroup returns the group of that name.
func NewGroup(name string) Group { return Group(NewOwner(name) & groupBits) }

// Owner returns the mark for a name that no other job of the group has.
func (g Group) Owner(name string) Owner { return NewOwner(name)&^groupBits | Owner(g) }

func (g Group) has(o Owner) bool { return o.valid() && Group(o&groupBits) == g }

// HasThisProcess reports whether this process, or any of its ancestors, carries a mark of the group.
func (g Group) HasThisProcess() bool {
	for pid := os.Getpid(); pid > 0; {
		if g.has(markOf(pid)) || g.has(markIn(environmentOf(pid))) {
			return true
		}
		p, _ := inspect(pid) // One that is gone has no parent.
		pid = p.parent
	}
	return false
}

// markIn returns the mark in a block of NUL-ended entries, or 0.
func markIn(block []byte) Owner {
	for entry := range bytes.SplitSeq(block, []byte{0}) {
		if digits, found := bytes.CutPrefix(entry, []byte(ownerVariable+"=")); found {
			mark, _ := strconv.ParseUint(string(digits), 16, 64) // What is no number is no mark.
			return Owner(mark)
		}
	}
	return 0
}
