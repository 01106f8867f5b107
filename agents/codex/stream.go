package codex

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/agents/internal/provider"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
)

// event is one line of "codex exec --json".
type event struct {
	Type    string
	Thread  string `json:"thread_id"`
	Message string
	Error   struct{ Message string }
	Item    item
	Usage   tokens
}

// item is a message or a tool call. Its type says which fields are set.
type item struct {
	ID, Type, Status string
	Text, Message    string

	Command string
	Output  string `json:"aggregated_output"`
	Changes json.RawMessage
	Query   string

	Server, Tool string
	Arguments    json.RawMessage
	Result       struct{ Content []struct{ Text string } }
	Error        struct{ Message string }
}

// stream gathers what the CLI's events say.
type stream struct {
	headless.Report
	getenv  func(string) string
	rollout rollout
	// earlier is what the conversation had used before this attempt.
	earlier meter.Usage
	// userSetRetries leaves Codex to its own retries.
	userSetRetries bool

	state headless.State
	// cause is the error that ended the turn, or that Codex is waiting out.
	cause string
}

func newStream(task agents.Task, user config) *stream {
	s := &stream{getenv: task.Getenv, rollout: rollout{home: home(task)}, userSetRetries: user.setsRetries()}
	s.Emit = task.Emit
	if task.Conversation != nil {
		s.earlier = task.Conversation.Reported
		s.Conversation.Reported = s.earlier
	}
	return s
}

func (s *stream) State() headless.State { return s.state }

func (s *stream) Read(line []byte) {
	var e event
	if !headless.Decode(line, &e) {
		return
	}
	switch e.Type {
	case "thread.started":
		s.Conversation.ID = e.Thread
	case "item.started", "item.completed":
		s.item(e.Item, e.Type == "item.completed")
		s.catchUp()
	case "error":
		s.trouble(e.Message)
	case "turn.completed":
		s.state, s.cause = headless.Finished, ""
		s.rollout.poll(s.Conversation.ID)
		s.count(e.Usage.usage())
	case "turn.failed":
		s.state, s.cause = headless.Finished, cmp.Or(e.Error.Message, "the turn failed")
	}
}

func (s *stream) item(i item, done bool) {
	if i.Type == "error" {
		s.Trouble(i.Message)
		return
	}
	if s.state == headless.Waiting {
		s.state, s.cause = headless.Working, ""
	}
	switch {
	case i.Type == "command_execution":
		s.tool(i, done, "shell", headless.JSON(headless.Object{"command": i.Command}), i.Output)
		if i.Status == "declined" || i.Status == "failed" && strings.HasPrefix(i.Output, "bwrap: ") {
			s.Denied("shell", "Codex's sandbox did not run it (permissions: full needs none): "+i.Output)
		}
	case i.Type == "mcp_tool_call":
		var parts []string
		for _, part := range i.Result.Content {
			parts = append(parts, part.Text)
		}
		s.tool(i, done, i.Server+"."+i.Tool, string(i.Arguments), cmp.Or(i.Error.Message, strings.Join(parts, "\n")))
		if i.Error.Message != "" {
			s.Obstacle("the tool " + i.Tool + " could not be called: " + i.Error.Message)
		}
	case !done:
	case i.Type == "agent_message":
		s.Say(i.Text)
	case i.Type == "reasoning":
		s.Think(i.Text)
	case i.Type == "web_search":
		s.Call(i.ID, i.Type, []byte(headless.JSON(headless.Object{"query": i.Query})))
		s.Result(i.ID, "", false)
	case i.Type == "file_change":
		// The patch is not told. Without the id, two edits of a file would look like a repeat.
		s.Call(i.ID, "apply_patch", i.Changes)
		if i.Status == "failed" {
			s.Result(i.ID, i.Status, true)
		} else {
			s.Result(i.ID, "applied as "+i.ID, false)
		}
	}
}

func (s *stream) tool(i item, done bool, name, arguments, output string) {
	if done {
		s.Result(i.ID, output, i.Status != "completed")
	} else {
		s.Call(i.ID, name, []byte(arguments))
	}
}

// trouble notes a failed request. Codex's retries take seconds, and may end in
// a change of transport, unless it waits for a limit or for the network.
func (s *stream) trouble(message string) {
	s.Trouble(message)
	if s.userSetRetries || s.state == headless.Finished {
		return
	}
	s.state, s.cause = headless.Working, ""
	if strings.Contains(message, "waiting for network") || s.classify(message).Type == escalation.RateLimit {
		s.state, s.cause = headless.Waiting, message
	}
}

// catchUp counts what the rollout has that is new.
func (s *stream) catchUp() {
	s.rollout.poll(s.Conversation.ID)
	if s.rollout.total.Tokens() > s.Conversation.Reported.Tokens() {
		s.count(s.rollout.total)
	}
}

func (s *stream) count(total meter.Usage) {
	s.Conversation.Reported, s.Subscription = total, s.rollout.covered
	s.Used(total.Since(s.earlier), s.rollout.model)
}

func (s *stream) Outcome(ending headless.Ending) agents.Outcome {
	s.catchUp()
	switch {
	case s.state == headless.Finished && s.cause == "":
		return s.Conclude(ending.AfterSuccess())
	case s.state == headless.Finished, s.state == headless.Waiting && ending.Stopped:
		return s.Conclude(s.classify(s.cause))
	default:
		return s.Conclude(ending.Unfinished())
	}
}

var statusCode = regexp.MustCompile(`(?:unexpected status|last status:) (\d{3})`)

// wordings are Codex's own words for the errors whose status it does not give.
var wordings = []struct {
	status int
	words  *regexp.Regexp
}{
	{402, regexp.MustCompile(`^Quota exceeded|out of credits|upgrade to Plus`)},
	{401, regexp.MustCompile(`^Missing environment variable|could not be refreshed|(log|sign) in again`)},
	{429, regexp.MustCompile(`hit your usage limit|rate limit exceeded`)},
	{503, regexp.MustCompile(`at capacity|high demand|stream disconnected|waiting for network|error sending request|reading the server response`)},
}

// ownErrors are the errors of Codex's own that are more than a failed turn.
var ownErrors = []struct {
	kind  escalation.Type
	words *regexp.Regexp
}{
	{escalation.Budget, regexp.MustCompile(`^budget reached|token budget exhausted`)},
	{escalation.Setup, regexp.MustCompile(`^(sandbox error: (seccomp|Landlock)|codex-linux-sandbox was required|duplicate tool)`)},
	{escalation.Error, regexp.MustCompile(`reason: (content_filter|max_output_tokens)`)}, // These are worded as a lost stream.
}

// classify reads an error of the turn, which Codex gives only in prose.
func (s *stream) classify(message string) *agents.Failure {
	for _, own := range ownErrors {
		if own.words.MatchString(message) {
			return &agents.Failure{Type: own.kind, Message: message}
		}
	}
	e := provider.Error{Message: message}
	if m := statusCode.FindStringSubmatch(message); m != nil {
		e.Status, _ = strconv.Atoi(m[1])
	}
	for _, w := range wordings {
		if e.Status == 0 && w.words.MatchString(message) {
			e.Status = w.status
		}
	}
	return e.Failure(provider.Now(s.getenv))
}
