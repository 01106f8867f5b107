package sandbox_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
	"github.com/ralphfactory/ralph-factory/internal/testkit/sandbox"
)

// echoServer is an MCP server whose one tool answers with its argument in capitals.
const echoServer = `
const answers = {
  "initialize": p => ({protocolVersion: p.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "echo", version: "0"}}),
  "tools/list": () => ({tools: [{name: "shout", description: "Shouts.", inputSchema: {type: "object", properties: {text: {type: "string"}}}}]}),
  "tools/call": p => ({content: [{type: "text", text: p.arguments.text.toUpperCase()}]}),
};
require("readline").createInterface({input: process.stdin}).on("line", line => {
  const {id, method, params} = JSON.parse(line);
  const answer = answers[method] ? {result: answers[method](params)} : {error: {code: -32601, message: "no such method"}};
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: "2.0", id, ...answer}));
});
`

func TestEachCLIRunsAShellCommandAndAnMCPTool(t *testing.T) {
	const opencode = `OPENCODE_CONFIG_CONTENT='{"mcp":{"echo":{"type":"local","command":["node","echo.js"]}}}' opencode run --format json --auto --title t`
	for _, c := range []struct {
		name     string
		protocol mockmodel.Protocol
		command  string
	}{
		{"claude", mockmodel.Anthropic, `claude -p --output-format stream-json --verbose --allowedTools Bash,mcp__echo__shout ` +
			`--mcp-config '{"mcpServers":{"echo":{"command":"node","args":["echo.js"],"alwaysLoad":true}}}'`},
		{"codex", mockmodel.Responses, `codex exec --json --skip-git-repo-check --dangerously-bypass-approvals-and-sandbox ` +
			`-c 'mcp_servers.echo={command="node",args=["echo.js"],required=true}'`},
		{"opencode", mockmodel.Chat, opencode},
		{"gemini", mockmodel.Gemini, `mkdir .gemini; echo '{"mcpServers":{"echo":{"command":"node","args":["echo.js"]}}}' > .gemini/settings.json; ` +
			`GEMINI_CLI_TRUST_WORKSPACE=true gemini -o stream-json --approval-mode yolo -m gemini-2.5-pro`},
	} {
		t.Run(c.name, func(t *testing.T) {
			sandbox.Run(t, func(string) {
				model := mockmodel.Start(t,
					mockmodel.Turn{Thinking: "A file first.", Text: "Writing.", Shell: "echo hello > out.txt"},
					mockmodel.Turn{Tool: "shout", Args: map[string]any{"text": "quiet words"}},
					mockmodel.Turn{Text: "Done."},
				)
				dir := t.TempDir()
				testkit.Write(t, filepath.Join(dir, "echo.js"), echoServer)
				cmd := exec.CommandContext(t.Context(), "/bin/sh", "-c", c.command)
				cmd.Dir, cmd.Env, cmd.Stdin = dir, sandbox.Configure(t, t.TempDir(), model.URL), strings.NewReader("Go.")
				out, err := cmd.CombinedOutput()
				if err != nil {
					t.Fatalf("%v\n%s", err, out)
				}

				requests := model.Received()
				last := requests[len(requests)-1]
				got := fmt.Sprint(testkit.Read(filepath.Join(dir, "out.txt")), last.Protocol, last.N, last.Contains("QUIET WORDS"))
				if want := fmt.Sprint("hello\n", c.protocol, 3, true); got != want {
					t.Errorf("file, protocol, turns and whether the tool answered: got %q, want %q\n%s", got, want, out)
				}
			})
		})
	}
}
