package claude

import (
	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
)

// Replay reads the log of an earlier run. Read takes each line of the stream
// and emits its events, and end emits what an unfinished stream holds back.
// The log of [Interactive] has its messages in the same form.
func (Agent) Replay(emit func(agents.Event)) (read func(line []byte), end func()) {
	s := newStream(headless.ReplayTask(emit))
	return s.Read, s.Heard
}
