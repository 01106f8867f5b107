package agents_test

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/antigravity"
	"github.com/ralphfactory/ralph-factory/agents/claude"
	"github.com/ralphfactory/ralph-factory/agents/codex"
	"github.com/ralphfactory/ralph-factory/agents/gemini"
	"github.com/ralphfactory/ralph-factory/agents/internal/agenttest"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/agents/opencode"
)

var adapters = map[string]agents.Agent{
	"antigravity": antigravity.Agent{},
	"claude":      claude.Agent{},
	"codex":       codex.Agent{},
	"gemini":      gemini.Agent{},
	"opencode":    opencode.Agent{},
}

// turns are the lines of a turn in each CLI's format. The last one ends it.
var turns = map[string][]string{
	"claude": {
		`{"type":"system","subtype":"init","session_id":"s"}`,
		`{"type":"assistant","message":{"id":"m1","content":[{"type":"tool_use","id":"c","name":"Bash","input":{"command":"x"}}]}}`,
		`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"c","content":OUTPUT}]}}`,
		`{"type":"assistant","message":{"id":"m2","content":[{"type":"text","text":MESSAGE}]}}`,
		`{"type":"result","subtype":"success","is_error":false,"result":MESSAGE}`,
	},
	"codex": {
		`{"type":"thread.started","thread_id":"s"}`,
		`{"type":"item.started","item":{"id":"c","type":"command_execution","command":"x","status":"in_progress"}}`,
		`{"type":"item.completed","item":{"id":"c","type":"command_execution","command":"x","aggregated_output":OUTPUT,"status":"completed"}}`,
		`{"type":"item.completed","item":{"id":"m","type":"agent_message","text":MESSAGE}}`,
		`{"type":"turn.completed","usage":{"input_tokens":1,"output_tokens":1}}`,
	},
	"gemini": {
		`{"type":"init","session_id":"s"}`,
		`{"type":"tool_use","tool_name":"run_shell_command","tool_id":"c","parameters":{"command":"x"}}`,
		`{"type":"tool_result","tool_id":"c","status":"success","output":OUTPUT}`,
		`{"type":"message","role":"assistant","content":MESSAGE,"delta":true}`,
		`{"type":"result","status":"success"}`,
	},
	"opencode": {
		`{"type":"step_start","sessionID":"s"}`,
		`{"type":"tool_use","sessionID":"s","part":{"tool":"bash","callID":"c","state":{"status":"completed","input":{},"output":OUTPUT}}}`,
		`{"type":"step_finish","sessionID":"s","part":{"reason":"tool-calls"}}`,
		`{"type":"step_start","sessionID":"s"}`,
		`{"type":"text","sessionID":"s","part":{"text":MESSAGE}}`,
		`{"type":"step_finish","sessionID":"s","part":{"reason":"stop"}}`,
	},
	"antigravity": {
		`{"event":"init","conversation_id":"s","init":{}}`,
		`{"event":"step_update","step_update":{"step_index":1,"state":"ACTIVE","step_type":"tool","tool_name":"run_command"}}`,
		`{"event":"step_update","step_update":{"step_index":1,"state":"DONE","step_type":"tool","tool_name":"run_command","tool_info":{"parameters":{},"output":OUTPUT}}}`,
		`{"event":"step_update","step_update":{"step_index":2,"state":"ACTIVE","step_type":"agent_response","text_delta":MESSAGE}}`,
		`{"event":"step_update","step_update":{"step_index":2,"state":"DONE","step_type":"agent_response"}}`,
		`{"event":"result","result":{"status":"SUCCESS","response":MESSAGE}}`,
	},
}

func TestSuite(t *testing.T) {
	for name, agent := range adapters {
		t.Run(name, func(t *testing.T) {
			agenttest.Suite(t, agenttest.Subject{Agent: agent, Play: func(p agents.Process, scene agenttest.Scene) string {
				lines := turns[name]
				if scene.Cut {
					lines = lines[:len(lines)-1]
				}
				fill := strings.NewReplacer("OUTPUT", headless.JSON(scene.Output), "MESSAGE", headless.JSON(scene.Message))
				for i, line := range lines {
					if i == 1 {
						scene.Noise()
					}
					_, _ = fill.WriteString(p.Stdout, line+"\n")
				}
				return promptOf(p)
			}})
		})
	}
}

func promptOf(p agents.Process) string {
	input, _ := io.ReadAll(p.Stdin)
	var line struct{ Message struct{ Content string } }
	if json.Unmarshal(input, &line) == nil {
		return line.Message.Content
	}
	return string(input)
}
