package adapter

import (
	"encoding/json"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

// maxLine is the longest line that an adapter reads as an event.
const maxLine = 8 << 20

// replayer is an agent whose log is its program's raw stream.
type replayer interface {
	Replay(emit func(agents.Event)) (read func(line []byte), end func())
}

// Replay is a writer that takes a job's log, and finds the agent's events in it.
type Replay struct {
	text.Lines
	end func()
}

// NewReplay reads the log of the named adapter, which is "" for a script.
// Each line that is not of the agent's stream, such as a check's, goes to printed.
func NewReplay(name string, emit func(agents.Event), printed func(line string)) *Replay {
	r := &Replay{Lines: text.Lines{Limit: maxLine, Each: func(line []byte) { printed(string(line)) }}, end: func() {}}
	row, found := Find(name)
	if !found {
		return r
	}
	agent, streams := row.New(Settings{}).(replayer)
	if !streams {
		return r
	}
	read, end := agent.Replay(emit)
	r.end, r.Each = end, func(line []byte) {
		if isEvent(line) {
			read(line)
			return
		}
		printed(string(line))
	}
	return r
}

// End passes on all that is held back.
func (r *Replay) End() {
	r.Flush()
	r.end()
}

// isEvent looks for a member by which one of the agents names its messages, since a check may print JSON too.
func isEvent(line []byte) bool {
	var names struct {
		Type, Event, JSONRPC string
		Hook                 string `json:"hook_event_name"`
	}
	return json.Unmarshal(line, &names) == nil && names.Type+names.Event+names.JSONRPC+names.Hook != ""
}
