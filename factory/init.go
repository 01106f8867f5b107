package factory

import (
	"bytes"
	_ "embed"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/ralphfactory/ralph-factory/internal/project"
	"github.com/ralphfactory/ralph-factory/internal/project/detect"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/workflows"
)

var (
	//go:embed starter/config.yaml.tmpl
	starterConfig string
	//go:embed starter/rules.md
	starterRules []byte
)

// InitOptions configure [Factory.Init].
type InitOptions struct {
	// Copy names built-in workflows to copy to .ralph/workflows.
	Copy []string
}

// Initialized is what [Factory.Init] found and did.
type Initialized struct {
	// Project holds the config.* fields that the project's files gave away.
	Project map[string]string
	// CLIs are the agent CLIs that are installed, the preferred first.
	CLIs []string
	// Written are the new files and Kept those that were there, from the project's root.
	Written, Kept []string
}

// Init gives the project a configuration and a file for its rules. It runs
// nothing, and overwrites nothing. After an error the result says what was done.
func (f *Factory) Init(opts InitOptions) (Initialized, error) {
	done := Initialized{Project: detectProject(f.project), CLIs: f.installedCLIs()}
	if err := f.mayChange(); err != nil {
		return done, err
	}
	config, err := configFor(done)
	if err != nil {
		return done, err
	}
	files := map[string][]byte{f.project.ConfigFile(): config, f.project.Path("docs/prompts/rules.md"): starterRules}
	for _, name := range opts.Copy {
		if files[f.project.NamedWorkflow(name)], err = builtInWorkflow(name); err != nil {
			return done, err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		switch err := create(path, files[path]); {
		case err == nil:
			done.Written = append(done.Written, f.project.Relative(path))
		case errors.Is(err, errExists):
			done.Kept = append(done.Kept, f.project.Relative(path))
		default:
			return done, err
		}
	}
	return done, nil
}

// detectProject returns the config.* fields that a project's files give away.
func detectProject(root project.Project) map[string]string {
	p := detect.In(string(root))
	facts := map[string]string{
		"language": p.Language, "packageManager": p.PackageManager, "testingFramework": p.TestingFramework, "fileNaming": p.FileNaming,
		"installCommand": p.InstallCommand, "testCommand": p.TestCommand, "qualityCheck": p.QualityCheck,
	}
	maps.DeleteFunc(facts, func(_, value string) bool { return value == "" })
	return facts
}

func configFor(found Initialized) ([]byte, error) {
	t, err := template.New("config").Option("missingkey=zero").Funcs(template.FuncMap{"quote": strconv.Quote}).Parse(starterConfig)
	if err != nil {
		return nil, err
	}
	var config bytes.Buffer
	err = t.Execute(&config, struct {
		Project map[string]string
		Agents  []string
		Use     string
	}{found.Project, builtInAgentNames(), standardCLI(found.CLIs)})
	return config.Bytes(), err
}

// builtInWorkflow returns the text of the one so named.
func builtInWorkflow(name string) ([]byte, error) {
	var names []string
	for _, file := range builtInWorkflows() {
		if names = append(names, project.Name(file)); project.Name(file) == name {
			return builtIn.ReadFile(strings.TrimPrefix(file, workflows.BuiltInPrefix))
		}
	}
	return nil, invalidf("there is no built-in workflow %q%s", name, text.Choices(name, names))
}

var errExists = errors.New("the file exists")

// create writes a file of the project's, unless anything has its name.
func create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil { //nolint:gosec // It is to be committed.
		return err
	}
	if _, err := os.Lstat(path); err == nil {
		return errExists
	}
	// It appears whole or not at all, or the next call would keep half a file.
	return store.Replace(path, func(draft string) error {
		return os.WriteFile(draft, content, 0o644) //nolint:gosec // As above.
	})
}
