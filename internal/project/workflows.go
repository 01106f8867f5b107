package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

const workflowsDir = ".ralph/workflows"

// Workflows returns the files that the arguments stand for. Each is a file or
// a folder of them, taken from dir, or the name of one in .ralph/workflows or
// among the built-in files.
func (p Project) Workflows(dir string, args, builtIn []string) ([]string, error) {
	var (
		files    []string
		problems []error
	)
	for _, arg := range args {
		found, err := p.workflows(dir, arg, builtIn)
		files, problems = append(files, found...), append(problems, err)
	}
	return files, errors.Join(problems...)
}

// NamedWorkflows returns the files in .ralph/workflows.
func (p Project) NamedWorkflows() []string {
	files, _ := yamlFiles(p.Path(workflowsDir))
	return files
}

// NamedWorkflow returns the file of the one with that name, which need not exist.
func (p Project) NamedWorkflow(name string) string {
	for _, file := range p.NamedWorkflows() {
		if Name(file) == name {
			return file
		}
	}
	return p.Path(filepath.Join(workflowsDir, name+".yaml"))
}

func (p Project) workflows(dir, arg string, builtIn []string) ([]string, error) {
	path := arg
	if !filepath.IsAbs(arg) {
		path = filepath.Join(dir, arg)
	}
	// A name comes before a file or folder that merely shares it, as "build" might.
	var names []string
	for _, file := range append(p.NamedWorkflows(), builtIn...) {
		names = append(names, Name(file))
		if Name(file) == arg {
			return []string{file}, nil
		}
	}
	switch {
	case arg == "":
		return nil, errors.New("a workflow's name is empty")
	case isDir(path):
		files, err := yamlFiles(path)
		if err == nil && len(files) == 0 {
			err = fmt.Errorf("%s: the folder holds no .yaml or .yml file", arg)
		}
		return files, err
	case exists(path):
		return []string{path}, nil
	}
	neighbours, _ := yamlFiles(filepath.Dir(path))
	for _, file := range neighbours {
		if Name(file) == filepath.Base(arg) {
			return nil, fmt.Errorf("%s: no such file; did you mean %q?", arg, arg+filepath.Ext(file))
		}
		names = append(names, filepath.Join(filepath.Dir(arg), filepath.Base(file)))
	}
	return nil, fmt.Errorf("%s: no such file or folder, and no workflow of that name in %s or built in%s", arg, workflowsDir, text.Suggest(arg, names))
}

// Name returns a workflow file's name without its extension.
func Name(file string) string {
	return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
}

// yamlFiles lists a folder's YAML files by name, leaving out hidden ones.
func yamlFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var files []string
	for _, e := range entries {
		isYAML := slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(e.Name())))
		if isYAML && !e.IsDir() && !strings.HasPrefix(e.Name(), ".") {
			files = append(files, filepath.Join(dir, e.Name()))
		}
	}
	return files, err
}
