package workflows

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/adapter"
)

// Sandbox says how processes are confined, beyond what holds in every sandbox.
// Its paths start from the project's root, or with ~/ from the home folder.
type Sandbox struct {
	// Write lists more paths that may be changed.
	Write []string `json:"write,omitempty"`
	// Hide lists more paths that may not be read. One that starts with ! may be read after all.
	Hide []string `json:"hide,omitempty"`
	// Offline takes the network away.
	Offline bool `json:"offline,omitempty"`
	// Script is set on a step that has the key itself. Only then is a run step's own script confined.
	Script bool `json:"script,omitempty"`
}

// confinement is the sandbox key as it is layered: configuration, workflow, step. Turning it off keeps its lists for a later layer.
type confinement struct {
	on bool
	Sandbox
}

// result returns nil if the sandbox is off.
func (c confinement) result() *Sandbox {
	if !c.on {
		return nil
	}
	return &c.Sandbox
}

// sandbox lays the key over c.
func (d *decoder) sandbox(n *yaml.Node, c *confinement) {
	if !isMap(n) {
		switch value, ok := d.word(n, "sandbox"); strings.ToLower(value) {
		case "on", "true", "yes":
			c.on = true
		case "off", "false", "no":
			c.on = false
		default:
			if ok {
				d.fail(n, "sandbox must be a word or a map, and is %q; expected one of on or off", value)
			}
		}
		return
	}
	c.on = true
	d.fields(n, schema{name: "sandbox", keys: keys{
		"write":   func(n *yaml.Node) { c.Write = slices.Concat(c.Write, d.sandboxPaths(n, "write")) },
		"hide":    func(n *yaml.Node) { c.Hide = slices.Concat(c.Hide, d.sandboxPaths(n, "hide")) },
		"network": func(n *yaml.Node) { c.Offline = !d.boolean(n, "network") },
	}})
}

func (d *decoder) sandboxPaths(n *yaml.Node, what string) []string {
	paths := d.words(n, what)
	for _, word := range paths {
		switch path, lifted := strings.CutPrefix(word.value, "!"); {
		case lifted && (what != "hide" || path == ""):
			d.fail(word.node, "%q: a ! goes only before a path under hide", word.value)
		case strings.ContainsAny(path, "*?$") || strings.Contains(path, "{{"):
			d.fail(word.node, "%q must be a plain path, with no glob, variable or field; a folder stands for all that is in it", word.value)
		case strings.HasPrefix(path, "~") && path != "~" && !strings.HasPrefix(path, "~/"):
			d.fail(word.node, "%q: only your own home folder can be written with ~", word.value)
		}
	}
	return valuesOf(paths)
}

// checkSandbox notes a step that could not work without the network.
func (d *decoder) checkSandbox(s *draft, w *Workflow) {
	if s.Sandbox == nil || !s.Sandbox.Offline {
		return
	}
	const advice = "give the step sandbox: {network: true}"
	if s.QA != nil {
		d.fail(s.id, "with network: false, nothing could reach the application of qa; %s", advice)
	}
	for _, name := range w.Roster(s.Agent) {
		if adapter.CallsItsModel(w.Agents[name].Use) {
			d.fail(s.id, "with network: false, the agent %s could not reach its model; %s, or use a loop agent", name, advice)
			return
		}
	}
}

// confineShared sets the sandbox of what belongs to no one step. That runs the agents' code, so it is confined if any agent is.
func (w *Workflow) confineShared(c confinement) {
	c.on = c.on || slices.ContainsFunc(w.Steps, func(s Step) bool { return s.Kind() == AgentStep && s.Sandbox != nil })
	w.Sandbox = c.result()
	for _, s := range w.Steps {
		if s.Sandbox == nil || len(s.Verify) == 0 || len(w.Landing.Verify) > 0 {
			continue
		}
		// The steps' own checks may run on a merge.
		c.Write, c.Hide = union(c.Write, s.Sandbox.Write), union(c.Hide, s.Sandbox.Hide)
		c.Offline = c.Offline && s.Sandbox.Offline
	}
	w.Landing.Sandbox = c.result()
}

func union(a, b []string) []string {
	return slices.Concat(a, slices.DeleteFunc(slices.Clone(b), func(s string) bool { return slices.Contains(a, s) }))
}
