package tasks

import (
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// Order is how the tasks of a list follow each other.
type Order string

// The orders. In both, a task waits for the tasks that it names.
const (
	// Sequence has each task start from the one before it, or from the group before it that runs side by side.
	Sequence Order = "sequence"
	// Parallel adds no dependency.
	Parallel Order = "parallel"
)

// Reorder puts the list in another order than its format implies. The empty order changes nothing.
func (l *List) Reorder(order Order) error {
	switch order {
	case "":
	case Sequence, Parallel:
		l.arrange(order, "that order was asked for")
	default:
		return fmt.Errorf("unknown order %q%s", order, text.Choices(string(order), []string{string(Sequence), string(Parallel)}))
	}
	return nil
}

func (l *List) arrange(order Order, why string) {
	l.Order, l.Why, l.Tasks = order, why, nil
	if order == Sequence {
		l.chain()
	} else {
		for _, e := range rank(l.entries) {
			l.add(e, nil)
		}
	}
	l.index()
}

// add appends e's task, which depends on the tasks that it names and on those that come before it.
func (l *List) add(e *entry, before []*entry) {
	t, seen := e.Task, map[*entry]bool{}
	for _, other := range slices.Concat(e.after, before) {
		if !seen[other] {
			seen[other], t.Depends = true, append(t.Depends, other.ID)
		}
	}
	l.Tasks = append(l.Tasks, t)
}

// chain makes each stage depend on the one before it.
func (l *List) chain() {
	// A task that is done does not wait, so unfinished carries the order past a stage that was done out of turn.
	var previous, unfinished []*entry
	for _, stage := range stages(l.entries) {
		var left []*entry
		for _, e := range stage {
			if e.Status == Done {
				l.add(e, previous)
				continue
			}
			l.add(e, slices.Concat(previous, unfinished))
			left = append(left, e)
		}
		previous = stage
		if len(left) > 0 {
			unfinished = left
		}
	}
}

// stages groups the tasks that run side by side. Each group stands where its first task
// does, and a task is moved ahead of any that names it.
func stages(tasks []*entry) (all [][]*entry) {
	peers := map[string][]*entry{}
	for _, e := range tasks {
		peers[e.stage] = append(peers[e.stage], e)
	}
	placed := map[*entry]bool{}
	var place func(*entry)
	place = func(e *entry) {
		if placed[e] {
			return
		}
		placed[e] = true
		if e.Status != Done {
			for _, other := range e.after {
				place(other)
			}
		}
		if last := len(all) - 1; last >= 0 && e.stage != "" && all[last][0].stage == e.stage {
			all[last] = append(all[last], e)
		} else {
			all = append(all, []*entry{e})
		}
	}
	for _, e := range tasks {
		place(e)
		if e.stage != "" {
			for _, peer := range peers[e.stage] {
				place(peer)
			}
			delete(peers, e.stage)
		}
	}
	return all
}
