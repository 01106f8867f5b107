package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/agents/internal/provider"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/meter"
)

// event is one line of --output-format stream-json.
type event struct {
	Type, Subtype string
	Session       string `json:"session_id"`
	// Message is an object in a conversation's events, and text in a system event.
	Message json.RawMessage
	// Parent is set in the events of a subagent.
	Parent string `json:"parent_tool_use_id"`
	// Error is the kind of a failed request, in an assistant event or a retry event.
	Error  string
	Status int `json:"api_error_status"`

	// The fields of system events.
	Tool      string                          `json:"tool_name"`
	Servers   []struct{ Name, Status string } `json:"mcp_servers"`
	KeySource string                          `json:"apiKeySource"`
	Tasks     []backgroundTask
	Retries   int   `json:"max_retries"`
	DelayMS   int64 `json:"retry_delay_ms"`

	Limit struct {
		Status         string
		ResetsAt       int64
		IsUsingOverage bool
	} `json:"rate_limit_info"`

	// The fields of a result. An API failure has the subtype "success", so only IsError tells.
	IsError bool   `json:"is_error"`
	Reason  string `json:"terminal_reason"`
	Result  string
	Errors  []string
	// Models covers the turn with its subagents and compactions. Older versions
	// have only Usage, for the turn's main thread, and Cost, for the whole conversation.
	Models map[string]modelUsage `json:"model_usage_since_last_result"`
	Usage  tokens
	Cost   *float64 `json:"total_cost_usd"`
}

type modelUsage struct {
	Input      int64    `json:"inputTokens"`
	CacheRead  int64    `json:"cacheReadInputTokens"`
	CacheWrite int64    `json:"cacheCreationInputTokens"`
	Output     int64    `json:"outputTokens"`
	Cost       *float64 `json:"costUSD"`
}

func sum(models map[string]modelUsage) (total meter.Usage) {
	for _, m := range models {
		used := tokens{m.Input, m.CacheRead, m.CacheWrite, m.Output}.usage()
		used.CostUSD = m.Cost
		total = total.Add(used)
	}
	return total
}

// stream gathers what the CLI's events say.
type stream struct {
	reader
	getenv func(string) string
	plan   plan
	// result is the last turn's result, or nil while a turn is under way.
	result *event
	// settled is the usage of the turns that have a result.
	settled meter.Usage
	// refused is the kind of error of the last request, if that failed.
	refused string
	// reset is the end of a usage limit that has been reached.
	reset time.Time
	// delayed is a failure that the CLI has set out to wait out, for too long.
	delayed *agents.Failure
}

func newStream(task agents.Task) *stream {
	s := &stream{getenv: task.Getenv}
	s.Emit = task.Emit
	if task.Conversation != nil {
		s.Conversation.Reported = task.Conversation.Reported
	}
	return s
}

func (s *stream) State() headless.State {
	switch {
	case s.delayed != nil:
		return headless.Stuck
	case s.result != nil:
		return s.background.state()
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
	case "system":
		s.system(e)
	case "assistant", "user":
		s.message(e)
	case "rate_limit_event":
		s.reset = time.Time{}
		s.plan.confirmed, s.plan.overage = true, s.plan.overage || e.Limit.IsUsingOverage
		if e.Limit.Status == "rejected" && e.Limit.ResetsAt > 0 {
			s.reset = time.Unix(e.Limit.ResetsAt, 0)
		}
	case "result":
		s.result = &e
		s.background.turnEnded(s.getenv)
		s.settle(e)
	}
	s.plan.replied = s.plan.replied || e.Type == "user" || e.Type == "result"
	if s.Subscription != s.plan.covers() {
		s.Subscription = s.plan.covers()
		s.Used(s.usage, s.model)
	}
}

