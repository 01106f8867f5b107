package workflows

import (
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/ralphfactory/ralph-factory/internal/adapter"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// builtInAgents returns the CLIs, which a step can name with no entry under agents.
func builtInAgents() map[string]Agent {
	agents := map[string]Agent{}
	for _, name := range adapter.CLIs() {
		agents[name] = Agent{Use: name}
	}
	return agents
}

// agents reads a map of agents into known. An entry replaces one of the same name.
func (d *decoder) agents(n *yaml.Node, known map[string]Agent) {
	var named []located
	stronger := map[string]*yaml.Node{}
	for _, e := range d.entries(n, "agents") {
		name := d.name(e.key, "an agent's name")
		known[name], stronger[name] = d.agent(e, &named)
	}
	for _, other := range named {
		d.agentName(other.node, known)
	}
	for _, name := range slices.Sorted(maps.Keys(stronger)) {
		if line := promotions(known, name); stronger[name] != nil && known[line[len(line)-1]].Stronger == name {
			d.fail(stronger[name], "stronger goes round in a circle: %s -> %s", strings.Join(line, " -> "), name)
			return
		}
	}
}

// promotions returns an agent and each stronger agent in turn, until one comes again.
func promotions(agents map[string]Agent, name string) []string {
	line := []string{name}
	for next := agents[name].Stronger; next != "" && !slices.Contains(line, next); next = agents[next].Stronger {
		line = append(line, next)
	}
	return line
}

// agent adds the agents that an entry names to those that are yet to be checked. It also returns the place of its stronger key, or nil.
func (d *decoder) agent(e entry, named *[]located) (a Agent, stronger *yaml.Node) {
	found := d.fields(e.value, schema{
		name: "an agent",
		keys: keys{
			"use":               func(n *yaml.Node) { a.Use = d.adapter(n) },
			"command":           func(n *yaml.Node) { a.Command = d.script(n, "command") },
			"model":             func(n *yaml.Node) { a.Model, _ = d.word(n, "model") },
			"mode":              func(n *yaml.Node) { a.Mode = choice(d, n, "mode", "headless", "interactive") },
			"bin":               func(n *yaml.Node) { a.Bin, _ = d.word(n, "bin") },
			"args":              func(n *yaml.Node) { a.Args = d.arguments(n) },
			"base_url":          func(n *yaml.Node) { a.BaseURL = d.baseURL(n) },
			"mcp_servers":       func(n *yaml.Node) { a.MCPServers = d.mcpServers(n) },
			"context_tokens":    func(n *yaml.Node) { a.ContextTokens = int(d.tokens(n, "context_tokens")) },
			"max_output_tokens": func(n *yaml.Node) { a.MaxOutputTokens = int(d.tokens(n, "max_output_tokens")) },
			"env":               func(n *yaml.Node) { a.Env = d.env(n) },
			"slots":             func(n *yaml.Node) { a.Slots = d.count(n, "slots") },
			"max_turns":         func(n *yaml.Node) { a.MaxTurns = d.count(n, "max_turns") },
			"permissions":       func(n *yaml.Node) { a.Permissions = d.permissions(n) },
			"fallback": func(n *yaml.Node) {
				names := d.words(n, "fallback")
				a.Fallback, *named = valuesOf(names), append(*named, names...)
			},
			"stronger": func(n *yaml.Node) {
				if name, ok := d.word(n, "stronger"); ok {
					a.Stronger, *named = name, append(*named, located{value: name, node: n})
				}
			},
		},
	})

	if found["use"] == nil {
		if name := e.key.Value; slices.Contains(adapter.CLIs(), name) {
			a.Use = name
		} else {
			d.fail(e.key, `the agent %q needs "use": one of %s`, name, text.List(adapter.All()))
		}
	}
	d.checkAgentKeys(e, a, found)
	return a, found["stronger"]
}

// checkAgentKeys notes the keys that an agent's adapter needs and lacks, or has no use for.
func (d *decoder) checkAgentKeys(e entry, a Agent, found map[string]*yaml.Node) {
	if a.Use != "" && a.Use != adapter.Loop {
		d.refuseKeys(found, "any agent but a loop agent", "context_tokens", "max_output_tokens")
	}
	switch a.Use {
	case "":
	case adapter.Command:
		if found["command"] == nil {
			d.fail(e.key, `the agent %q needs "command": the shell script to run`, e.key.Value)
		}
		d.refuseKeys(found, "a command agent", "model", "bin", "args", "max_turns", "mode", "base_url", "mcp_servers")
	case adapter.Loop:
		d.checkLoopAgent(e.key, a, found)
	case adapter.ACP:
		if found["command"] != nil {
			d.refuseKeys(found, `an acp agent that has "command"`, "bin", "args")
		} else if found["bin"] == nil {
			d.fail(e.key, `the agent %q needs "bin": the program that speaks ACP, or "command": a shell script that starts it`, e.key.Value)
		}
		d.refuseKeys(found, "an acp agent", "mode", "base_url", "mcp_servers")
	default:
		d.refuseKeys(found, "a "+a.Use+" agent", "command", "base_url", "mcp_servers")
		interactive := adapter.Names(func(a adapter.Adapter) bool { return a.NewInteractive != nil })
		if a.Mode == "interactive" && !slices.Contains(interactive, a.Use) {
			d.fail(found["mode"], "only %s has an interactive mode", text.List(interactive))
		}
	}
}

func (d *decoder) arguments(n *yaml.Node) (args []string) {
	for _, item := range d.items(n) {
		arg, _ := d.scalar(item, "an argument")
		d.refuseTemplates(item, arg, "args")
		args = append(args, arg)
	}
	return args
}

const readOnly = "read-only"

func (d *decoder) permissions(n *yaml.Node) string {
	return choice(d, n, "permissions", readOnly, "edit", "full")
}

// adapter returns the value of use, or "" if it is unfit.
func (d *decoder) adapter(n *yaml.Node) string {
	switch use, ok := d.word(n, "use"); {
	case !ok:
	case slices.Contains(adapter.All(), use):
		return use
	default:
		d.fail(n, "unknown adapter %q%s", use, text.Choices(use, adapter.All()))
	}
	return ""
}

// refuseKeys notes each of the named keys that was found, since it would have no effect.
func (d *decoder) refuseKeys(found map[string]*yaml.Node, owner string, names ...string) {
	for _, name := range names {
		if key := found[name]; key != nil {
			d.fail(key, "%q does not apply to %s", name, owner)
		}
	}
}
