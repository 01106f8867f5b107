package escalation

import "slices"

// Strike is an earlier failure, with what was decided about it.
type Strike struct {
	Failure  Failure
	Decision Decision
}

// Round is a bead's failures since it started or the operator last said retry,
// oldest first.
type Round []Strike

// Spent counts the attempts that the round has used up.
func (r Round) Spent() int {
	n := 0
	for _, s := range r {
		if s.Decision.Spent {
			n++
		}
	}
	return n
}

func (r Round) saw(f Failure) bool {
	return slices.ContainsFunc(r, func(s Strike) bool {
		return s.Decision.Spent && s.Failure.Fingerprint == f.Fingerprint
	})
}

// Streak counts the failures of type t that end the round.
func (r Round) Streak(t Type) int {
	n := 0
	for n < len(r) && r[len(r)-1-n].Failure.Type == t {
		n++
	}
	return n
}
