package agents_test

import (
	"io"
	"strings"
	"testing"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/claude"
	"github.com/ralphfactory/ralph-factory/agents/internal/agenttest"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
)

var adapters = map[string]agents.Agent{
	"claude": claude.Agent{},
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
	return string(input)
}
