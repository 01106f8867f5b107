package workflows

import (
	"cmp"
	"math/big"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"
)

// Workspace is where a pipeline's steps work.
type Workspace string

// The workspaces.
const (
	// Shared is the project's own folder.
	Shared Workspace = "shared"
	// Worktree is a git worktree on a branch of the pipeline's own.
	Worktree Workspace = "worktree"
)

// Land is what becomes of a finished pipeline's branch.
type Land string

// The ways to land.
const (
	LandBranch Land = "branch"
	LandMerge  Land = "merge"
	LandPR     Land = "pr"
)

// LandingID is the id of the step that the factory adds to land a pipeline.
const LandingID = "(land)"

// defaultProtect are the factory's own files. Whatever else is in .ralph is the user's, such as a loop's plan.
var defaultProtect = []string{".ralph/{config.yaml,config.yml,AGENTS.md}", ".ralph/{agents,workflows,state,worktrees}/**", "docs/prompts/**"}

// NeedsWorktree returns a key of the workflow that has no meaning in a shared workspace, or "".
func (w *Workflow) NeedsWorktree() string {
	switch {
	case w.Workspace == Worktree:
		return "workspace: worktree"
	case w.Land == LandMerge || w.Land == LandPR:
		return "land: " + string(w.Land)
	case slices.ContainsFunc(w.Steps, Step.FansOut):
		return "units"
	default:
		return ""
	}
}

func (d *decoder) workspaceKeys(w *Workflow) keys {
	return keys{
		"workspace":  func(n *yaml.Node) { w.Workspace = choice(d, n, "workspace", Shared, Worktree) },
		"land":       func(n *yaml.Node) { w.Land = choice(d, n, "land", LandBranch, LandMerge, LandPR) },
		"follow":     func(n *yaml.Node) { w.Follow = d.boolean(n, "follow") },
		"land_check": func(n *yaml.Node) { w.Landing.Verify = d.scripts(n, "land_check") },
		"setup":      func(n *yaml.Node) { w.Setup = d.scripts(n, "setup") },
		"copy":       func(n *yaml.Node) { w.Copy = d.globs(n, "copy") },
		"checks":     func(n *yaml.Node) { w.Checks = append(w.Checks, d.globs(n, "checks")...) },
		"protect":    func(n *yaml.Node) { w.Protect = append(w.Protect, d.globs(n, "protect")...) },
	}
}

// globs returns patterns within the workspace. A leading ! is kept.
func (d *decoder) globs(n *yaml.Node, what string) (globs []string) {
	for _, word := range d.words(n, what) {
		glob, lifted := strings.CutPrefix(word.value, "!")
		switch {
		case !doublestar.ValidatePattern(glob):
			d.fail(word.node, "%q is not a valid glob", word.value)
		case alternatives(glob) > maxAlternatives:
			d.fail(word.node, tooManyAlternatives, word.value, maxAlternatives)
		case !filepath.IsLocal(glob):
			d.fail(word.node, "%q must be a path within the project", word.value)
		}
		glob = filepath.Clean(glob)
		if lifted {
			glob = "!" + glob
		}
		d.refuseTemplates(word.node, glob, what)
		globs = append(globs, glob)
	}
	return globs
}

// chooseLand puts the operator's way to land before the workflow's, and the configuration's after it.
// That one is only for a workflow that works in a worktree in any case.
// A workflow's follow key, which may be nil, stands for land: pr too.
func (d *decoder) chooseLand(w *Workflow, opts Options, config Config, follow *yaml.Node) {
	if w.Follow && w.Land != "" && w.Land != LandPR {
		d.fail(follow, "follow needs land: pr, not land: %s", w.Land)
	} else if w.Follow {
		w.Land = LandPR
	}
	given, own, configured := opts.Land, w.Land, config.land
	hasAgent := slices.ContainsFunc(w.Steps, func(s Step) bool { return s.Kind() == AgentStep })
	if w.Workspace == Shared || !hasAgent && w.NeedsWorktree() == "" && len(w.Setup)+len(w.Copy) == 0 {
		configured = ""
	}
	w.Land = cmp.Or(given, own, configured)
	w.Follow = w.Land == LandPR && (opts.Follow || w.Follow || follow == nil && config.follow)
	w.ChecksMerge = w.Land == LandMerge && (own != LandMerge || d.files != nil)
}

// finishWorkspace works out what follows from the steps, and notes keys that do not go together.
func (d *decoder) finishWorkspace(w *Workflow, defaults settings, found map[string]*yaml.Node) {
	if w.Workspace == Shared {
		if key := w.NeedsWorktree(); key != "" {
			d.fail(found["workspace"], "%s needs workspace: worktree", key)
		}
		d.refuseKeys(found, "a shared workspace", "setup", "copy")
	}
	if w.Land == "" && found["land_check"] != nil {
		d.fail(found["land_check"], "land_check needs land: merge or land: pr, or land: branch if it is only for factory merge")
	}
	w.Landing.ID, w.Landing.Ladder = LandingID, defaults.ladder
	w.Landing.Timeout, w.Landing.IdleTimeout = defaults.timeout, defaults.idleTimeout
	for _, s := range w.Steps {
		// The last agent that changes code resolves its conflicts. A reviewer does so only if there is no other.
		writes := s.Kind() == AgentStep && s.Permissions != readOnly && w.Agents[s.Agent].Permissions != readOnly
		if writes && (s.Gate == nil || w.Landing.Agent == "") {
			w.Landing.Agent = s.Agent
		}
	}
	if len(d.problems) == 0 {
		isolate(w.Steps)
	}
}

// isolate marks the agent steps and fan-outs that can run beside another step.
func isolate(steps []Step) {
	wants := func(s Step) bool { return s.Kind() == AgentStep || s.FansOut() }
	if !slices.ContainsFunc(steps, wants) {
		return
	}
	ancestors := ancestry(steps)
	for i, s := range steps {
		for j := 0; wants(s) && j < len(steps) && !steps[i].Isolated; j++ {
			steps[i].Isolated = i != j && steps[j].Kind() != ApproveStep && ancestors[i].Bit(j) == 0 && ancestors[j].Bit(i) == 0
		}
	}
}

// ancestry returns for each step the set of steps that it needs, directly or not.
func ancestry(steps []Step) []*big.Int {
	index := map[string]int{}
	for i, s := range steps {
		index[s.ID] = i
	}
	sets := make([]*big.Int, len(steps))
	var of func(i int) *big.Int
	of = func(i int) *big.Int {
		if sets[i] == nil {
			sets[i] = new(big.Int)
			for _, need := range steps[i].Needs {
				sets[i].Or(sets[i], of(index[need])).SetBit(sets[i], index[need], 1)
			}
		}
		return sets[i]
	}
	for i := range steps {
		of(i)
	}
	return sets
}
