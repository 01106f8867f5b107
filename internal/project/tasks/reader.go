package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// entry is a task as it stands in its file, or something that only looks like a task.
type entry struct {
	Task
	urgency float64 // The priority as written.

	// needs are the dependencies as written, on the line needsLine. States reports
	// that the entry has a field for dependencies, even an empty one.
	needs     []need
	needsLine int
	states    bool
	// after are the tasks that needs lead to, once the list is linked.
	after []*entry
	// stage is shared by the tasks of a sequence that may run side by side. It is "" for a task that runs alone.
	stage string

	// A child waits for whatever its parent waits for.
	parent   *entry
	children []*entry
	// omitted says why the entry is no task, or is "". To depend on such an entry is to depend on
	// its children. If holds is set, only a person can finish it, and its dependants are blocked.
	omitted string
	holds   bool
	// absorbed is set for a box that belongs to a task's section, and so is neither a task nor left out.
	absorbed bool

	// finish marks the task done, and reopen marks it open if it was read as done.
	finish, reopen []edit
}

func (e *entry) isTask() bool { return e.omitted == "" && !e.absorbed }

// mark notes a place where the task's status is written, with the two texts that go there.
func (e *entry) mark(start, end int, done, open string) {
	e.finish, e.reopen = append(e.finish, edit{start, end, done}), append(e.reopen, edit{start, end, open})
}

func (e *entry) adopt(child *entry) {
	child.parent, e.children = e, append(e.children, child)
}

// reader gathers the tasks and the problems of a source.
type reader struct {
	entries  []*entry
	problems []error
	leftOut  []Omission
	// order and why are as in [List]. The zero order is parallel.
	order Order
	why   string
	// byPriority is set if a sequence goes by priority, and not by the order of the source.
	byPriority bool
	// parentIDs are the parents that the tasks of a folder name.
	parentIDs map[*entry]string
}

func newReader() *reader { return &reader{parentIDs: map[*entry]string{}} }

func (r *reader) fail(file string, line int, format string, args ...any) {
	r.problems = append(r.problems, fmt.Errorf("%s: %s", Place(file, line), fmt.Sprintf(format, args...)))
}

func (r *reader) failAt(d *document, offset int, format string, args ...any) {
	r.fail(d.path, d.line(offset), format, args...)
}

// doubt notes something that is passed over, though its author may have meant it to count.
func (r *reader) doubt(file string, line int, what, why string) {
	r.leftOut = append(r.leftOut, Omission{File: file, Line: line, Text: what, Why: why, Doubtful: true})
}

func (r *reader) err() error {
	const shown = 20
	if more := len(r.problems) - shown; more > 0 {
		return errors.Join(errors.Join(r.problems[:shown]...), fmt.Errorf("and %d more", more))
	}
	return errors.Join(r.problems...)
}

// begin adds an open task that starts at offset.
func (r *reader) begin(d *document, offset int) *entry {
	line := d.line(offset)
	e := &entry{Task: Task{Status: Open, File: d.path, Line: line}, urgency: unranked, needsLine: line}
	r.entries = append(r.entries, e)
	return e
}

func (r *reader) tasks() []*entry {
	return slices.DeleteFunc(slices.Clone(r.entries), func(e *entry) bool { return !e.isTask() })
}

// foundNothing reports whether the reader has met neither an entry nor a problem.
func (r *reader) foundNothing() bool { return len(r.entries)+len(r.problems) == 0 }

// list checks the dependencies of what was read, and puts the tasks in order.
func (r *reader) list() (*List, error) {
	if len(r.problems) == 0 {
		r.link()
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	l := &List{entries: r.tasks(), LeftOut: r.omissions()}
	if len(l.entries) == 0 {
		first := l.LeftOut[0]
		return nil, fmt.Errorf("%s:%d: no task found; all is left out, as %q is: %s", first.File, first.Line, text.Head(first.Text, 80), first.Why)
	}
	ranked := rank(l.entries)
	if r.byPriority {
		l.entries = ranked
	}
	l.arrange(cmp.Or(r.order, Parallel), cmp.Or(r.why, "each task waits only for those that it names"))
	return l, nil
}

func (r *reader) omissions() []Omission {
	all := slices.Clone(r.leftOut)
	for _, e := range r.entries {
		if e.omitted != "" {
			all = append(all, Omission{File: e.File, Line: e.Line, Text: e.Title, Why: e.omitted})
		}
	}
	slices.SortStableFunc(all, func(a, b Omission) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return all
}

// rank gives each task its Priority, and returns the tasks in that order.
func rank(tasks []*entry) []*entry {
	ranked := slices.SortedStableFunc(slices.Values(tasks), func(a, b *entry) int { return cmp.Compare(a.urgency, b.urgency) })
	priority := 0
	for i, e := range ranked {
		if i == 0 || e.urgency != ranked[i-1].urgency {
			priority++
		}
		e.Priority = priority
	}
	return ranked
}

// count returns how many of the items pass.
func count[T any](items []T, passes func(T) bool) (n int) {
	for _, item := range items {
		if passes(item) {
			n++
		}
	}
	return n
}

// most reports whether more than half of the items pass.
func most[T any](items []T, passes func(T) bool) bool { return 2*count(items, passes) > len(items) }

func statesNeeds(e *entry) bool { return e.states }
