package workflows

import (
	"errors"
	"io/fs"
	"os"

	"gopkg.in/yaml.v3"
)

// Config is what a project's configuration says about the factory itself. What
// it says about agents and defaults is applied by [Load].
type Config struct {
	// Slots is how many attempts a worker makes at once.
	Slots int

	agents   map[string]Agent
	defaults settings
}

const defaultSlots = 8

// LoadConfig reads a project's configuration. A file that does not exist gives
// the built-in values. The error, if any, is an [Errors].
func LoadConfig(file string) (Config, error) {
	config, problems := readConfig(file)
	if len(problems) > 0 {
		return Config{}, problems
	}
	return config, nil
}

func readConfig(file string) (Config, Errors) {
	config := Config{Slots: defaultSlots, agents: builtInAgents(), defaults: builtInSettings()}
	if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
		return config, nil
	}
	d := &decoder{file: file}
	if root := d.parse(); root != nil {
		d.fields(root, schema{
			name:       "the configuration",
			extensions: true,
			unbuilt:    []string{"budget", "notify", "prices", "project", "secrets"},
			keys: keys{
				"agents":   func(n *yaml.Node) { d.agents(n, config.agents) },
				"defaults": func(n *yaml.Node) { d.defaults(n, &config.defaults) },
				"slots":    func(n *yaml.Node) { config.Slots = d.count(n, "slots") },
			},
		})
	}
	return config, d.problems.inOrder()
}
