package jsonview

import (
	"io"

	"github.com/ralphfactory/ralph-factory/factory"
)

type task struct {
	ID           string   `json:"id"`
	Title        string   `json:"title"`
	Status       string   `json:"status"`
	DependsOn    []string `json:"depends_on"`
	Description  string   `json:"description"`
	Priority     int      `json:"priority"`
	Touches      []string `json:"touches"`
	Roles        []string `json:"roles"`
	Hints        string   `json:"hints"`
	PRDReference string   `json:"prd_reference"`
	File         string   `json:"file"`
	Line         int      `json:"line"`
}

// Tasks writes the tasks of a list. What a task lacks is empty, not null.
func Tasks(w io.Writer, tasks []factory.Task) error {
	list := func(items []string) []string { return append([]string{}, items...) }
	return writeArray(w, tasks, func(t factory.Task) task {
		return task{t.ID, t.Title, t.Status, list(t.DependsOn), t.Description, t.Priority, list(t.Touches), list(t.Roles), t.Hints, t.PRDReference, t.File, t.Line}
	})
}
