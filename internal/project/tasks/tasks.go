// Package tasks reads task lists, and marks their tasks done.
//
// A [Source] is a folder of Markdown tasks, a Markdown checklist, a prd.json, or
// the JSONL that the bd tracker exports. docs/tasks.md gives the formats.
package tasks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	// Depends are the exact IDs of other tasks of the list.
	Depends []string `json:"depends,omitempty"`
	// Priority ranks the list's priorities from 1, the most urgent. Tasks that
	// state none share the last rank.
	Priority int    `json:"priority"`
	Status   Status `json:"status"`
	// File and Line are where the task starts.
	File string `json:"file"`
	Line int    `json:"line"`
}

// List is a source's tasks: at least one, with no cycle among them.
type List struct {
	// Tasks are in order of priority, and then in the order of the source.
	Tasks []Task
	byID  map[string]Task // built on first use
}

// Find returns the task with that id, in any letter case.
func (l *List) Find(id string) (Task, bool) {
	if l.byID == nil {
		l.byID = make(map[string]Task, len(l.Tasks))
		for _, t := range l.Tasks {
			l.byID[fold(t.ID)] = t
		}
	}
	t, found := l.byID[fold(id)]
	return t, found
}

// entry is a task as it stands in its file.
type entry struct {
	Task
	urgency     float64 // The priority as written.
	dependsLine int
	finish      edit   // What marks it done.
	openMark    string // What is written in the same place to open it again.
}

// reader gathers the tasks and the problems of a source.
type reader struct {
	entries  []*entry
	problems []error
}

func (r *reader) fail(file string, line int, format string, args ...any) {
	r.problems = append(r.problems, fmt.Errorf("%s:%d: %s", file, line, fmt.Sprintf(format, args...)))
}

func (r *reader) failAt(d *document, offset int, format string, args ...any) {
	r.fail(d.path, d.line(offset), format, args...)
}

func (r *reader) err() error {
	const most = 20
	if more := len(r.problems) - most; more > 0 {
		return errors.Join(errors.Join(r.problems[:most]...), fmt.Errorf("and %d more", more))
	}
	return errors.Join(r.problems...)
}

// begin adds an open task that starts at offset.
func (r *reader) begin(d *document, offset int) *entry {
	line := d.line(offset)
	e := &entry{Task: Task{Status: Open, File: d.path, Line: line}, urgency: unranked, dependsLine: line}
	r.entries = append(r.entries, e)
	return e
}

// fold gives the form in which ids are compared.
func fold(id string) string { return strings.ToLower(id) }

// foundNothing reports whether the reader has met neither a task nor a problem.
func (r *reader) foundNothing() bool { return len(r.entries)+len(r.problems) == 0 }

// list checks the dependencies of what was read, and ranks the tasks.
func (r *reader) list() (*List, error) {
	if len(r.problems) == 0 {
		r.link()
	}
	if err := r.err(); err != nil {
		return nil, err
	}

	slices.SortStableFunc(r.entries, func(a, b *entry) int { return cmp.Compare(a.urgency, b.urgency) })
	list, rank := &List{}, 0
	for i, e := range r.entries {
		if i == 0 || e.urgency != r.entries[i-1].urgency {
			rank++
		}
		e.Priority = rank
		list.Tasks = append(list.Tasks, e.Task)
	}
	return list, nil
}
