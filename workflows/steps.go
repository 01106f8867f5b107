package workflows

import (
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/adapter"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// draft is a step with the positions needed to check it against the others.
type draft struct {
	Step
	id *yaml.Node
	// implied is set when the step has no needs key, and so follows the step above.
	implied   bool
	needs     []located
	templates []templatedText
	// target is the value of on_reject.goto.
	target *yaml.Node
}

// located is a value and where it stands.
type located struct {
	value string
	node  *yaml.Node
}

var stepSynonyms = map[string]string{
	"after": "needs", "depends": "needs", "depends_on": "needs", "dependsOn": "needs", "requires": "needs",
	"cmd": "run", "command": "run", "script": "run", "shell": "run",
	"if": "when", "name": "id", "outputs": "produces", "retries": "attempts", "retry": "attempts",
}

func (d *decoder) step(n *yaml.Node, set settings, agents map[string]Agent) *draft {
	s := &draft{id: n}
	s.Budget.BilledOnly = set.billedOnly
	readers := d.stepKeys(s, agents)
	maps.Copy(readers, d.settingKeys(&set))
	readers["sandbox"] = func(n *yaml.Node) { d.sandbox(n, &set.sandbox) }
	before := len(d.problems)
	found := d.fields(n, schema{
		name:     "a step",
		keys:     readers,
		synonyms: stepSynonyms,
	})
	// A key that is missing from a faulty step is most likely the key that was misspelled.
	if len(d.problems) == before {
		d.checkComplete(n, found, agents[s.Agent])
	}
	d.checkKind(found)
	d.checkPairs(s, found)

	s.implied = found["needs"] == nil
	set.sandbox.Script = found["sandbox"] != nil
	s.Ladder, s.Timeout, s.Sandbox = set.ladder, set.timeout, set.sandbox.result()
	if found["agent"] != nil {
		s.Proof = set.proof
	}
	if found["agent"] != nil || found["idle_timeout"] != nil {
		s.IdleTimeout = set.idleTimeout
	}
	return s
}

func (d *decoder) stepKeys(s *draft, agents map[string]Agent) keys {
	templated := func(n *yaml.Node, what string) string { return d.templated(n, what, s) }
	return keys{
		"id":          func(n *yaml.Node) { s.ID, s.id = d.stepID(n), n },
		"description": func(n *yaml.Node) { d.scalar(n, "description") },
		"run":         func(n *yaml.Node) { s.Run = d.script(n, "run") },
		"agent":       func(n *yaml.Node) { s.Agent = d.agentName(n, agents) },
		"prompt":      func(n *yaml.Node) { s.Prompt = templated(n, "prompt") },
		"approve":     func(n *yaml.Node) { s.Approve = templated(n, "approve") },
		"when":        func(n *yaml.Node) { s.When = d.script(n, "when") },
		"advisory":    func(n *yaml.Node) { s.Advisory = d.boolean(n, "advisory") },
		"env":         func(n *yaml.Node) { s.Env = d.env(n) },
		"needs":       func(n *yaml.Node) { s.needs = d.words(n, "needs") },
		"budget":      func(n *yaml.Node) { d.budget(n, &s.Budget) },
		"permissions": func(n *yaml.Node) { s.Permissions = d.permissions(n) },
		"max_turns":   func(n *yaml.Node) { s.MaxTurns = d.count(n, "max_turns") },
		"loop":        func(n *yaml.Node) { d.loop(n, s) },
		"attachments": func(n *yaml.Node) {
			for _, item := range d.items(n) {
				s.Attachments = append(s.Attachments, templated(item, "an attachment"))
			}
		},
		"phase": func(n *yaml.Node) { s.Phase = choice(d, n, "phase", Phases()...) },
		"without": func(n *yaml.Node) {
			for _, item := range d.items(n) {
				s.Without = append(s.Without, choice(d, item, "layer", "system", "methodology", "roles", "project", "rules", "codebase"))
			}
		},
		"produces":  func(n *yaml.Node) { d.produces(n, s) },
		"task_list": func(n *yaml.Node) { s.TaskList = templated(n, "task_list") },
		"verify":    func(n *yaml.Node) { s.Verify = d.scripts(n, "verify") },
		"gate":      func(n *yaml.Node) { s.Gate = d.gate(n, s) },
		"on_reject": func(n *yaml.Node) { s.OnReject = d.onReject(n, s) },
		"qa":        func(n *yaml.Node) { s.QA = d.qa(n) },
		"units":     func(n *yaml.Node) { d.fanOut(n, s) },
		"runs_on":   func(n *yaml.Node) { s.RunsOn = valuesOf(d.words(n, "runs_on")) },
		"protect":   func(n *yaml.Node) { s.Protect = d.globs(n, "protect") },
	}
}

// Phases lists the kinds of work that a step may say it does.
func Phases() []string { return []string{"research", "plan", "build", "test", "review", "release"} }

func (d *decoder) loop(n *yaml.Node, s *draft) {
	d.record(n, []string{"iterations"}, schema{name: "a loop", keys: keys{
		"iterations": func(n *yaml.Node) { s.Iterations = d.count(n, "iterations") },
		"until":      func(n *yaml.Node) { s.MustSignal = choice(d, n, "end of a loop", "evidence", "complete") == "complete" },
		"plan":       func(n *yaml.Node) { s.Plan = d.templated(n, "plan", s) },
	}})
}

// evidence is items for a key that would switch a check off if it were left blank by mistake.
func (d *decoder) evidence(n *yaml.Node, what string) []*yaml.Node {
	if isNull(n) {
		d.fail(n, "%s is empty", what)
	}
	return d.items(n)
}

func (d *decoder) stepID(n *yaml.Node) string {
	id := d.name(n, "id")
	if strings.ContainsAny(id, "/{}") {
		d.fail(n, "the id %q must not hold /, { or }", id)
	} else if id == LandingID {
		d.fail(n, "the id %s is the factory's own", id)
	}
	return id
}

func (d *decoder) agentName(n *yaml.Node, agents map[string]Agent) string {
	name, ok := d.word(n, "agent")
	if _, known := agents[name]; ok && !known {
		d.fail(n, "unknown agent %q%s", name, text.Choices(name, slices.Sorted(maps.Keys(agents))))
	}
	return name
}

// checkComplete notes the keys that a step lacks.
func (d *decoder) checkComplete(step *yaml.Node, found map[string]*yaml.Node, agent Agent) {
	if found["id"] == nil {
		d.fail(step, `the step needs an "id"`)
	}
	switch {
	case found["run"] != nil, found["approve"] != nil:
	case found["agent"] == nil:
		d.fail(step, `the step needs one of "run", "agent" and "approve"`)
	case found["prompt"] == nil && agent.Use != adapter.Command:
		d.fail(step, `an agent step needs a "prompt"`)
	}
}

// agentKeys make sense only on an agent step.
var agentKeys = []string{"prompt", "attachments", "permissions", "max_turns", "loop", "phase", "without", "protect", "qa", "proof"}

// checkKind notes the keys that do not go together.
func (d *decoder) checkKind(found map[string]*yaml.Node) {
	kinds := slices.DeleteFunc([]string{"run", "agent", "approve"}, func(k string) bool { return found[k] == nil })
	switch {
	case len(kinds) > 1:
		d.fail(found[kinds[1]], `a step has exactly one of "run", "agent" and "approve"; this one has %q and %q`, kinds[0], kinds[1])
	case found["run"] != nil:
		d.refuseKeys(found, "a run step", agentKeys...)
	case found["approve"] != nil:
		d.refuseKeys(found, "an approve step", agentKeys...)
		d.refuseKeys(found, "an approve step", "budget", "max_wait", "gate", "units", "produces", "task_list", "verify", "advisory", "idle_timeout")
		if found["when"] == nil {
			d.refuseKeys(found, "an approve step", "env", "attempts", "backoff", "timeout", "on_failure", "sandbox")
		}
	}
}

// checkPairs notes the keys that need another key, or rule another key out.
func (d *decoder) checkPairs(s *draft, found map[string]*yaml.Node) {
	if s.QA != nil && s.QA.CRUD && s.Gate == nil {
		d.fail(found["qa"], `qa needs a "gate": the file that the agent's report goes in`)
	}
	if s.OnReject != nil && s.Gate == nil && found["approve"] == nil {
		d.fail(found["on_reject"], `on_reject needs a "gate" or an "approve" that can reject`)
	}
	if found["proof"] != nil && found["agent"] != nil && (found["verify"] == nil || found["gate"] != nil) {
		d.fail(found["proof"], `proof needs a "verify" to test, on a step that has no "gate"`)
	}
	if found["units"] != nil {
		d.refuseKeys(found, "a step with units", "gate", "qa", "loop")
	}
}
