package antigravity

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/agents/internal/provider"
	"github.com/ralphfactory/ralph-factory/meter"
)

// event is one line of --output-format stream-json. Event names the field that is set.
type event struct {
	Event        string
	Conversation string `json:"conversation_id"`
	Init         struct {
		Conversation string `json:"conversation_id"`
		Model        string
	}
	Step   step `json:"step_update"`
	Result result
}

type step struct {
	Index int    `json:"step_index"`
	Type  string `json:"step_type"`
	State string
	Delta string `json:"text_delta"`
	Usage tokens
	Tool  string `json:"tool_name"`
	Info  struct {
		Parameters json.RawMessage
		Output     string
		Error      struct{ Message string }
	} `json:"tool_info"`
}

type result struct {
	Conversation            string `json:"conversation_id"`
	Status, Response, Error string
	// Usage covers the whole conversation.
	Usage  tokens
	Denied []struct{ Action string } `json:"denied_actions"`
}

type tokens struct {
	Input     int64 `json:"input_tokens"`
	Output    int64 `json:"output_tokens"`
	CacheRead int64 `json:"cache_read_tokens"`
}

// usage takes the input to leave out what was read from the cache.
func (t tokens) usage() meter.Usage {
	return meter.Usage{InputTokens: t.Input + t.CacheRead, OutputTokens: t.Output, CacheReadTokens: t.CacheRead}
}

// stream gathers what the CLI's events say.
type stream struct {
	headless.Report
	getenv func(string) string
	model  string
	// earlier is what the conversation had used before this attempt, and steps what its steps have since.
	earlier, steps meter.Usage
	// warning is the last error step's text, which may say why the run has ended.
	warning string
	result  *result
}

func newStream(task agents.Task) *stream {
	s := &stream{Report: headless.Report{Emit: task.Emit}, getenv: task.Getenv}
	if task.Conversation != nil {
		s.earlier = task.Conversation.Reported
		s.Conversation.Reported = s.earlier
	}
	return s
}

func (s *stream) State() headless.State {
	if s.result != nil {
		return headless.Finished
	}
	return headless.Working
}

func (s *stream) Read(line []byte) {
	var e event
	if !headless.Decode(line, &e) {
		return
	}
	switch e.Event {
	case "init":
		s.Conversation.ID, s.model = cmp.Or(e.Conversation, e.Init.Conversation), e.Init.Model
	case "step_update":
		s.step(e.Step)
	case "result":
		s.finish(e.Result)
	}
}

func (s *stream) step(u step) {
	done := u.State == "DONE" || u.State == "ERROR"
	switch u.Type {
	case "agent_response":
		s.Hear(u.Delta)
		if done {
			s.Heard()
			s.steps = s.steps.Add(u.Usage.usage())
			s.Conversation.Reported = s.earlier.Add(s.steps)
			s.Used(s.steps, s.model)
		}
	case "tool":
		if call := strconv.Itoa(u.Index); done {
			s.Call(call, u.Tool, u.Info.Parameters)
			s.Result(call, cmp.Or(u.Info.Output, u.Info.Error.Message), u.State == "ERROR" || u.Info.Error.Message != "")
		}
	case "error_message":
		if u.Delta != "" {
			s.warning = u.Delta
			s.Trouble(u.Delta)
		}
	}
}

func (s *stream) finish(r result) {
	s.Heard()
	s.result = &r
	if r.Status == "SUCCESS" {
		s.Conversation.ID = cmp.Or(r.Conversation, s.Conversation.ID)
		s.Message = cmp.Or(strings.TrimSpace(r.Response), s.Message)
	}
	if total := r.Usage.usage(); total.Tokens() > 0 {
		s.Conversation.Reported = total
		s.Used(total.Since(s.earlier), s.model)
	}
	for _, denied := range r.Denied {
		s.Denied(denied.Action, "it needs an approval")
	}
}

func (s *stream) Outcome(ending headless.Ending) agents.Outcome {
	switch r := s.result; {
	case r == nil:
		return s.Conclude(ending.Unfinished())
	case r.Status == "SUCCESS":
		return s.Conclude(ending.AfterSuccess())
	default:
		return s.Conclude(s.classify(cmp.Or(r.Error, s.warning, "antigravity ended with the status "+r.Status)))
	}
}

var (
	statusCode = regexp.MustCompile(`(?i)\b(?:code|status|error)"?:? ?([45]\d\d)\b`)
	loggedOut  = regexp.MustCompile(`(?i)authentication (failed|required)|unauthenticated|(sign|log) in`)
)

func (s *stream) classify(message string) *agents.Failure {
	e := provider.Error{Message: message}
	if m := statusCode.FindStringSubmatch(message); m != nil {
		e.Status, _ = strconv.Atoi(m[1])
	} else if loggedOut.MatchString(message) {
		e.Status = 401
	}
	return e.Failure(provider.Now(s.getenv))
}
