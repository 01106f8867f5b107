package claude

import (
	"encoding/json"
	"os"
	"slices"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// backgroundTask is a command or a subagent that runs beside the conversation.
type backgroundTask struct {
	Description, Command string
	// Ambient tasks are the CLI's own, and no turn waits for them.
	Ambient bool
}

// background follows the tasks that outlast a turn. The CLI moves any slow
// command there, ends the turn, and takes another turn when the command ends.
type background struct {
	live []backgroundTask
	// detached are the descriptions and commands that the agent itself sent to
	// the background, as it would a server.
	detached []string
	// awaited are the tasks that were live when the last turn ended, unless the agent had signalled its end.
	awaited []backgroundTask
}

// called takes a tool call of the agent's.
func (b *background) called(call block) {
	var input struct {
		Description, Command string
		Detached             bool `json:"run_in_background"`
	}
	_ = json.Unmarshal(call.Input, &input) // Most tools have none of these.
	if input.Detached || call.Name == "Monitor" {
		b.detached = append(b.detached, input.Description, input.Command)
	}
}

// changed takes the whole list of live tasks.
func (b *background) changed(tasks []backgroundTask) {
	b.live = slices.DeleteFunc(tasks, func(t backgroundTask) bool { return t.Ambient })
}

// turnEnded notes what the agent is left waiting for. One that has written its result file waits for nothing.
func (b *background) turnEnded(getenv func(string) string) {
	b.awaited = b.live
	if info, err := os.Stat(getenv("RALPH_RESULT_FILE")); err == nil && info.Size() > 0 {
		b.awaited = nil
	}
}

// state returns the state of a CLI whose turn has ended.
func (b *background) state() headless.State {
	switch {
	case len(b.awaited) == 0:
		return headless.Finished
	case len(b.live) == 0:
		return headless.Waiting // for the turn that takes up their results
	default:
		return headless.Working
	}
}

// abandoned returns the failure of a run that ended while the agent waited for a
// command which it had started in the foreground, or nil. Its work is half done.
func (b *background) abandoned() *agents.Failure {
	for _, task := range b.awaited {
		if !slices.Contains(b.detached, task.Description) && (task.Command == "" || !slices.Contains(b.detached, task.Command)) {
			return &agents.Failure{Type: escalation.Error, Message: "claude ended while it still waited for: " + text.Line(task.Description)}
		}
	}
	return nil
}
