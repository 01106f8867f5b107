package worker

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/worker/evidence"
)

// since returns the moment after which a file counts as written by the bead.
// A worktree's files are all new when it is made, and another host has another
// clock, so there it is when the bead was first able to work here.
func (a *attempt) since() time.Time {
	if a.tree == nil && a.Remote == nil {
		return a.job.Since
	}
	note := a.Store.Note(a.job.ID.Pipeline, a.job.First, "began")
	if !isFile(note) {
		a.warnIf(store.WriteFile(note, nil), "could not note when the step began")
	}
	began := time.Now()
	if info, err := os.Stat(note); err == nil {
		began = info.ModTime()
	}
	if a.tree != nil && a.tree.PreparedAt().After(began) {
		return a.tree.PreparedAt()
	}
	return began
}

// unwritten returns the step's files less those that differ from the commit
// that it began at. Such a file is its work, even in a worktree that was made again.
func (a *attempt) unwritten(ctx context.Context) []evidence.Path {
	if a.tree == nil || len(a.produces) == 0 {
		return a.produces
	}
	changed, _ := a.tree.Changed(ctx, a.start) // If git cannot tell, the times do.
	return slices.DeleteFunc(slices.Clone(a.produces), func(path evidence.Path) bool {
		for file := range evidence.Files(a.root, []evidence.Path{path}) {
			if rel, err := filepath.Rel(a.root, file); err == nil && slices.Contains(changed, rel) {
				return true
			}
		}
		return false
	})
}
