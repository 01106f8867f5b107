// Package agents is the contract between a worker and the adapters that drive
// coding agents. An adapter knows one agent's arguments and output. The worker
// owns the processes, the clock, the log and the budget, and judges the evidence.
package agents

import (
	"context"
	"io"
	"time"

	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
)

// Agent makes one attempt at a task.
type Agent interface {
	// Profile says what the agent can do. A task asks for nothing else.
	Profile() Profile
	// Run returns once the agent has ended, or has been stopped by ctx. An error
	// means that it could not be launched; any other failure is in the outcome.
	Run(ctx context.Context, task Task) (Outcome, error)
}

// Profile is what an agent, as it is configured, can do.
type Profile struct {
	// Program is the executable that it needs, or "".
	Program string
	// System reports a channel for standing instructions, apart from the prompt.
	System bool
	// Servers reports that it can be given MCP servers for one run.
	Servers bool
	// Resumes reports that it can carry on an earlier conversation.
	Resumes bool
	// Restricts reports that the agent can be limited to [ReadOnly].
	Restricts bool
	// CapsTurns reports that it enforces Task.MaxTurns itself. Otherwise the
	// worker counts its rounds of tool calls.
	CapsTurns bool
	// Tokens and Cost report that it tells what it has used, and what that cost.
	Tokens, Cost bool
	// Attachments says how the agent takes each kind of file. It cannot take a kind that is not listed.
	Attachments map[Media]Delivery
}

// Task is the work of one attempt.
type Task struct {
	// System contains standing instructions, to be added to the agent's own.
	System string
	Prompt string
	// Attachments are the files to be delivered [Inline]. The prompt names the other files.
	Attachments []Attachment
	// Conversation, if set, is to be carried on. If the agent no longer has
	// it, the adapter starts afresh: the prompt is complete without it.
	Conversation *Conversation

	// Dir is the workspace, where the Launcher starts every process.
	Dir string
	// Writable, unless empty, lists the only folders of Dir that may be
	// changed. The worker checks that afterwards, so an adapter need not.
	Writable []string
	// Scratch is a private folder outside the workspace that lasts as long as
	// the attempt. Unless it is read-only, the agent must be able to write there.
	Scratch     string
	Permissions Permissions
	// Confined reports that the Launcher's processes are in a sandbox which holds them
	// to Permissions. The agent must not start a sandbox of its own within that.
	Confined bool
	// Guard is set in a sandbox, which confines only the Launcher's processes. An agent that
	// reads or writes files in the worker's own process must pass each path to it first.
	Guard func(path string, write bool) error
	// MaxTurns caps the model's turns. Zero is no cap.
	MaxTurns int
	// Servers are to be started, and all their tools allowed, whatever the permissions.
	Servers []Server
	// Verify checks the step's evidence, for an agent that loops by itself. It
	// returns what is still wrong, or "".
	Verify func(context.Context) string

	Launcher Launcher
	// Getenv reads the environment that the Launcher's processes get.
	Getenv func(name string) string
	// Emit takes each event as it happens, from one goroutine at a time. It may
	// end the context, as for a budget or a loop.
	Emit func(Event)
	// Log adds whole lines to the attempt's log, for what no process prints.
	Log io.Writer
}

// Permissions say what an agent may do, as far as its own controls can tell.
type Permissions string

// The permissions.
const (
	// ReadOnly reads the workspace, and changes nothing.
	ReadOnly Permissions = "read-only"
	// Edit edits the workspace and runs commands.
	Edit Permissions = "edit"
	// Full lifts all of the agent's own restrictions.
	Full Permissions = "full"
)

// Server is an MCP server that speaks on its standard input and output.
type Server struct {
	// Name is made of ASCII letters, digits and hyphens.
	Name    string
	Program string
	Args    []string
}

// Conversation identifies a conversation that an agent can carry on.
type Conversation struct {
	ID string `json:"id"`
	// Reported is the last cumulative usage that the agent gave for it, so
	// that the next report is charged only for what it adds.
	Reported meter.Usage `json:"reported,omitzero"`
}

// Outcome is what an agent reported. Without a Failure it only claims to have
// finished: the evidence decides whether the step is done.
type Outcome struct {
	Failure *Failure
	// Message is the agent's last message.
	Message string
	// Conversation is set if it can be carried on, after a failure or a stop too.
	Conversation *Conversation
	// Obstacles are things that may explain missing work, such as a denied tool.
	Obstacles []string
}

// Failure is an agent's own report that it did not finish. Its type comes from
// structured events and the exit status, never from words in the conversation.
type Failure struct {
	Type escalation.Type
	// Message is the whole cause. For a login or a setup it says what to do.
	Message string
	// Reset is when a limit ends, or zero if that was not stated.
	Reset time.Time
}
