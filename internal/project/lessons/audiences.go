package lessons

import (
	"io/fs"
	"os"
	"path"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/project"
)

// Audiences returns All, Router, and the agents and workflows that have a file.
func (b Book) Audiences() []Audience {
	audiences, root := []Audience{{Scope: All}, {Scope: Router}}, os.DirFS(string(b.Project))
	for _, scope := range []Scope{Agent, Workflow} {
		pattern := Audience{scope, "*"}.File()
		before, after, _ := strings.Cut(pattern, "*")
		files, _ := fs.Glob(root, pattern) // The pattern is valid.
		for _, file := range files {
			audiences = append(audiences, Audience{scope, file[len(before) : len(file)-len(after)]})
		}
	}
	return audiences
}

// maxWorkflow keeps data files from being parsed in the search for names.
const maxWorkflow = 1 << 20

// Declared returns the workflows, and their agents, of the YAML files in the
// project's top three levels. The files need not be valid workflows.
func (b Book) Declared() (audiences []Audience) {
	root := os.DirFS(string(b.Project))
	for _, pattern := range []string{"*.y*ml", "*/*.y*ml", "*/*/*.y*ml"} {
		files, _ := fs.Glob(root, pattern) // The patterns are valid.
		for _, file := range files {
			if info, err := fs.Stat(root, file); err == nil && info.Mode().IsRegular() && info.Size() <= maxWorkflow {
				data, _ := fs.ReadFile(root, file) // What cannot be read declares nothing.
				audiences = append(audiences, declaredIn(path.Base(file), data)...)
			}
		}
	}
	return audiences
}

func declaredIn(file string, data []byte) []Audience {
	var w struct {
		Name   string
		Agents map[string]yaml.Node
		Steps  yaml.Node
	}
	if yaml.Unmarshal(data, &w) != nil || w.Steps.IsZero() {
		return nil
	}
	audiences := []Audience{{Workflow, project.Name(file)}}
	if w.Name != "" {
		audiences = append(audiences, Audience{Workflow, w.Name})
	}
	for name := range w.Agents {
		audiences = append(audiences, Audience{Agent, name})
	}
	return audiences
}
