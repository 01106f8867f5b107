// Package tasks reads task lists, and marks their tasks done.
//
// A [Source] is a folder of Markdown tasks, a Markdown plan or checklist, a list in
// JSON or YAML, or the JSONL that the bd tracker exports. docs/tasks.md gives the formats.
package tasks

import (
	"fmt"
	"strings"
	"time"
)

// Status says whether a task is still to do.
type Status string

// The statuses. Each format's own words are mapped to these.
const (
	Open    Status = "open"
	Done    Status = "done"
	Blocked Status = "blocked" // Stopped by a person, whatever its dependencies.
)

// Task is one unit of work, the same whichever format it came from.
type Task struct {
	// ID is one line of text, unique in its list whatever the letter case.
	// The user chose it, so it need not be fit for a path or a branch name.
	ID    string `json:"id"`
	Title string `json:"title"`
	// Description is Markdown, with acceptance criteria and notes folded in.
	Description string `json:"description,omitempty"`
	// PRDReference is what PRDSection takes.
	PRDReference string `json:"prd_reference,omitempty"`
	// Touches are paths and globs.
	Touches []string `json:"touches,omitempty"`
	Hints   string   `json:"hints,omitempty"`
	Roles   []string `json:"roles,omitempty"`
	// Depends are the exact IDs of other tasks of the list: those that the task
	// names, and those that the list's order puts before it.
	Depends []string `json:"depends,omitempty"`
	// Priority ranks the list's priorities from 1, the most urgent. Tasks that
	// state none share the last rank.
	Priority int    `json:"priority"`
	Status   Status `json:"status"`
	// File and Line are where the task starts.
	File string `json:"file"`
	Line int    `json:"line"`
	// URL and Vouched are set for an issue, as in [forge.Issue]. Its File is its URL too.
	URL     string    `json:"-"`
	Vouched time.Time `json:"-"`
	// Alias is the id made from a checklist item's words, if the task goes by another.
	// Parts are such ids of the boxes in a task's section. Stored pipelines may have either kind.
	Alias string   `json:"-"`
	Parts []string `json:"-"`
}

// Omission is something in a source that looks like a task or a dependency, and is not taken for one.
type Omission struct {
	File      string
	Line      int
	Text, Why string
	// Doubtful reports that the author may have meant otherwise, and should be told before a run.
	Doubtful bool
}

// Place returns "file:line" or, for an issue, which has no lines, its address.
func Place(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprint(file, ":", line)
}

// List is a source's tasks, with no cycle among them.
type List struct {
	// Tasks are in the order of the sequence. In a parallel list they are in
	// order of priority, and then in the order of the source.
	Tasks []Task
	// Order is how the tasks follow each other, and Why is the reason, as a clause.
	Order Order
	Why   string
	// LeftOut is in the order of the source.
	LeftOut []Omission

	// entries are the tasks with only the dependencies that they name, in the order that a sequence takes.
	entries []*entry
	byID    map[string]int // Indexes Tasks, by alias too.
}

// Find returns the task with that id, in any letter case. It knows a task by its alias and parts too.
func (l *List) Find(id string) (Task, bool) {
	if i, found := l.byID[fold(id)]; found {
		return l.Tasks[i], true
	}
	return Task{}, false
}

func (l *List) index() {
	l.byID = make(map[string]int, len(l.Tasks))
	for i, t := range l.Tasks {
		for _, other := range append([]string{t.Alias}, t.Parts...) {
			l.byID[fold(other)] = i
		}
	}
	delete(l.byID, "")
	for i, t := range l.Tasks {
		l.byID[fold(t.ID)] = i
	}
}

// fold gives the form in which ids are compared.
func fold(id string) string { return strings.ToLower(id) }
