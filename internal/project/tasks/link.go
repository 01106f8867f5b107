package tasks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// need is one dependency as it is written.
type need struct {
	name string
	kind needKind
}

// needKind says what to make of a need, above all of one that names nothing in the list.
type needKind int

const (
	// required must be in the list.
	required needKind = iota
	// worded is a word of a field that people fill with prose too. It must be in the list if it looks like the list's ids.
	worded
	// tracked is from a tracker, which clears finished tasks away.
	tracked
	// mentioned is from a task's title, and counts only if it is in the list.
	mentioned
	// offspring stands for the children of what it names, and anyOffspring for the first of them to be done.
	offspring
	anyOffspring
)

func (e *entry) need(kind needKind, names ...string) {
	for _, name := range names {
		e.needs = append(e.needs, need{name, kind})
	}
}

// linker turns the dependencies that are written into tasks.
type linker struct {
	*reader
	names *names
	// direct holds the entries that each entry names, of which some may be no tasks.
	direct map[*entry][]*entry
}

// link resolves dependencies, and notes duplicate ids, unknown ones and cycles.
func (r *reader) link() {
	l := linker{r, r.names(), map[*entry][]*entry{}}
	var previous *entry
	for _, e := range r.entries {
		l.resolve(e, previous)
		if e.isTask() {
			previous = e
		}
	}
	tasks := r.tasks()
	for _, e := range tasks {
		l.expand(e)
	}
	r.checkCycles(tasks)
}

// resolve finds what e names. Previous is the task before it in the source, or nil.
func (l linker) resolve(e, previous *entry) {
	var prose []string
	for _, n := range e.needs {
		switch found := l.names.find(n.name, e); {
		case n.kind == offspring || n.kind == anyOffspring:
			l.direct[e] = append(l.direct[e], awaitedChildren(found, n.kind)...)
		case len(found) > 0:
			l.direct[e] = append(l.direct[e], found...)
		case n.kind == mentioned || e.Status == Done || !e.isTask(): // What a finished task needed may have been cleared away.
		case n.kind == tracked:
			l.doubt(e.File, e.needsLine, fmt.Sprintf("the dependency of %s on %s", e.ID, n.name), "it is not in the list, and is taken for done")
		case n.kind == worded && !l.names.series[seriesOf(n.name)]:
			prose = append(prose, n.name)
		default:
			l.fail(e.File, e.needsLine, "task %q depends on unknown task %q%s", e.ID, n.name, text.Suggest(n.name, l.names.ids))
		}
	}
	if len(prose) == 0 || len(l.direct[e]) > 0 {
		return
	}
	why := "it names no task"
	if previous != nil && !slices.Contains(l.direct[previous], e) {
		l.direct[e], why = []*entry{previous}, why+", so the task waits for the one before it"
	}
	l.doubt(e.File, e.needsLine, fmt.Sprintf("the dependency of %s on %q", e.ID, strings.Join(prose, " ")), why)
}

func awaitedChildren(parents []*entry, kind needKind) (children []*entry) {
	for _, parent := range parents {
		children = append(children, parent.children...)
	}
	if i := slices.IndexFunc(children, func(e *entry) bool { return e.Status == Done }); i >= 0 && kind == anyOffspring {
		return children[i : i+1]
	}
	return children
}

// expand gives a task what it and its ancestors wait for, with each group replaced by its tasks.
func (l linker) expand(task *entry) {
	seen := map[*entry]bool{}
	var visit func(*entry)
	visit = func(e *entry) {
		if seen[e] {
			return
		}
		seen[e] = true
		if e.isTask() {
			task.after = append(task.after, e)
			return
		}
		if e.holds && e.Status != Done && task.Status == Open {
			task.Status = Blocked
		}
		for _, child := range e.children {
			if e.Status != Done || child.Status == Done {
				visit(child)
			}
		}
	}
	line := lineage(task)
	for _, member := range line {
		seen[member] = member != task || !slices.Contains(l.direct[task], task) // A task that names itself is a cycle.
	}
	for _, member := range line {
		for _, e := range l.direct[member] {
			// A parent that waits for its own children does not make them wait for each other.
			if member == task || member.Status != Done && !slices.Contains(lineage(e), member) {
				visit(e)
			}
		}
	}
}

// lineage returns e and its ancestors.
func lineage(e *entry) (line []*entry) {
	for ; e != nil && !slices.Contains(line, e); e = e.parent {
		line = append(line, e)
	}
	return line
}

// checkCycles notes the cycles among unfinished tasks.
func (r *reader) checkCycles(tasks []*entry) {
	var (
		cleared = map[*entry]bool{} // False while the task is on the path.
		path    []string
		visit   func(*entry)
	)
	visit = func(e *entry) {
		if done, seen := cleared[e]; seen || e.Status == Done {
			if seen && !done {
				cycle := strings.Join(path[slices.Index(path, e.ID):], " → ")
				r.fail(e.File, e.needsLine, "dependency cycle: %s → %s", text.Line(text.Head(cycle, 500)), text.Line(e.ID))
			}
			return
		}
		cleared[e], path = false, append(path, e.ID)
		for _, other := range e.after {
			visit(other)
		}
		cleared[e], path = true, path[:len(path)-1]
	}
	for _, e := range tasks {
		visit(e)
	}
}
