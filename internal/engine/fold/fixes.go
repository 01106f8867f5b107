package fold

import "github.com/ralphfactory/ralph-factory/beads"

// Fix is an operator's note that once led to success after a failure.
type Fix struct {
	Note, By string
	// Ask is the id of the Ask that the note answered, and Step is that Ask's step.
	Ask, Step string
}

// learn keeps the notes that were given to a bead which is now done.
func (s *State) learn(p *Pipeline, b *Bead) {
	for _, ask := range p.Asks {
		a := ask.Answer
		if ask.Step != b.Step.ID || ask.Fingerprint == "" || a == nil || a.Note == "" || a.Action != beads.Retry && a.Action != beads.Reassign {
			continue
		}
		if s.Fixes == nil {
			s.Fixes = map[string]Fix{}
		}
		s.Fixes[ask.Fingerprint] = Fix{a.Note, a.By, ask.ID, ask.Step}
	}
}
