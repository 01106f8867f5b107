package workflows

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/text"
)

// BuiltInPrefix marks a file as one of [Options.BuiltIn].
const BuiltInPrefix = "built-in:"

// Options say what the workflows are loaded with.
type Options struct {
	// ConfigFile is the project's configuration. It need not exist.
	ConfigFile string
	// Root is the project's folder, which the paths of schemas start from.
	Root string
	// BuiltIn contains the workflows whose files are named [BuiltInPrefix] and then their path in it.
	BuiltIn fs.FS
	// Agents are known without an entry, as the CLIs are.
	Agents map[string]Agent
	// Detect, if set, gives the values of config.* fields where the configuration has no "project".
	Detect func() map[string]string
	// Inputs are values for the inputs. Each workflow takes the inputs that it declares.
	Inputs map[string]string
	// Land, if set, takes the place of each workflow's land key.
	Land Land
	// Follow has pull requests followed, whatever the follow keys say.
	Follow bool
	// AllowMissingInputs accepts a required input that has no value.
	AllowMissingInputs bool
	// AllowExtraInputs accepts a value that no workflow declares.
	AllowExtraInputs bool
	// Vet, if set, is asked about each step of an otherwise valid workflow. Its
	// error is reported at the step's position.
	Vet func(*Workflow, Step) error
}

// Load reads and validates workflow files, and returns a workflow for each: the
// same one for a file that is named twice.
// If anything is wrong with any of them, the error is an [Errors].
func Load(files []string, opts Options) ([]*Workflow, error) {
	config, problems := readConfig(opts.ConfigFile, opts.Agents)
	if config.Project == nil && opts.Detect != nil {
		config.Project = opts.Detect()
	}
	var (
		loaded   []*Workflow
		declared []string
		seen     = map[string]*Workflow{}
	)
	for _, file := range files {
		if w := seen[file]; w != nil {
			loaded = append(loaded, w)
			continue
		}
		d := &decoder{file: file, root: opts.Root}
		if name, builtIn := strings.CutPrefix(file, BuiltInPrefix); builtIn && opts.BuiltIn != nil {
			d.file, d.files = name, opts.BuiltIn
		}
		if root := d.parse(); root != nil {
			w := d.workflow(root, config, opts)
			loaded, seen[file] = append(loaded, w), w
			declared = slices.AppendSeq(declared, maps.Keys(w.Inputs))
		}
		problems = append(problems, d.problems.inOrder()...)
	}

	// A file that could not be parsed may have declared any input.
	if !opts.AllowExtraInputs && len(loaded) == len(files) {
		slices.Sort(declared)
		for _, name := range slices.Sorted(maps.Keys(opts.Inputs)) {
			if !slices.Contains(declared, name) {
				message := fmt.Sprintf("no workflow declares the input %q%s", name, text.Suggest(name, declared))
				problems = append(problems, Error{Message: message})
			}
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return loaded, nil
}
