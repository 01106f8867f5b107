package workflows

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

const maxSteps = 10_000

// workflow reads a whole workflow file.
func (d *decoder) workflow(root *yaml.Node, config Config, opts Options) *Workflow {
	base := filepath.Base(d.file)
	w := &Workflow{
		Name: strings.TrimSuffix(base, filepath.Ext(base)), Agents: maps.Clone(config.Agents),
		Budget: config.budget, DailyUSD: config.dailyUSD, Prices: config.prices, Secrets: config.Secrets, Git: config.git,
		Project: config.Project, Protect: slices.Clone(defaultProtect), Checks: slices.Clone(config.Checks),
	}
	defaults := config.defaults

	var steps []*yaml.Node
	readers := keys{
		"name":        func(n *yaml.Node) { w.Name = d.name(n, "name") },
		"description": func(n *yaml.Node) { d.scalar(n, "description") },
		"inputs":      func(n *yaml.Node) { w.Inputs = d.inputs(n, opts) },
		"agents":      func(n *yaml.Node) { d.agents(n, w.Agents) },
		"defaults":    func(n *yaml.Node) { d.defaults(n, &defaults) },
		"budget":      func(n *yaml.Node) { d.budget(n, &w.Budget) },
		"env":         func(n *yaml.Node) { w.Env = d.env(n) },
		"sandbox":     func(n *yaml.Node) { d.sandbox(n, &defaults.sandbox) },
		"steps":       func(n *yaml.Node) { steps = d.items(n) },
	}
	maps.Copy(readers, d.workspaceKeys(w))
	found := d.fields(root, schema{
		name:       "a workflow",
		extensions: true,
		synonyms:   map[string]string{"jobs": "steps", "tasks": "steps", "environment": "env"},
		keys:       readers,
	})
	switch {
	case found["steps"] == nil && (isMap(root) || isNull(root)):
		d.fail(root, `the workflow has no "steps"`)
	case found["steps"] != nil && len(steps) == 0:
		d.fail(found["steps"], "the list of steps is empty")
	case len(steps) > maxSteps:
		d.fail(found["steps"], "the workflow has more than %d steps", maxSteps)
		return w
	}

	// Steps are read last, because the keys they depend on may stand below them.
	defaults.billedOnly = w.Budget.BilledOnly
	var drafts []*draft
	for _, n := range steps {
		drafts = append(drafts, d.step(n, defaults, w.Agents))
	}
	g := d.link(drafts)
	for _, s := range drafts {
		d.checkTemplates(s, w.Inputs, g)
		d.checkRework(s, g)
		d.checkSandbox(s, w)
		w.Steps = append(w.Steps, s.Step)
	}
	w.confineShared(defaults.sandbox)
	d.chooseLand(w, opts, config, found["follow"])
	d.finishWorkspace(w, defaults, found)
	if opts.Vet != nil && len(d.problems) == 0 {
		for _, s := range drafts {
			if err := opts.Vet(w, s.Step); err != nil {
				d.fail(s.id, "%v", err)
			}
		}
	}
	return w
}
