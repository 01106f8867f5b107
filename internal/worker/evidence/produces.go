package evidence

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/internal/worker/product"
)

// anyTime accepts files of any age.
var anyTime time.Time

// produces checks that the step's files exist, are its own work, and fit their schemas.
func produces(ctx context.Context, c Claim) Judgement {
	w, job := c.Workspace, c.Workspace.Job
	paths := product.Produces(job)
	if len(paths) == 0 {
		return Judgement{}
	}
	// A script may rightly leave a file that is up to date, and the operator vouches for one.
	since := anyTime
	if c.Occasion != Answered && (c.Occasion != Worked || job.Agent != nil) {
		since = w.Since()
	}
	problems := product.Check(w.Root(), paths, since)
	if len(problems) > 0 && !since.IsZero() {
		problems = product.Check(w.Root(), unwritten(ctx, w, paths), since)
	}
	if len(problems) > 0 {
		return c.noSignOfWork(lostResult("produces: "+launch.Quote(problems), c.hints()))
	}
	for i, entry := range job.Step.Produces {
		if schema := job.Step.Schemas[entry]; schema != nil {
			if err := product.Conforms(w.Root(), paths[i], schema); err != nil {
				return c.noSignOfWork(w.Shell.FailAs(escalation.Error, errors.New("produces: "+text.Head(err.Error(), launch.MaxQuote))))
			}
		}
	}
	return Judgement{}
}

// unwritten returns the paths less those that differ from the commit that the
// step began at. Such a file is the step's work, even in a worktree that was made again.
func unwritten(ctx context.Context, w *gitflow.Workspace, paths []product.Path) []product.Path {
	if w.Tree == nil {
		return paths
	}
	changed, err := w.Tree.Files.Changed(ctx, w.Start)
	if err != nil {
		return paths // The files' times alone decide, which is stricter.
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path product.Path) bool {
		for file := range product.Files(w.Root(), []product.Path{path}) {
			if rel, err := filepath.Rel(w.Root(), file); err == nil && slices.Contains(changed, rel) {
				return true
			}
		}
		return false
	})
}
