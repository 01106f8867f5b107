package fold

import (
	"maps"

	"github.com/ralphfactory/ralph-factory/beads"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// LandChecks returns the scripts that must pass before a pipeline's work lands, and the variables that they need. They are
// its land_check. Without one, a merge that the workflow has not asked for itself is checked by the pipeline's own checks: the
// verify of each step that counts, less the steps that judge the work or need an application.
func LandChecks(w *workflows.Workflow, ordered bool, counts func(workflows.Step) bool) (scripts []string, env map[string]string) {
	if len(w.Landing.Verify) > 0 || !ordered && !w.ChecksMerge {
		return w.Landing.Verify, nil
	}
	env = map[string]string{}
	for _, s := range w.Steps {
		if len(s.Verify) == 0 || s.Gate != nil || s.QA != nil || s.Advisory || !counts(s) {
			continue
		}
		scripts = union(scripts, s.Verify)
		maps.Copy(env, s.Env)
	}
	return scripts, env
}

// LandChecks is the function of that name, for the pipeline as it stands. A step that its when test has skipped does not count.
// For a pull request they are the checks of any merge that is made on its branch.
func (p *Pipeline) LandChecks() (scripts []string, env map[string]string) {
	return LandChecks(p.Workflow, p.Merge != nil || p.Proposes(), func(s workflows.Step) bool {
		b := p.Bead(s.ID)
		return b.State != beads.Skipped || b.SkippedByHand()
	})
}
