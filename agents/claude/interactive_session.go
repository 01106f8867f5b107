package claude

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/agents/internal/provider"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
)

// The hooks that a run is given.
const (
	hookStart        = "SessionStart"
	hookPrompt       = "UserPromptSubmit"
	hookStop         = "Stop"
	hookFailure      = "StopFailure"
	hookPermission   = "PermissionRequest"
	hookNotification = "Notification"
)

const unattended = "This is beyond the permissions of this unattended run, and nobody is here to approve it."

// record is one line of a transcript, or what a hook was told.
type record struct {
	// The fields of a hook. Agent is set in a subagent.
	Hook       string           `json:"hook_event_name"`
	Session    string           `json:"session_id"`
	Transcript string           `json:"transcript_path"`
	Agent      string           `json:"agent_id"`
	Tool       string           `json:"tool_name"`
	Said       string           `json:"last_assistant_message"`
	Tasks      []backgroundTask `json:"background_tasks"`

	Type, Subtype string
	Timestamp     string
	Subagent      bool   `json:"isSidechain"`
	SubagentID    string `json:"agentId"`
	Message       json.RawMessage
	// Operation is on the queue of messages that will begin another turn.
	Operation string
	Delegated int                   `json:"pendingBackgroundAgentCount"`
	Models    map[string]modelUsage `json:"modelUsage"`

	// The fields of a failed request. A hook has only Error.
	Error  string
	Status int                      `json:"apiErrorStatus"`
	Limit  struct{ ResetsAt int64 } `json:"quotaLimits"`
}

// bookkeeping are the types of record that are not worth logging. Some repeat the whole prompt.
var bookkeeping = []string{
	"api-request", "api-request-blob", "api-request-shape", "atis-latch", "attachment",
	"file-history-snapshot", "last-prompt", "mode", "permission-mode", "tools-used",
}

// session gathers what the hooks and the transcripts of one run say.
type session struct {
	reader
	task  agents.Task
	began time.Time
	// transcript is the file's path, once a hook has told it.
	transcript string
	// live is set by the first message of this run, and earlier is the conversation's usage before it.
	live    bool
	earlier meter.Usage

	// stop is the last Stop or StopFailure hook. The user's own Stop hooks may
	// keep the turn going, so it is over only when the transcript says so too.
	stop     *record
	turnOver bool
	// delegated and queued count the subagents at work, and the messages that wait.
	delegated, queued int
	// refused is the last request, if that failed.
	refused record
	// done reports that no turn is left, and stalled that the CLI waits for a person.
	done, stalled bool
}

func newSession(task agents.Task) *session {
	s := &session{task: task, began: time.Now().Truncate(time.Millisecond)}
	s.Emit, s.Subscription = task.Emit, hasSubscription(task)
	return s
}

func (s *session) started() bool { return s.transcript != "" }

func (s *session) failed() bool { return s.stop != nil && s.stop.Hook == hookFailure }

// waits reports whether the agent waits for a subagent or a command in the background.
func (s *session) waits() bool { return s.delegated > 0 || len(s.background.awaited) > 0 }

// over reports whether the CLI has nothing more to do by itself.
func (s *session) over() bool {
	s.done = s.done || s.stop != nil && s.turnOver && !s.waits() && s.queued <= 0
	return s.done || s.failed() || s.stalled
}

// standstill notes that the screen has come to rest. That is an end too, if
// the turn is over or there is no transcript to say so.
func (s *session) standstill() {
	s.stalled, s.done = true, s.stop != nil && (s.turnOver || !s.live)
}

// State never changes, because the console stops the CLI, and goes on reading.
func (s *session) State() headless.State { return headless.Working }

func (s *session) Read(line []byte) {
	var r record
	readable := headless.Decode(line, &r)
	if at, err := time.Parse(time.RFC3339, r.Timestamp); err == nil && at.Before(s.began) || slices.Contains(bookkeeping, r.Type) {
		return
	}
	_, _ = s.task.Log.Write(line) // The worker reports a log that fails.
	switch {
	case !readable:
	case r.Hook != "":
		s.hook(r)
	case r.Type == "user", r.Type == "assistant":
		s.message(r)
	case r.Type == "cost-state":
		s.settle(r.Models)
	case r.Subagent:
	case r.Subtype == "turn_duration":
		s.turnOver, s.delegated = true, r.Delegated
	case r.Operation == "enqueue":
		s.queued++
	case r.Operation != "":
		s.queued, s.turnOver = s.queued-1, false
	}
}

func (s *session) hook(r record) {
	switch r.Hook {
	case hookPermission:
		s.Denied(r.Tool, unattended)
	case hookNotification:
		s.stalled = true
	case hookStart:
		if r.Agent == "" {
			s.Conversation.ID, s.transcript = r.Session, r.Transcript
		}
	case hookStop, hookFailure:
		if r.Agent == "" && !s.failed() {
			s.stop = &r
			s.background.changed(r.Tasks)
			s.background.turnEnded(s.task.Getenv)
		}
	}
}

func (s *session) message(r record) {
	var m message
	if !headless.Decode(r.Message, &m) {
		return
	}
	s.live, s.Subagent = true, r.SubagentID
	if !r.Subagent {
		s.turnOver = false
	}
	switch {
	case r.Type == "user":
		s.user(m)
	case r.Error != "":
		s.Trouble(m.Content.String())
		r.Said = m.Content.String()
		if !r.Subagent {
			s.refused = r
		}
	default:
		s.assistant(m)
	}
}

// settle takes the usage of the whole conversation, which the CLI records as
// it exits. Unlike the messages, it has the cost, and covers compactions.
func (s *session) settle(models map[string]modelUsage) {
	total := sum(models)
	if !s.live {
		s.earlier = total
	} else if used := total.Since(s.earlier); used.Tokens() > 0 && used.Tokens() >= s.usage.Tokens() {
		s.usage = used
		s.Used(used, s.model)
	}
}

// Outcome gives no weight to the exit status of a CLI that has ended its turn, since it never exits by itself.
func (s *session) Outcome(ending headless.Ending) agents.Outcome {
	switch {
	case s.failed():
		return s.Conclude(s.failure())
	case s.over() && s.done:
		s.Message = cmp.Or(s.stop.Said, s.Message)
		return s.Conclude(nil)
	case s.stop != nil && s.turnOver && s.delegated == 0 && len(s.background.awaited) > 0 && ending.Stopped:
		s.Message = cmp.Or(s.stop.Said, s.Message)
		return s.Conclude(s.background.abandoned())
	case !s.stalled:
		return s.Conclude(ending.Unfinished())
	case s.live:
		return s.Conclude(&agents.Failure{Type: escalation.Error, Message: "claude stopped to wait for a person. Its screen ended with:\n" + ending.Stderr})
	default:
		return s.Conclude(&agents.Failure{Type: escalation.Setup, Message: "claude did not take up the prompt. " +
			"Run it by hand in the project, and settle what it asks; if hooks are forbidden there, use headless mode. Its screen ended with:\n" + ending.Stderr})
	}
}

func (s *session) failure() *agents.Failure {
	e := apiError{kind: s.stop.Error, status: s.refused.Status, message: cmp.Or(s.stop.Said, s.refused.Said, s.stop.Error)}
	if at := s.refused.Limit.ResetsAt; at > 0 {
		e.reset = time.Unix(at, 0)
	}
	return e.failure(provider.Now(s.task.Getenv))
}
