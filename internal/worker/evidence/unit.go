package evidence

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/gitflow"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
)

// strayed checks that a unit has kept to its directories, and undoes what it has changed outside them.
func strayed(ctx context.Context, w *gitflow.Workspace) *escalation.Failure {
	outside, err := strays(ctx, w)
	if err != nil || len(outside) == 0 {
		return w.Shell.FailAs(escalation.Error, err)
	}
	return undo(ctx, w, fmt.Sprintf("the unit reached outside its directories (%s)", text.List(w.Job.Unit.AllowedDirectories)), outside, w.Start)
}

// strays returns the paths that a unit has changed outside its directories.
func strays(ctx context.Context, w *gitflow.Workspace) ([]string, error) {
	if w.Job.Unit == nil || w.Job.Mode == beads.Resolve {
		return nil, nil
	}
	changed, err := w.Tree.Files.Changed(ctx, w.Start)
	return slices.DeleteFunc(changed, func(path string) bool {
		return workspace.Within(path, w.Job.Unit.AllowedDirectories...) && !leadsOut(w.Root(), path)
	}), err
}

// leadsOut reports whether a path is a link to outside the workspace, where no change could be seen.
func leadsOut(root, path string) bool {
	link := filepath.Join(root, path)
	target, err := os.Readlink(link)
	if err != nil {
		return false
	}
	if resolved, err := filepath.EvalSymlinks(link); err == nil {
		return filepath.IsAbs(target) || !workspace.Within(resolved, root)
	}
	return filepath.IsAbs(target) || !filepath.IsLocal(filepath.Join(filepath.Dir(path), target))
}
