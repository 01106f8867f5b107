package gemini

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/agents/internal/provider"
	"github.com/ralphfactory/ralph-factory/escalation"
)

// event is one line of --output-format stream-json.
type event struct {
	Type    string
	Session string `json:"session_id"`

	Role, Content string

	Call       string `json:"tool_id"`
	Tool       string `json:"tool_name"`
	Parameters json.RawMessage
	Output     string

	// Status and Error describe a tool's result, or the run's result.
	Status  string
	Error   struct{ Type, Message string }
	Message string
	Stats   *stats
}

// stream gathers what the CLI's events say.
type stream struct {
	headless.Report
	getenv         func(string) string
	record         record
	userSetRetries bool

	result *event
	// warning is the last error event, which may say why the run has ended.
	warning string
	// limit is a provider's limit that the CLI has set out to wait for, for too long.
	limit *agents.Failure
	// loginError is why the CLI could not log in. It then exits as for any other fault.
	loginError string
}

func newStream(task agents.Task, h home) *stream {
	return &stream{
		Report: headless.Report{Emit: task.Emit, Subscription: h.subscription}, getenv: task.Getenv, userSetRetries: h.userSetRetries,
		record: record{home: h.dir, start: time.Now()},
	}
}

func (s *stream) State() headless.State {
	switch {
	case s.result != nil:
		return headless.Finished
	case s.limit != nil:
		return headless.Stuck
	default:
		return headless.Working
	}
}

func (s *stream) Read(line []byte) {
	var e event
	if !headless.Decode(line, &e) {
		return
	}
	switch e.Type {
	case "init":
		s.Conversation.ID = e.Session
	case "message":
		if e.Role == "assistant" {
			s.Hear(e.Content)
		}
	case "tool_use":
		s.Heard()
		s.Call(e.Call, e.Tool, e.Parameters)
	case "tool_result":
		s.Heard()
		s.Result(e.Call, cmp.Or(e.Output, e.Error.Message), e.Status == "error")
		if e.Error.Type == "tool_not_registered" || e.Error.Type == "policy_violation" {
			s.Obstacle("a tool was denied: " + e.Error.Message)
		}
		s.catchUp()
	case "error":
		s.warning = e.Message
		s.Trouble(e.Message)
	case "result":
		s.Heard()
		s.result = &e
		if e.Stats != nil {
			s.Used(e.Stats.usage(), e.Stats.mainModel())
		}
	}
}

// catchUp counts what the CLI's record has that is new.
func (s *stream) catchUp() {
	if s.record.poll(s.Conversation.ID) {
		s.Used(s.record.usage, s.record.model)
	}
}

var loginFailed = regexp.MustCompile(`(?:^|: )((?:IneligibleTier|ProjectIdRequired|ValidationRequired)Error: .*)`)

var quotaWait = regexp.MustCompile(`\. Retrying after (\d+ms)\.\.\.\s*$`)

// ReadStderr notices a wait for a quota and a broken server, of which the stream says nothing.
func (s *stream) ReadStderr(line []byte) (routine bool) {
	if m := quotaWait.FindSubmatch(line); m != nil && !s.userSetRetries {
		if wait, _ := time.ParseDuration(string(m[1])); wait > headless.Patience {
			s.limit = &agents.Failure{Type: escalation.RateLimit, Message: "a quota is used up: " + strings.TrimSpace(string(line)), Reset: time.Now().Add(wait)}
		}
	}
	if m := loginFailed.FindSubmatch(line); m != nil && s.loginError == "" {
		s.loginError = strings.TrimSpace(string(m[1]))
	}
	if bytes.HasPrefix(line, []byte("MCP issues detected")) {
		s.Obstacle("an MCP server failed to start")
	}
	return banner.Match(line)
}

var banner = regexp.MustCompile(`^(YOLO mode is enabled|Ripgrep is not available|Warning: \S+ support not detected|\[STARTUP\]|\s+at )`)

// exits are the failures that the CLI's own exit statuses stand for.
var exits = map[int]escalation.Type{
	41: escalation.Auth, 44: escalation.Setup, 52: escalation.Setup, 53: escalation.ToolLoop, 55: escalation.Setup,
}

func (s *stream) Outcome(ending headless.Ending) agents.Outcome {
	if s.result == nil {
		s.catchUp()
	}
	f := s.failure(ending)
	if t, ok := exits[ending.Code]; ok && f != nil {
		f.Type = t
	}
	return s.Conclude(f)
}

func (s *stream) failure(ending headless.Ending) *agents.Failure {
	switch r := s.result; {
	case r == nil && s.limit != nil:
		return s.limit
	case r == nil && s.loginError != "":
		return &agents.Failure{Type: escalation.Auth, Message: s.loginError}
	case r == nil:
		return ending.Unfinished()
	case r.Status != "success":
		e := provider.Error{Status: httpStatus(ending.Code), Message: cmp.Or(r.Error.Message, s.warning, r.Status)}
		return e.Failure(provider.Now(s.getenv))
	// In the next two cases the CLI gives up, and calls that success.
	case strings.HasPrefix(s.warning, "Loop detected"), strings.HasPrefix(s.warning, "Maximum session turns"):
		return &agents.Failure{Type: escalation.ToolLoop, Message: s.warning}
	case r.Stats != nil && r.Stats.Models != nil && len(r.Stats.Models) == 0 && s.Message == "" && s.warning == "":
		return &agents.Failure{Type: escalation.ContextOverflow, Message: "gemini asked the model nothing, as it does when a prompt would not fit"}
	default:
		return ending.AfterSuccess()
	}
}

// httpStatus returns the status of the request that failed, or 0. The CLI exits with its low byte.
func httpStatus(exit int) int {
	if status := 256 + exit; status >= 400 {
		return status
	}
	return 0
}
