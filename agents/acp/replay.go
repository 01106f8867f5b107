package acp

import (
	"io"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
)

// Replay reads the log of an earlier run. Read takes each line of the stream
// and emits its events, and end emits what an unfinished stream holds back.
func (Agent) Replay(emit func(agents.Event)) (read func(line []byte), end func()) {
	s := &session{turn: newTurn(headless.ReplayTask(emit), nil, func() {})}
	s.turn.live = true // The log does not show when the prompt was sent.
	return func(line []byte) { s.route(line, io.Discard) }, s.turn.flush
}
