package workflows

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/meter"
)

// Config is what a project's configuration says about the factory itself. What
// it says about agents and defaults is applied by [Load].
type Config struct {
	// Slots is how many attempts a worker makes at once.
	Slots int
	// Agents includes the built-in agents.
	Agents map[string]Agent
	// Project contains the values of config.* fields.
	Project map[string]string
	// Secrets names the variables whose values are masked, beside the variables whose names mark them as secret.
	Secrets []string
	Notify  []Notify
	// KeepAwake has the machine kept from sleeping while work runs.
	KeepAwake bool
	// Checks is as in [Workflow], whose own globs follow these.
	Checks []string
	// Poll is the time between two looks at pull requests, and at a source of tasks that is watched.
	Poll time.Duration
	// Sandbox is what workflows start from, or nil if that is off.
	Sandbox *Sandbox

	defaults settings
	budget   Budget
	dailyUSD float64
	prices   meter.Prices
	git      Git
	land     Land
	follow   bool
}

const (
	defaultSlots = 8
	defaultPoll  = 30 * time.Second
)

// LoadConfig reads a project's configuration. A file that does not exist gives
// the built-in values. The error, if any, is an [Errors].
func LoadConfig(file string) (Config, error) {
	config, problems := readConfig(file, nil)
	if len(problems) > 0 {
		return Config{}, problems
	}
	return config, nil
}

func readConfig(file string, agents map[string]Agent) (Config, Errors) {
	config := Config{Slots: defaultSlots, KeepAwake: true, Poll: defaultPoll, Agents: builtInAgents(), defaults: builtInSettings()}
	maps.Copy(config.Agents, agents)
	if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
		return config, nil
	}
	d := &decoder{file: file}
	if root := d.parse(); root != nil {
		d.fields(root, schema{
			name:       "the configuration",
			extensions: true,
			keys: keys{
				"agents":     func(n *yaml.Node) { d.agents(n, config.Agents) },
				"defaults":   func(n *yaml.Node) { d.defaults(n, &config.defaults) },
				"budget":     func(n *yaml.Node) { d.configBudget(n, &config) },
				"project":    func(n *yaml.Node) { config.Project = d.project(n) },
				"notify":     func(n *yaml.Node) { config.Notify = d.notify(n) },
				"prices":     func(n *yaml.Node) { config.prices = d.prices(n) },
				"secrets":    func(n *yaml.Node) { config.Secrets = d.variableNames(n, "secrets") },
				"git":        func(n *yaml.Node) { d.git(n, &config.git) },
				"worktrees":  func(n *yaml.Node) { config.git.Worktrees, _ = d.word(n, "worktrees") },
				"land":       func(n *yaml.Node) { config.land = choice(d, n, "land", LandBranch, LandMerge, LandPR) },
				"follow":     func(n *yaml.Node) { config.follow = d.boolean(n, "follow") },
				"poll":       func(n *yaml.Node) { config.Poll = d.limit(n, "poll") },
				"sandbox":    func(n *yaml.Node) { d.sandbox(n, &config.defaults.sandbox) },
				"slots":      func(n *yaml.Node) { config.Slots = d.count(n, "slots") },
				"keep_awake": func(n *yaml.Node) { config.KeepAwake = d.boolean(n, "keep_awake") },
				"checks":     func(n *yaml.Node) { config.Checks = d.globs(n, "checks") },
			},
		})
	}
	config.Sandbox = config.defaults.sandbox.result()
	config.Secrets = append(config.Secrets, secretAddresses(config.Notify)...)
	return config, d.problems.inOrder()
}
