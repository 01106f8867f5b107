// Package protocol holds the subjects and messages that pass between the
// Router, its workers and the commands.
//
// All of it travels over core NATS, where a message can be lost with its
// connection. So every message may safely be sent twice, and its sender
// repeats it until it has had its effect.
package protocol

// DefaultFactory names the factory in a project's own store.
const DefaultFactory = "default"

// Subjects gives the subjects of the factory with this name.
type Subjects string

func (s Subjects) prefix() string { return "ralph." + string(s) }

// Journal is where the Router commits its records.
func (s Subjects) Journal() string { return s.prefix() + ".journal" }

// Requests is where the Router takes a [Request] and gives a [Reply].
func (s Subjects) Requests() string { return s.prefix() + ".requests" }

// Hellos is where workers send a [Hello].
func (s Subjects) Hellos() string { return s.prefix() + ".hello" }

// Progress is where workers send a [Progress].
func (s Subjects) Progress() string { return s.prefix() + ".progress" }

// Completed is where workers send a [Completion] for a pipeline, or "*" for all.
func (s Subjects) Completed(pipeline string) string { return s.prefix() + ".completed." + pipeline }

// Work is where a worker gets each [Order].
func (s Subjects) Work(worker string) string { return s.prefix() + ".work." + worker }

// Checks is where a worker takes a [Job] whose evidence it is to check, and gives a [Verdict].
func (s Subjects) Checks(worker string) string { return s.prefix() + ".check." + worker }
