package mockmodel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// call is a tool call, under the name that the client knows the tool by.
type call struct {
	id, name, namespace string
	args                string
	script              bool // args is JavaScript.
}

// scriptTool is the only way to the shell and to MCP tools on codex's default model.
const scriptTool = "exec"

// shellTools are the clients' shell tools, each with the argument for the command.
var shellTools = []struct{ name, argument string }{
	{"Bash", "command"},              // claude
	{"bash", "command"},              // opencode
	{"exec_command", "cmd"},          // codex
	{"run_shell_command", "command"}, // gemini
	{"shell", "command"},             // the built-in agent
}

func (r Request) calls(turn Turn) []call {
	var calls []call
	if turn.Shell != "" {
		calls = append(calls, r.shellCall(turn.Shell))
	}
	if turn.Tool != "" {
		args := "{}"
		if turn.Args != nil {
			args = encode(turn.Args)
		}
		calls = append(calls, r.toolCall(turn.Tool, cmp.Or(turn.RawArgs, args)))
	}
	return calls
}

func (r Request) shellCall(command string) call {
	for _, tool := range shellTools {
		if slices.Contains(r.Tools, tool.name) {
			return r.toolCall(tool.name, encode(object{tool.argument: command}))
		}
	}
	if slices.Contains(r.Tools, scriptTool) {
		return r.toolCall("exec_command", encode(object{"cmd": command}))
	}
	return call{name: "shell", args: encode(object{"command": command})}
}

func (r Request) toolCall(name, args string) call {
	i := slices.Index(r.Tools, name)
	if i < 0 {
		i = slices.IndexFunc(r.Tools, func(offered string) bool { return strings.HasSuffix(offered, name) })
	}
	switch {
	case i >= 0:
		return call{name: r.Tools[i], namespace: r.namespaces[r.Tools[i]], args: args}
	case r.Protocol == Responses && slices.Contains(r.Tools, scriptTool):
		script := fmt.Sprintf("const [tool] = ALL_TOOLS.filter(({name}) => name.endsWith(%s));\ntext(await tools[tool.name](%s));", encode(name), args)
		return call{name: scriptTool, namespace: r.namespaces[scriptTool], args: script, script: true}
	default:
		return call{name: name, args: args}
	}
}
