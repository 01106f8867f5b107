// Package action is the table of what an operator can do to a pipeline or an
// Ask. The command line makes a command of each row, the board gives it a key,
// and the API gives it a route, so a new action takes one row of [All].
package action

import (
	"context"
	"fmt"
	"io"

	"github.com/ralphfactory/ralph-factory/factory"
	"github.com/ralphfactory/ralph-factory/internal/engine/protocol"
)

// All returns the actions, in the order in which help and the board list them.
func All() []Action { return []Action{answer, interrupt, pause, cancel, merge, revise, discard} }

// ErrConflict matches the error of an action that its subject's state does not allow.
var ErrConflict = protocol.ErrConflict

// Subject is the kind of thing that an action is done to.
type Subject string

// The subjects. Their values are the API's words for them.
const (
	Pipeline Subject = "pipeline"
	Ask      Subject = "ask"
)

// Action is one row of the table.
type Action struct {
	// Name is the command, and the last part of the route.
	Name string
	On   Subject
	// Several lets the command take any number of subjects, including none.
	// The board and the API always give exactly one.
	Several bool
	// Drives says that the action reopens pipelines, which its process then drives. The command follows them, and exits as resume does.
	Drives bool
	// OnWork marks a decision on a pipeline's work, which a review offers.
	OnWork bool
	Params []Param

	// Short, Long and Example are the command's help.
	Short, Long, Example string
	// SampleBody is shown to a client of the API whose body cannot be read. The default is {}.
	SampleBody string

	// Key starts the action on the board. It must not be a key that the board
	// already uses; a test of the board checks that.
	Key string
	// Offered reports whether the board offers the action for a pipeline. Nil
	// means always. It only spares the operator a refusal: the factory decides.
	Offered func(factory.Pipeline) bool
	// Confirm, if set, says what cannot be undone. The board shows it and waits for a yes.
	Confirm string

	// Do carries out the action. An error means that there is no result to show.
	Do func(context.Context, *factory.Factory, Request) (Result, error)
}

// ParamKind says what value a parameter takes, and how the command line gives it.
type ParamKind int

// The kinds of parameter. In the API each parameter is a member of the JSON body.
const (
	// Text is a flag with a value, such as --note.
	Text ParamKind = iota
	// Switch is a flag that is on or off.
	Switch
	// Argument is text that must follow the subject.
	Argument
	// Step is a step's id, which may follow the subject and the arguments. The
	// board gives the step that the operator has picked, if any.
	Step
)

// Param is an input of an action, besides its subject.
type Param struct {
	Name string
	Kind ParamKind
	// Usage is a flag's help. A word in backquotes names the flag's value.
	Usage string
	// Route, for a Switch, replaces the member of the body: the API turns the
	// switch on for requests whose path ends in Route instead of the action's name.
	Route string
	// CommandOnly keeps the board from asking for the parameter.
	CommandOnly bool
}

// Request is one use of an action.
type Request struct {
	// Subjects are ids or names as the operator gave them. There is exactly one unless the action takes several.
	Subjects []string
	// Texts and Switches are the parameters by name. A parameter that was not given reads as "" or false.
	Texts    map[string]string
	Switches map[string]bool
	// Command is how the operator calls the factory, for advice on what to type next.
	Command string
}

// NewRequest returns a request with no parameter given.
func NewRequest(command string, subjects ...string) Request {
	return Request{Subjects: subjects, Texts: map[string]string{}, Switches: map[string]bool{}, Command: command}
}

// Result is what an action has done, for people and for programs.
type Result struct {
	// Lines are what the command prints and the board shows.
	Lines []Line
	// JSON writes the API's reply.
	JSON func(io.Writer) error
	// Driven are the pipelines that an action which drives has taken on.
	Driven []factory.Pipeline
	// Ended are the pipelines that the action has put an end to, if there can be more than its subject.
	Ended []factory.Pipeline
	// Fulfilled, if set, reports whether one that has completed has come to what was asked. If not, the command exits 1.
	Fulfilled func(factory.Pipeline) bool
}

// Line is one line of a result, safe to show on a terminal.
type Line struct {
	Text string
	// Problem marks a part of the action that failed. The command prints the line on stderr, and exits 1.
	Problem bool
}

func (r *Result) sayf(format string, args ...any) {
	r.Lines = append(r.Lines, Line{Text: fmt.Sprintf(format, args...)})
}

func (r *Result) problemf(format string, args ...any) {
	r.Lines = append(r.Lines, Line{Text: fmt.Sprintf(format, args...), Problem: true})
}
