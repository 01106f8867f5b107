package factory

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/project/prompt"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/workspace"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Validate checks workflows and prompt files as [Factory.Submit] would, except
// that it needs no inputs and no repository, and returns what would be run.
// With none named it checks all in .ralph/workflows. It stores nothing.
func (f *Factory) Validate(_ context.Context, s Submission) ([]beads.Definition, error) {
	if len(s.Workflows) == 0 {
		s.Workflows = f.project.NamedWorkflows()
	}
	definitions, err := f.load(s, true)
	if err == nil && s.Tasks != "" {
		_, err = f.loadTasks(s)
	}
	return definitions, err
}

func (s Submission) warn(warning string) {
	if s.OnWarning != nil {
		s.OnWarning(warning)
	}
}

func (f *Factory) load(s Submission, allowMissingInputs bool) ([]beads.Definition, error) {
	files, missing := f.project.Workflows(f.opts.Dir, s.Workflows, builtInWorkflows())
	opts := f.loadOptions(f.project, s.Inputs)
	opts.AllowMissingInputs, opts.AllowExtraInputs = allowMissingInputs, missing != nil
	loaded, err := workflows.Load(files, opts)
	if err := errors.Join(missing, err); err != nil {
		return nil, invalid{err}
	}
	definitions := make([]beads.Definition, len(files))
	for i, file := range files {
		if !strings.HasPrefix(file, workflows.BuiltInPrefix) {
			file = f.project.Relative(absolute(file))
		}
		definitions[i] = beads.Definition{Workflow: loaded[i], Root: f.store.EncodeRoot(string(f.project)), Source: file}
		if err := f.checkPrompts(definitions[i]); err != nil {
			return nil, invalid{err}
		}
	}
	for _, warning := range f.warnings(loaded) {
		s.warn(warning)
	}
	return definitions, nil
}

// checkPrompts reads the Markdown files that a workflow's agents would.
func (f *Factory) checkPrompts(d beads.Definition) error {
	checked := map[string]bool{}
	for _, step := range d.Workflow.Steps {
		for _, agent := range d.Workflow.Chain(step.Agent) {
			if checked[agent] {
				continue
			}
			checked[agent] = true
			if err := (prompt.Sources{Project: f.project, Agent: agent, Workflow: d.Workflow.Name, File: d.Source}).Check(); err != nil {
				return err
			}
		}
	}
	return nil
}

// absolute resolves the links in a file's folder, as was done for the project's root.
func absolute(file string) string {
	dir, _ := filepath.Abs(filepath.Dir(file))
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(dir, filepath.Base(file))
}

// place decides which pipelines work in worktrees, and where those begin.
func (f *Factory) place(ctx context.Context, s Submission, definitions []beads.Definition) error {
	wants := func(d beads.Definition) bool {
		w := d.Workflow
		hasAgent := slices.ContainsFunc(w.Steps, func(s workflows.Step) bool { return s.Agent != "" })
		return w.NeedsWorktree() != "" || w.Workspace == "" && (hasAgent || f.OnCluster() || w.Land != "" || len(w.Setup)+len(w.Copy) > 0)
	}
	if !slices.ContainsFunc(definitions, wants) {
		return nil
	}
	var start beads.Git
	repo, obstacle := workspace.Open(ctx, string(f.project), f.opts.Env)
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
			return invalidf("%s: %s needs a git repository with a commit, and %v", d.Source, key, obstacle)
		case obstacle != nil && !f.OnCluster() && len(w.Setup)+len(w.Copy) > 0:
			s.warn(fmt.Sprintf("%s works in the project's own folder, so setup and copy do not run: %v", w.Name, obstacle))
		case obstacle != nil:
		case start.Target == "" && (w.Land == workflows.LandMerge || w.Land == workflows.LandPR):
			return invalidf("%s: land: %s needs a branch to land on, and HEAD is detached; check one out", d.Source, w.Land)
		case nameTaken:
			return invalidf("git cannot make branches named ralph/ID beside your branch ralph; rename it with git branch -m")
		default:
			definitions[i].Git = &start
		}
	}
	if obstacle == nil {
		f.warnOfUncommitted(ctx, s, repo)
	}
	if obstacle == nil && repo.HasSubmodules() && slices.ContainsFunc(definitions, leavesSubmodulesEmpty) {
		s.warn("submodules are empty in a new worktree; to fill them, add `git submodule update --init` to setup or to project.installCommand")
	}
	return nil
}

func leavesSubmodulesEmpty(d beads.Definition) bool {
	return d.Git != nil && !strings.Contains(strings.Join(d.Workflow.Setup, "\n")+d.Workflow.Project["installCommand"], "submodule")
}

// warnOfUncommitted leaves out the factory's own files, which are read from the project's folder.
func (f *Factory) warnOfUncommitted(ctx context.Context, s Submission, repo *workspace.Repo) {
	paths, _ := repo.Uncommitted(ctx) // It is only a warning.
	own := []string{".ralph", "docs/prompts"}
	if s.Tasks != "" {
		own = append(own, f.taskSource(s))
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return workspace.Matches(own, path) })
	if len(paths) > 0 {
		s.warn("worktrees start from HEAD, so uncommitted changes are not included: " + text.Head(text.List(paths), 200))
	}
}
