package admin

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"text/template"

	"github.com/ralphfactory/ralph-factory/internal/project/builtin"
	"github.com/ralphfactory/ralph-factory/internal/sandbox"
	"github.com/ralphfactory/ralph-factory/internal/site/store"
)

var (
	//go:embed starter/config.yaml.tmpl
	starterConfig string
	//go:embed starter/rules.md
	starterRules []byte
)

// Initialized is what [Admin.Init] found and did. Its fields are those of the Go API's Initialized.
type Initialized struct {
	Project       map[string]string
	CLIs          []string
	Written, Kept []string
	Notes         []string
}

// Init gives the project a configuration and a file for its rules, and copies of
// the named built-in workflows. It runs nothing of the project's, and overwrites nothing. After an error the result says what was done.
func (a Admin) Init(copies []string) (Initialized, error) {
	done := Initialized{CLIs: a.loader.Agents.Installed()}
	done.Project, done.Notes = a.loader.Detect(a.site.Project)
	if err := a.site.MayChange(); err != nil {
		return done, err
	}
	_, noSandbox := sandbox.Find(context.Background(), a.loader.Agents.Getenv) // The probe bounds itself.
	config, err := configFor(done.Project, a.loader.Agents.Standard(), noSandbox == nil)
	if err != nil {
		return done, err
	}
	files := map[string][]byte{a.site.Project.ConfigFile(): config, a.site.Project.Path("docs/prompts/rules.md"): starterRules}
	for _, name := range copies {
		file, err := builtin.Find(name)
		if err == nil {
			files[a.site.Project.NamedWorkflow(name)], err = builtin.ReadWorkflow(file)
		}
		if err != nil {
			return done, err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		switch err := create(path, files[path]); {
		case err == nil:
			done.Written = append(done.Written, a.site.Project.Relative(path))
		case errors.Is(err, errExists):
			done.Kept = append(done.Kept, a.site.Project.Relative(path))
		default:
			return done, err
		}
	}
	if noSandbox != nil && slices.Contains(done.Written, a.site.Project.Relative(a.site.Project.ConfigFile())) {
		done.Notes = append(done.Notes, "The sandbox is left off, so agents can do whatever you can: "+noSandbox.Error())
	}
	return done, nil
}

func configFor(facts map[string]string, cli string, sandboxed bool) ([]byte, error) {
	t, err := template.New("config").Option("missingkey=zero").Funcs(template.FuncMap{"quote": strconv.Quote}).Parse(starterConfig)
	if err != nil {
		return nil, err
	}
	var config bytes.Buffer
	err = t.Execute(&config, struct {
		Project map[string]string
		Agents  []string
		Use     string
		Sandbox bool
	}{facts, builtin.Agents(), cli, sandboxed})
	return config.Bytes(), err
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
