package fold

import (
	"iter"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
)

// frontier keeps [Pipeline.Ready] from walking every step after each one.
type frontier struct {
	// open indexes, in order, the unfinished beads whose needs are met.
	open []int
	// followers indexes the beads that need a step, by its id.
	followers map[string][]int
}

// Open yields the unfinished beads whose needs are met, in order.
func (p *Pipeline) Open() iter.Seq[*Bead] {
	return func(yield func(*Bead) bool) {
		for _, i := range p.frontier().open {
			if !yield(p.Beads[i]) {
				return
			}
		}
	}
}

func (p *Pipeline) frontier() *frontier {
	if p.front != nil {
		return p.front
	}
	p.front = &frontier{followers: map[string][]int{}}
	for i, b := range p.Beads {
		if b.State.Final() {
			continue
		}
		for _, need := range b.Step.Needs {
			p.front.followers[need] = append(p.front.followers[need], i)
		}
		if p.allFinal(b.Step.Needs) {
			p.front.open = append(p.front.open, i)
		}
	}
	return p.front
}

// moveFrontier follows an event of b's. Whatever does more than finish b has the frontier found anew.
func (p *Pipeline) moveFrontier(b *Bead, e beads.Event, wasFinal bool) {
	switch f := p.front; {
	case f == nil:
	case e.Type == beads.StepSplit || wasFinal:
		p.front = nil
	case b.State.Final():
		f.open = slices.DeleteFunc(f.open, func(i int) bool { return p.Beads[i] == b })
		for _, i := range f.followers[b.Step.ID] {
			at, listed := slices.BinarySearch(f.open, i)
			if next := p.Beads[i]; !listed && !next.State.Final() && p.allFinal(next.Step.Needs) {
				f.open = slices.Insert(f.open, at, i)
			}
		}
	}
}
