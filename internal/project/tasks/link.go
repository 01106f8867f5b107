package tasks

import (
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// link resolves dependencies, and notes duplicate ids, unknown ones and cycles.
func (r *reader) link() {
	byID := map[string]*entry{}
	var ids []string
	for _, e := range r.entries {
		if first := byID[fold(e.ID)]; first != nil {
			r.fail(e.File, e.Line, "duplicate task id %q; the first is at %s:%d", e.ID, first.File, first.Line)
			continue
		}
		byID[fold(e.ID)] = e
		ids = append(ids, e.ID)
	}
	for _, e := range r.entries {
		written := e.Depends
		e.Depends = nil
		for _, id := range written {
			switch other := byID[fold(id)]; {
			case other == nil && e.Status == Done: // What a finished task needed may have been cleared away.
			case other == nil:
				r.fail(e.File, e.dependsLine, "task %q depends on unknown task %q%s", e.ID, id, text.Suggest(id, ids))
			case !slices.Contains(e.Depends, other.ID):
				e.Depends = append(e.Depends, other.ID)
			}
		}
	}
	r.checkCycles(byID)
}

func (r *reader) checkCycles(byID map[string]*entry) {
	var (
		cleared = map[*entry]bool{} // False while the task is on the path.
		path    []string
		visit   func(*entry)
	)
	visit = func(e *entry) {
		if done, seen := cleared[e]; seen {
			if !done {
				cycle := strings.Join(path[slices.Index(path, e.ID):], " → ")
				r.fail(e.File, e.dependsLine, "dependency cycle: %s → %s", text.Line(text.Head(cycle, 500)), text.Line(e.ID))
			}
			return
		}
		cleared[e], path = false, append(path, e.ID)
		for _, id := range e.Depends {
			visit(byID[fold(id)])
		}
		cleared[e], path = true, path[:len(path)-1]
	}
	for _, e := range r.entries {
		visit(e)
	}
}
