package headless

import "github.com/ralphfactory/ralph-factory/agents"

// ReplayTask returns a task for a [Stream] that reads a log, and not a running program.
func ReplayTask(emit func(agents.Event)) agents.Task {
	return agents.Task{Emit: emit, Getenv: func(string) string { return "" }}
}
