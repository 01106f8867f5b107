package acp

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/ralphfactory/ralph-factory/agents"
	"github.com/ralphfactory/ralph-factory/agents/internal/headless"
	"github.com/ralphfactory/ralph-factory/agents/internal/provider"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const (
	checkStart = "Check that the agent's bin and args, or its command, start it in ACP mode."

	codeAuthRequired = -32000
	maxError         = 4 << 10
	// signalled is the least exit status by which a shell tells of a signal.
	signalled = 128
)

// verdict is a failure as an error.
type verdict agents.Failure

func (v *verdict) Error() string { return v.Message }

func failed(kind escalation.Type, format string, args ...any) *verdict {
	return &verdict{Type: kind, Message: fmt.Sprintf(format, args...)}
}

// stopped returns what is wrong with a reason for ending a turn. After an unknown reason, the evidence decides.
func stopped(reason sdk.StopReason) error {
	switch reason {
	case sdk.StopReasonMaxTokens:
		return failed(escalation.ContextOverflow, "the agent ran out of tokens")
	case sdk.StopReasonMaxTurnRequests:
		return failed(escalation.ToolLoop, "the agent reached its limit of model requests, or found itself in a loop")
	case sdk.StopReasonRefusal:
		return failed(escalation.Error, "the agent refused to go on")
	case sdk.StopReasonCancelled:
		return failed(escalation.Error, "the agent's turn was cancelled")
	default:
		return nil
	}
}

// failure classifies what the conversation ended with. After a whole turn the
// exit status means nothing: the protocol has no way to ask an agent to exit.
func (s *session) failure(err error, ending headless.Ending) *agents.Failure {
	if err == nil {
		return nil
	}
	if v, ok := errors.AsType[*verdict](err); ok {
		return (*agents.Failure)(v)
	}
	if refusal := s.refusal.Load(); refusal != nil && !s.cancelled {
		return s.refused(refusal)
	}
	f := ending.Unfinished()
	if s.agent == nil && !s.cancelled && ending.Code >= 0 && ending.Code < signalled {
		f.Type, f.Message = escalation.Setup, f.Message+"\n"+checkStart
	}
	return f
}

// refused classifies an error with which the agent answered a request.
func (s *session) refused(e *sdk.RequestError) *agents.Failure {
	message := e.Message
	if data := string(e.Data); data != "" && data != "null" {
		message += " " + data
	}
	message = text.Head(message, maxError)
	f := provider.Error{Status: status(e.Code, message), Message: message}.Failure(provider.Now(s.task.Getenv))
	switch {
	case f.Type == escalation.Auth:
		f.Message += "\n" + s.login()
	case f.Type != escalation.Error, s.asked == sdk.AgentMethodSessionPrompt:
	case s.asked == methodSetModel, s.asked == sdk.AgentMethodSessionSetConfigOption:
		f.Type, f.Message = escalation.Setup, fmt.Sprintf("the ACP agent did not accept the model %q: %s", s.model, message)
	default:
		f.Type, f.Message = escalation.Setup, fmt.Sprintf("the ACP agent refused %s: %s", s.asked, message)
	}
	return f
}

func (s *session) login() string {
	advice := "To log in, use the agent's own command, or set its API key. If the credit is used up, add more."
	if s.agent == nil {
		return advice
	}
	var ways []string
	for _, method := range s.agent.AuthMethods {
		if m := method.Agent; m != nil {
			ways = append(ways, *cmp.Or(m.Description, &m.Name))
		}
	}
	if len(ways) > 0 {
		advice += " It offers: " + text.Head(strings.Join(ways, "; "), maxError)
	}
	return advice
}

var (
	statedStatus = regexp.MustCompile(`(?i)\b(?:status|status[ _]?code|code|error|http)["': ]+([45]\d\d)\b`)
	// impliedStatuses are tried in order.
	impliedStatuses = []struct {
		words  *regexp.Regexp
		status int
	}{
		{regexp.MustCompile(`(?i)ContextOverflow|context_?window_?exceeded`), http.StatusRequestEntityTooLarge},
		{regexp.MustCompile(`(?i)(rate|usage)[ _-]?limit|too many requests|resource[ _]exhausted|hit your .*limit`), http.StatusTooManyRequests},
		{regexp.MustCompile(`(?i)exceeded your current quota`), http.StatusPaymentRequired},
		{regexp.MustCompile(`(?i)unauthori[sz]ed|authentication|ProviderAuth|not logged in`), http.StatusUnauthorized},
		{regexp.MustCompile(`(?i)overloaded|server[ _](had an )?error|service unavailable|bad gateway|at capacity`), http.StatusServiceUnavailable},
	}
)

// status returns the HTTP status behind an agent's error, or 0. The protocol has
// no place for it: some agents give it as the code, and others only the provider's words.
func status(code int, message string) int {
	if code >= http.StatusBadRequest && code < 600 {
		return code
	}
	if m := statedStatus.FindStringSubmatch(message); m != nil {
		stated, _ := strconv.Atoi(m[1])
		return stated
	}
	for _, implied := range impliedStatuses {
		if implied.words.MatchString(message) {
			return implied.status
		}
	}
	if code == codeAuthRequired {
		return http.StatusUnauthorized
	}
	return 0
}
