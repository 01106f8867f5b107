// Package loader turns a project's workflows and task lists into the pipelines
// that are submitted to the Router. It checks all that can be checked before a
// run, and stores nothing.
package loader

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/internal/engine/fold"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
	"github.com/ralphfactory/ralph-factory/internal/forge"
	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/project/builtin"
	"github.com/ralphfactory/ralph-factory/internal/project/detect"
	"github.com/ralphfactory/ralph-factory/internal/project/prompt"
	"github.com/ralphfactory/ralph-factory/internal/sandbox"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Loader reads the files of one project.
type Loader struct {
	Project project.Project
	// Dir is what relative paths are taken from.
	Dir   string
	Store store.Dir
	// Env is the environment that git runs in, and that secrets are looked for in.
	Env    []string
	Agents Agents
	// OnCluster says that the steps will run on other hosts.
	OnCluster bool
	// Forge has the project's issues. Patient has its limits and outages waited out.
	Forge   forge.Opener
	Patient bool
}

// Request names what is to be run. Its fields are those of the Go API's Submission.
type Request struct {
	Workflows  []string
	Inputs     map[string]string
	Tasks      string
	OnWarning  func(string)
	Order      string
	OnNotice   func(string)
	Name, Land string
	Labels     []string
	Follow     bool
}

// Warn tells the submitter, if it listens, of something that may not go as it expects.
func (r Request) Warn(warning string) {
	if r.OnWarning != nil {
		r.OnWarning(warning)
	}
}

// Notify tells the submitter, if it listens, of a choice that was made for it.
func (r Request) Notify(notice string) {
	if r.OnNotice != nil {
		r.OnNotice(notice)
	}
}

// maxName bounds a name that the operator gives, in bytes.
const maxName = 100

func (r Request) check() error {
	lands := []workflows.Land{workflows.LandBranch, workflows.LandMerge, workflows.LandPR}
	switch {
	case r.Land != "" && !slices.Contains(lands, workflows.Land(r.Land)):
		return protocol.Invalidf("there is no way to land called %q%s", r.Land, text.Choices(r.Land, lands))
	case r.Follow && r.Land != "" && r.Land != string(workflows.LandPR):
		return protocol.Invalidf("--follow is for a pull request, and does not go with --land %s", r.Land)
	case r.Name != text.Line(r.Name) || len(r.Name) > maxName || strings.HasPrefix(r.Name, "-"):
		return protocol.Invalidf("a name must be one line of at most %d bytes, with no hyphen first and no space to spare", maxName)
	default:
		return nil
	}
}

// Definitions returns a definition for each workflow, with the commit that its worktrees start from.
func (l Loader) Definitions(ctx context.Context, r Request) ([]beads.Definition, error) {
	if len(r.Workflows) == 0 {
		return nil, protocol.Invalidf("no workflow is named")
	}
	definitions, err := l.load(r, l.options(l.Project, r.Inputs))
	if err != nil {
		return nil, err
	}
	if err := l.checkSandbox(ctx, definitions); err != nil {
		return nil, err
	}
	return definitions, l.place(ctx, r, definitions)
}

// checkSandbox refuses a run that asks for a sandbox where none works. On a cluster each worker finds out for itself.
func (l Loader) checkSandbox(ctx context.Context, definitions []beads.Definition) error {
	i := slices.IndexFunc(definitions, func(d beads.Definition) bool { return Confines(d.Workflow) })
	if i < 0 || l.OnCluster {
		return nil
	}
	if _, err := sandbox.Find(ctx, l.Agents.Getenv); err != nil {
		return protocol.Invalidf("%s: the sandbox is on, and cannot be had: %v\nTo run unconfined, set sandbox: off.", definitions[i].Source, err)
	}
	return nil
}

// Confines reports whether a workflow runs anything in a sandbox.
func Confines(w *workflows.Workflow) bool {
	return w.Sandbox != nil || slices.ContainsFunc(w.Steps, func(s workflows.Step) bool { return s.Sandbox != nil })
}

// Validate is [Loader.Definitions] without the need for inputs or a repository.
// It also reads the tasks. With no workflow named it takes all of the project's.
func (l Loader) Validate(ctx context.Context, r Request) ([]beads.Definition, error) {
	if len(r.Workflows) == 0 {
		r.Workflows = l.Project.NamedWorkflows()
	}
	opts := l.options(l.Project, r.Inputs)
	opts.AllowMissingInputs = true
	definitions, err := l.load(r, opts)
	for _, d := range definitions {
		if w := d.Workflow; w.Land == workflows.LandMerge && !w.ChecksMerge && len(w.Landing.Verify) == 0 {
			r.Warn(uncheckedMerge(w))
		}
	}
	if err == nil && r.Tasks != "" {
		_, err = l.openTasks(ctx, r)
	}
	return definitions, err
}

