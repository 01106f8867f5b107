package opencode

import (
	"cmp"
	"errors"
	"fmt"
	"path"

	"github.com/tailscale/hujson"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
)

// configVariable contains settings that are laid over the settings in the user's files.
const configVariable = "OPENCODE_CONFIG_CONTENT"

// ownAgents are defined for one run, since an agent's rules outrank all the
// user's others. Edit has none: it is the user's default agent.
var ownAgents = map[agents.Permissions]struct {
	name  string
	rules headless.Object
}{
	agents.ReadOnly: {"ralph-read-only", headless.Object{"edit": "deny", "bash": "deny", "task": "deny"}},
	agents.Full:     {"ralph-full", headless.Object{"*": "allow"}},
}

// configure returns the value of configVariable: the user's own, and what the task needs.
func configure(task agents.Task) (string, error) {
	root, err := hujson.Parse([]byte(cmp.Or(task.Getenv(configVariable), "{}") + "\n"))
	if err != nil {
		return "", fmt.Errorf("%s: %w", configVariable, err)
	}
	c, agent := &config{root: root}, "/agent/build"
	if own, ok := ownAgents[task.Permissions]; ok {
		agent = "/agent/" + own.name
		c.add(agent, headless.Object{"mode": "primary", "permission": own.rules})
	}
	for _, s := range task.Servers {
		c.add("/mcp/"+s.Name, headless.Object{"type": "local", "command": append([]string{s.Program}, s.Args...)})
		c.add(agent+"/permission/"+s.Name+"_*", "allow")
	}
	if task.System != "" {
		file, err := headless.Write(task, "opencode-system.md", task.System)
		if err != nil {
			return "", err
		}
		if c.root.Find("/instructions") == nil {
			c.add("/instructions", []string{})
		}
		c.add("/instructions/-", file)
	}
	if c.err != nil {
		return "", fmt.Errorf("%s: %w", configVariable, c.err)
	}
	c.root.Minimize()
	return c.root.String(), nil
}

// config is edited in place, because the order of its rules matters.
type config struct {
	root hujson.Value
	err  error
}

// add sets the value at a JSON pointer, making the objects on the way.
func (c *config) add(pointer string, value any) {
	if parent := path.Dir(pointer); parent != "/" && c.root.Find(parent) == nil {
		c.add(parent, headless.Object{})
	}
	patch := []headless.Object{{"op": "add", "path": pointer, "value": value}}
	c.err = errors.Join(c.err, c.root.Patch([]byte(headless.JSON(patch))))
}