func (s *stream) system(e event) {
	switch e.Subtype {
	case "init":
		s.Conversation.ID, s.result = e.Session, nil
		s.plan.keyless = e.KeySource == "none"
		for _, server := range e.Servers {
			if server.Status == "failed" {
				s.Obstacle(fmt.Sprintf("the MCP server %s failed to start", server.Name))
			}
		}
	case "background_tasks_changed":
		s.background.changed(e.Tasks)
	case "api_retry":
		s.retry(e)
	case "permission_denied":
		var why string
		_ = json.Unmarshal(e.Message, &why) // The denial counts without its reason too.
		s.Denied(e.Tool, why)
	}
}

// retry notes a failed request. A limit on retries other than the factory's was set by the user, who means the CLI to wait.
func (s *stream) retry(e event) {
	delay := time.Duration(e.DelayMS) * time.Millisecond
	message := fmt.Sprintf("a request failed (%s), and may be repeated in %v", e.Error, delay.Round(time.Second))
	s.Trouble(message)
	if delay > headless.Patience && e.Retries == headless.Retries {
		s.delayed = &agents.Failure{Type: escalation.Unavailable, Message: message, Reset: time.Now().Add(delay)}
		if e.Error == "rate_limit" {
			s.delayed.Type = escalation.RateLimit
		}
	}
}

func (s *stream) message(e event) {
	var m message
	if !headless.Decode(e.Message, &m) {
		return
	}
	if e.Type == "user" {
		s.user(m)
		return
	}
	s.result, s.Subagent = nil, e.Parent
	if e.Parent == "" {
		s.refused = e.Error
	}
	if e.Error != "" {
		s.Trouble(m.Content.String())
	} else {
		s.assistant(m)
	}
}

// settle replaces what the turn's messages told of its usage, which leaves out
// most of the output, by what its result tells.
func (s *stream) settle(result event) {
	total := meter.Usage{CostUSD: result.Cost}
	turn := result.Usage.usage()
	turn.CostUSD = total.Since(s.Conversation.Reported).CostUSD
	if result.Models != nil {
		turn = sum(result.Models)
	}
	if usd, _ := turn.Cost(); usd == 0 && turn.Tokens() == 0 {
		return
	}
	s.Conversation.Reported, s.settled = total, s.settled.Add(turn)
	s.usage = s.settled
	s.Used(s.usage, s.model)
}

func (s *stream) Outcome(ending headless.Ending) agents.Outcome {
	switch {
	case s.delayed != nil:
		return s.Conclude(s.delayed)
	case s.result == nil:
		return s.Conclude(ending.Unfinished())
	case s.result.IsError:
		return s.Conclude(s.failure(*s.result))
	default:
		s.Message = cmp.Or(s.result.Result, s.Message)
		return s.Conclude(cmp.Or(s.background.abandoned(), ending.AfterSuccess()))
	}
}

// endings are the types of the reasons and subtypes of a result that tell more than that it failed.
var endings = map[string]escalation.Type{
	"prompt_too_long": escalation.ContextOverflow, "blocking_limit": escalation.ContextOverflow,
	"rapid_refill_breaker": escalation.ContextOverflow, // The context fills up again straight after each compaction.
	"error_max_turns":      escalation.ToolLoop, "max_turns": escalation.ToolLoop,
	"error_max_budget_usd": escalation.Budget, "budget_exhausted": escalation.Budget,
	"turn_setup_failed": escalation.Setup,
}

func (s *stream) failure(result event) *agents.Failure {
	message := cmp.Or(result.Result, strings.Join(result.Errors, "\n"), result.Subtype)
	switch t := cmp.Or(endings[result.Reason], endings[result.Subtype]); {
	case t != "":
		return &agents.Failure{Type: t, Message: message}
	case s.refused == "" && result.Status == 0 && result.Reason != "api_error":
		return &agents.Failure{Type: escalation.Error, Message: message}
	default:
		return apiError{kind: s.refused, status: result.Status, message: message, reset: s.reset}.failure(provider.Now(s.getenv))
	}
}
