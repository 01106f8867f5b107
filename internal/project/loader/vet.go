package loader

import (
	"fmt"
	"os"
	"slices"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/adapter"
	"github.com/ralphfactory/ralph-factory/internal/text/template"
	"github.com/ralphfactory/ralph-factory/internal/worker/launch"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// vet refuses a step that one of its agents, fallbacks and stronger agents included, could not do as written.
func (l Loader) vet(w *workflows.Workflow, step workflows.Step) error {
	attachments := knownPaths(w, step.Attachments)
	for _, name := range w.Roster(step.Agent) {
		agent, err := l.Agents.New(w.Agents[name])
		if err != nil {
			return err
		}
		// The key is the worker's to have, so any will do here.
		if err := l.Agents.TryModel(w.Agents[name], "any"); err != nil {
			return fmt.Errorf("the agent %s: %w", name, err)
		}
		profile := agent.Profile()
		if w.Agents[name].Use != adapter.Command && !profile.Restricts && launch.Permissions(step, w.Agents[name]) == agents.ReadOnly {
			return fmt.Errorf("the agent %s cannot be held to read-only permissions", name)
		}
		for _, path := range attachments {
			if _, err := launch.Delivery(name, profile, path); err != nil {
				return err
			}
		}
	}
	for _, path := range attachments {
		// With other steps about, one of them may yet write it.
		if _, err := os.Stat(l.Project.Path(path)); err != nil && len(step.Needs) == 0 {
			return fmt.Errorf("the attachment %s does not exist", path)
		}
	}
	return nil
}

// knownPaths fills the paths whose fields all have their values before the run.
func knownPaths(w *workflows.Workflow, paths []string) (known []string) {
	values := map[string]string{}
	for name, input := range w.Inputs {
		values["inputs."+name] = input.Value
	}
	for _, path := range paths {
		if !slices.ContainsFunc(template.Fields(path), func(field template.Field) bool { return values[string(field)] == "" }) {
			known = append(known, template.Fill(path, values))
		}
	}
	return known
}