// Reload reads a pipeline's workflow again, with the inputs that it was given.
func (l Loader) Reload(p *fold.Pipeline) (*beads.Definition, error) {
	root := project.Project(l.Store.DecodeRoot(p.Root))
	given := map[string]string{}
	for name, input := range p.Workflow.Inputs {
		if input.Given {
			given[name] = input.Value
		}
	}
	opts, file := l.options(root, given), p.Source
	opts.AllowExtraInputs, opts.Land, opts.Follow = true, p.Land, p.Follow
	if !strings.HasPrefix(file, workflows.BuiltInPrefix) {
		file = root.Path(file)
	}
	loaded, err := workflows.Load([]string{file}, opts)
	if err != nil {
		return nil, protocol.Invalid(err)
	}
	w := loaded[0]
	w.Name = p.Workflow.Name // It is how the operator knows the pipeline.
	switch key := w.NeedsWorktree(); {
	case key != "" && p.Git == nil:
		return nil, protocol.Invalidf("%s needs a worktree, and the pipeline began in a shared workspace", key)
	case needsBranch(w) && p.Git.Target == "":
		return nil, protocol.Invalidf("the pipeline began at a detached HEAD, so it has no branch to land on")
	}
	reloaded := p.Definition
	reloaded.Workflow = w
	return &reloaded, nil
}

// options returns what every workflow of the project at root is loaded with.
func (l Loader) options(root project.Project, inputs map[string]string) workflows.Options {
	standard, known := workflows.Agent{Use: l.Agents.Standard()}, map[string]workflows.Agent{}
	for _, name := range builtin.Agents() {
		known[name] = standard
	}
	return workflows.Options{
		ConfigFile: root.ConfigFile(), Root: string(root), BuiltIn: builtin.Files, Agents: known,
		Inputs: inputs, Vet: l.vet,
		Detect: func() map[string]string {
			facts, _ := l.Detect(root)
			return facts
		},
	}
}

func (l Loader) load(r Request, opts workflows.Options) ([]beads.Definition, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	opts.Land, opts.Follow = workflows.Land(r.Land), r.Follow
	if r.Follow {
		opts.Land = workflows.LandPR
	}
	files, missing := l.Project.Workflows(l.Dir, r.Workflows, builtin.Workflows())
	opts.AllowExtraInputs = missing != nil
	loaded, err := workflows.Load(files, opts)
	if len(loaded) == 1 && loaded[0].Land == "" && loaded[0].Workspace != workflows.Shared && l.NamesIssues(r) {
		opts.Land = workflows.LandPR // Where nothing else is said, an issue ends in a pull request.
		loaded, err = workflows.Load(files, opts)
	}
	if err := errors.Join(missing, err); err != nil {
		return nil, protocol.Invalid(err)
	}
	definitions := make([]beads.Definition, len(files))
	for i, file := range files {
		if !strings.HasPrefix(file, workflows.BuiltInPrefix) {
			file = l.Project.Relative(absolute(file))
		}
		definitions[i] = beads.Definition{Workflow: loaded[i], Name: r.Name, Land: opts.Land, Follow: r.Follow, Root: l.Store.EncodeRoot(string(l.Project)), Source: file}
		if err := checkPrompts(l.Project, definitions[i]); err != nil {
			return nil, protocol.Invalid(err)
		}
	}
	for _, warning := range l.warnings(loaded) {
		r.Warn(warning)
	}
	return definitions, nil
}

// checkPrompts reads the Markdown files that a workflow's agents would.
func checkPrompts(root project.Project, d beads.Definition) error {
	checked := map[string]bool{}
	for _, step := range d.Workflow.Steps {
		for _, agent := range d.Workflow.Roster(step.Agent) {
			if checked[agent] {
				continue
			}
			checked[agent] = true
			if err := (prompt.Sources{Project: root, Agent: agent, Workflow: d.Workflow.Name, File: d.Source}).Check(); err != nil {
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

// Detect returns the config.* fields that a project's files give away, and notes on what was passed over or cannot run.
func (l Loader) Detect(root project.Project) (facts map[string]string, notes []string) {
	p := detect.In(string(root), func(program string) bool {
		_, err := launch.FindProgram(program, l.Agents.Getenv("PATH"), string(root))
		return err == nil
	})
	facts = map[string]string{
		"language": p.Language, "packageManager": p.PackageManager, "testingFramework": p.TestingFramework, "fileNaming": p.FileNaming,
		"installCommand": p.InstallCommand, "testCommand": p.TestCommand, "qualityCheck": p.QualityCheck,
	}
	maps.DeleteFunc(facts, func(_, value string) bool { return value == "" })
	return facts, p.Notes
}
