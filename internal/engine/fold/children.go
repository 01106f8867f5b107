package fold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Chunk is one of the pieces that work too large for an agent was split into.
type Chunk struct {
	// All are the pieces of that split, and Index says which one this is.
	All   []string
	Index int
}

// Lineage returns the beads from the workflow's step down to b.
func (p *Pipeline) Lineage(b *Bead) []*Bead {
	if b.Parent == "" {
		return []*Bead{b}
	}
	return append(p.Lineage(p.Bead(b.Parent)), b)
}

// Top returns the bead of the workflow's step that b is part of, which may be b.
func (p *Pipeline) Top(b *Bead) *Bead {
	for b.Parent != "" {
		b = p.Bead(b.Parent)
	}
	return b
}

// descendants returns all the beads below b, including the children of earlier splits.
func (p *Pipeline) descendants(b *Bead) []*Bead {
	rest := p.Beads[slices.Index(p.Beads, b)+1:]
	if end := slices.IndexFunc(rest, func(c *Bead) bool { return !strings.HasPrefix(c.Step.ID, b.Step.ID+"/") }); end >= 0 {
		return slices.Clip(rest[:end]) // An append must not write over the bead that follows.
	}
	return slices.Clip(rest)
}

// split gives b a child for each chunk, each to follow the one before.
func (p *Pipeline) split(b *Bead, chunks []string) {
	var children []*Bead
	for n := 1; len(children) < len(chunks); n++ {
		id := fmt.Sprintf("%s/%d", b.Step.ID, n)
		if p.Bead(id) != nil {
			continue // An earlier split has taken the number.
		}
		child := &Bead{Step: &workflows.Step{ID: id}, Chunk: &Chunk{chunks, len(children)}}
		if len(children) > 0 {
			child.Step.Needs = []string{children[len(children)-1].Step.ID}
		}
		children = append(children, child)
	}
	p.adopt(b, children)
}

// fanOut gives b a child for each unit. A child from before a rework starts over.
func (p *Pipeline) fanOut(b *Bead, units []workflows.Unit) {
	var children []*Bead
	for _, unit := range units {
		id := b.Step.ID + "/" + unit.ID
		child := p.Bead(id)
		if child == nil {
			child = &Bead{}
		}
		child.restart()
		child.Step, child.Unit, child.Chunk = &workflows.Step{ID: id}, &unit, nil
		children = append(children, child)
	}
	p.adopt(b, children)
}

// Unit returns the unit that b is, or is a chunk of, or nil.
func (p *Pipeline) Unit(b *Bead) *workflows.Unit {
	for b.Unit == nil && b.Parent != "" {
		b = p.Bead(b.Parent)
	}
	return b.Unit
}

// adopt has b wait for new children, and then check its evidence.
func (p *Pipeline) adopt(b *Bead, children []*Bead) {
	b.State, b.Next, b.Continues, b.Children = beads.Waiting, beads.Check, true, nil
	for _, child := range children {
		child.State, child.Next, child.Parent, child.Reassigned = beads.Pending, beads.Work, b.Step.ID, b.Reassigned
		child.inherit(*b.Step)
		b.Children = append(b.Children, child.Step.ID)
	}
	children = slices.DeleteFunc(children, func(child *Bead) bool { return p.Bead(child.Step.ID) != nil })
	p.Beads = slices.Insert(p.Beads, slices.Index(p.Beads, b)+1+len(p.descendants(b)), children...)
	p.byStep = nil
}

// inherit gives a child its parent's definition, less what concerns the whole step.
// A unit keeps the files that are named for it.
func (b *Bead) inherit(parent workflows.Step) {
	parent.ID, parent.Needs = b.Step.ID, b.Step.Needs
	parent.When, parent.Verify, parent.Gate, parent.OnReject, parent.Iterations = "", nil, nil, nil, 0
	parent.Units, parent.UnitsFrom, parent.MustSignal, parent.Plan, parent.TaskList = nil, "", false, "", ""
	parent.Produces = slices.DeleteFunc(slices.Clone(parent.Produces), func(path string) bool { return b.Unit == nil || !template.Uses(path, "unit") })
	b.Step = &parent
}
