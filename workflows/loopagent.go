package workflows

import (
	"net/url"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

var serverName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)

func (d *decoder) checkLoopAgent(name *yaml.Node, a Agent, found map[string]*yaml.Node) {
	d.refuseKeys(found, "a loop agent", "command", "bin", "args", "mode")
	if a.ContextTokens > 0 && a.MaxOutputTokens >= a.ContextTokens {
		d.fail(found["max_output_tokens"], "max_output_tokens must be less than context_tokens, which covers the request too")
	}
	if provider, model, _ := strings.Cut(a.Model, "/"); found["model"] == nil {
		d.fail(name, `the agent %q needs "model", as in anthropic/claude-sonnet-4-5`, name.Value)
	} else if a.Model != "" && (provider == "" || model == "") {
		d.fail(found["model"], "a loop agent's model is named as provider/model, which %q is not", a.Model)
	}
}

func (d *decoder) baseURL(n *yaml.Node) string {
	value, ok := d.word(n, "base_url")
	switch address, err := url.Parse(value); {
	case !ok:
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		d.fail(n, "base_url must be an http or https address")
	case address.User != nil:
		d.fail(n, "base_url must hold no login, since it is stored; put the key in the provider's variable")
	}
	return value
}

func (d *decoder) mcpServers(n *yaml.Node) (servers []MCPServer) {
	for _, e := range d.entries(n, "mcp_servers") {
		s := MCPServer{Name: e.key.Value}
		if !serverName.MatchString(s.Name) {
			d.fail(e.key, "an MCP server's name is an ASCII letter, then letters, digits and hyphens, which %q is not", s.Name)
		}
		found := d.fields(e.value, schema{name: "an MCP server", keys: keys{
			"command": func(n *yaml.Node) { s.Command = d.script(n, "command") },
			"args":    func(n *yaml.Node) { s.Args = d.arguments(n) },
		}})
		if found["command"] == nil {
			d.fail(e.key, `the MCP server %q needs "command"`, s.Name)
		}
		servers = append(servers, s)
	}
	return servers
}
