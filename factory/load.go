package factory

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Validate checks workflows as [Factory.Submit] would, except that it needs no
// inputs, and returns what would be run. With none named it checks all in
// .ralph/workflows. It stores nothing.
func (f *Factory) Validate(ctx context.Context, s Submission) ([]beads.Definition, error) {
	if len(s.Workflows) == 0 {
		s.Workflows = f.project.NamedWorkflows()
	}
	return f.load(ctx, s, true)
}

func (f *Factory) load(_ context.Context, s Submission, allowMissingInputs bool) ([]beads.Definition, error) {
	files, missing := f.project.Workflows(f.opts.Dir, s.Workflows)
	loaded, err := workflows.Load(files, workflows.Options{
		ConfigFile:         f.project.ConfigFile(),
		Inputs:             s.Inputs,
		AllowMissingInputs: allowMissingInputs,
		AllowExtraInputs:   missing != nil,
		Vet:                f.vet,
	})
	if err := errors.Join(missing, err); err != nil {
		return nil, invalid{err}
	}
	definitions := make([]beads.Definition, len(files))
	for i, file := range files {
		definitions[i] = beads.Definition{
			Workflow: loaded[i],
			Root:     f.store.EncodeRoot(string(f.project)),
			Source:   f.project.Relative(absolute(file)),
		}
	}
	if s.OnWarning != nil {
		for _, warning := range f.warnings(loaded) {
			s.OnWarning(warning)
		}
	}
	return definitions, nil
}

// absolute resolves the links in a file's folder, as was done for the project's root.
func absolute(file string) string {
	dir, _ := filepath.Abs(filepath.Dir(file))
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return dir + string(os.PathSeparator) + filepath.Base(file)
}
