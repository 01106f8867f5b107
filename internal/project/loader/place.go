package loader

import (
	"context"
	"fmt"
	"slices"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// place decides which pipelines work in worktrees, and where those begin.
func (l Loader) place(ctx context.Context, r Request, definitions []beads.Definition) error {
	wants := func(d beads.Definition) bool {
		w := d.Workflow
		hasAgent := slices.ContainsFunc(w.Steps, func(s workflows.Step) bool { return s.Kind() == workflows.AgentStep })
		return w.NeedsWorktree() != "" || w.Workspace == "" && (hasAgent || l.OnCluster || w.Land != "" || len(w.Setup)+len(w.Copy) > 0)
	}
	if !slices.ContainsFunc(definitions, wants) {
		return nil
	}
	var start beads.Git
	repo, obstacle := workspace.Open(ctx, string(l.Project), l.Env)
	if obstacle == nil {
		start.Prefix = repo.Prefix
		start.Base, start.Target, obstacle = repo.Head(ctx)
	}
	var nameTaken bool
	if obstacle == nil {
		nameTaken, obstacle = repo.Has(ctx, "refs/heads/ralph")
	}
	for i, d := range definitions {
		switch w, key := d.Workflow, d.Workflow.NeedsWorktree(); {
		case !wants(d):
		case obstacle != nil && key != "":
			return protocol.Invalidf("%s: %s needs a git repository with a commit, and %v", d.Source, key, obstacle)
		case obstacle != nil && !l.OnCluster && len(w.Setup)+len(w.Copy) > 0:
			r.Warn(fmt.Sprintf("%s works in the project's own folder, so setup and copy do not run: %v", w.Name, obstacle))
		case obstacle != nil:
		case start.Target == "" && needsBranch(w):
			return protocol.Invalidf("%s: land: %s needs a branch to land on, and HEAD is detached; check one out", d.Source, w.Land)
		case nameTaken:
			return protocol.Invalidf("git cannot make branches named ralph/ID beside your branch ralph; rename it with git branch -m")
		default:
			definitions[i].Git = &start
		}
	}
	if obstacle == nil {
		l.warnOfUncommitted(ctx, r, repo)
	}
	return nil
}

// warnOfUncommitted leaves out the factory's own files, which are read from the project's folder.
func (l Loader) warnOfUncommitted(ctx context.Context, r Request, repo *workspace.Repo) {
	paths, _ := repo.Uncommitted(ctx) // It is only a warning.
	own := []string{".ralph", "docs/prompts", workspace.ReportsFolder}
	if r.Tasks != "" {
		own = append(own, l.taskSource(r.Tasks))
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return workspace.Matches(own, path) })
	if len(paths) > 0 {
		r.Warn("worktrees start from HEAD, so uncommitted changes are not included: " + text.Head(text.List(paths), 200))
	}
}

// needsBranch reports whether the workflow lands on the branch that it starts from.
func needsBranch(w *workflows.Workflow) bool {
	return w.Land == workflows.LandMerge || w.Land == workflows.LandPR
}
