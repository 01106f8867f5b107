package models

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/testkit/mockmodel"
)

func failure(t *testing.T, agent loop.Agent) *loop.Error {
	t.Helper()
	_, err := agent.Run(t.Context(), "The task.")
	failed, ok := errors.AsType[*loop.Error](err)
	if !ok {
		t.Fatalf("got %v, want a provider's failure", err)
	}
	return failed
}

// answering starts a server that gives every request the same answer.
func answering(t *testing.T, status int, body string) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return server
}

func TestRefusalsGetTheLaddersTypes(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		for fault, want := range map[mockmodel.Fault]string{
			mockmodel.ContextOverflow: "context_overflow after 1", mockmodel.NoCredit: "auth after 1", mockmodel.Unauthorized: "auth after 1",
			mockmodel.RateLimit: "rate_limit after 4", mockmodel.Overloaded: "unavailable after 4", mockmodel.ServerError: "unavailable after 4",
		} {
			mock := mockmodel.Start(t, turn{Fault: fault})
			f := failure(t, d.agent(t, mock))
			if got := fmt.Sprint(f.Type, " after ", len(mock.Requests())); got != want || strings.Contains(f.Message, "{") {
				t.Errorf("%s: got %s, want %s: %s", fault, got, want, f.Message)
			}
		}

		f := failure(t, d.agent(t, mockmodel.Start(t, turn{Fault: mockmodel.RateLimit, RetryAfter: time.Hour})))
		if wait := time.Until(f.Reset); wait > time.Hour || wait < 50*time.Minute {
			t.Errorf("the limit resets in %s", wait)
		}
	})
}

func TestServersThatAreNotTheProviderAreExplained(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		gone := answering(t, 200, "")
		gone.Close()
		for want, url := range map[string]string{
			"unavailable 502: <h1>Bad gateway":      answering(t, 502, "<h1>Bad gateway</h1>").URL,
			"setup model 'm' not found":             answering(t, 404, `{"error": "model 'm' not found"}`).URL,
			"setup redirects to /elsewhere":         answering(t, 307, "").URL,
			"setup cannot be reached":               strings.Replace(answering(t, 200, "").URL, "http:", "https:", 1),
			"unavailable ended before it was compl": answering(t, 200, "<h1>Welcome</h1>").URL,
			"unavailable cannot be reached":         gone.URL,
		} {
			kind, words, _ := strings.Cut(want, " ")
			if f := failure(t, d.at(t, url)); string(f.Type) != kind || !strings.Contains(f.Message, words) {
				t.Errorf("got %s %s, want %s", f.Type, f.Message, want)
			}
		}
	})
}

func TestErrorsWithinAStreamGetTheirTypes(t *testing.T) {
	anthropic, responses, chat, gemini := dialects[0], dialects[1], dialects[2], dialects[3]
	for _, c := range []struct {
		dialect
		stream string
		want   escalation.Type
	}{
		{anthropic, "event: error\n" + `data: {"type": "error", "error": {"type": "overloaded_error", "message": "Why."}}`, escalation.Unavailable},
		{anthropic, "event: error\n" + `data: {"type": "error", "error": {"type": "rate_limit_error", "message": "Why."}}`, escalation.RateLimit},
		{responses, `data: {"type": "response.failed", "response": {"error": {"code": "context_length_exceeded", "message": "Why."}}}`, escalation.ContextOverflow},
		{responses, `data: {"type": "error", "code": "rate_limit_exceeded", "message": "Why."}`, escalation.RateLimit},
		{responses, `data: {"type": "error", "error": {"code": "insufficient_quota", "message": "Why."}}`, escalation.Auth},
		{chat, `data: {"error": {"code": 429, "message": "Why."}}`, escalation.RateLimit},
		{chat, `data: {"error": {"type": "invalid_request_error", "message": "Why."}}`, escalation.Error},
		{gemini, `data: {"error": {"code": 503, "message": "Why."}}`, escalation.Unavailable},
		{gemini, `data: {"promptFeedback": {"blockReason": "Why."}}`, escalation.Error},
	} {
		if f := failure(t, c.at(t, answering(t, 200, c.stream+"\n\n").URL)); f.Type != c.want || !strings.HasSuffix(f.Message, "Why.") {
			t.Errorf("%s: got %s: %s", c.stream, f.Type, f.Message)
		}
	}
}

func TestAReplyCutAtTheOutputLimitIsNotTakenAsFinished(t *testing.T) {
	for i, stream := range []string{
		"event: message_delta\n" + `data: {"type": "message_delta", "delta": {"stop_reason": "max_tokens"}}` + "\n\nevent: message_stop\n" + `data: {"type": "message_stop"}`,
		`data: {"type": "response.incomplete", "response": {"incomplete_details": {"reason": "max_output_tokens"}}}`,
		`data: {"choices": [{"finish_reason": "length"}]}`,
		`data: {"candidates": [{"finishReason": "MAX_TOKENS"}]}`,
	} {
		agent := dialects[i].at(t, answering(t, 200, stream+"\n\n").URL)
		agent.Limits.Turns = 2
		if result, err := agent.Run(t.Context(), "The task."); err != nil || result.Stop != loop.TurnLimit {
			t.Errorf("%s: %s, %v", dialects[i].provider, result.Stop, err)
		}
	}
}

func TestKeysAndAddressesComeOnlyFromTheGivenVariables(t *testing.T) {
	names := strings.Fields("ANTHROPIC_API_KEY OPENAI_API_KEY GEMINI_API_KEY XAI_API_KEY DEEPSEEK_API_KEY MY_HOST_API_KEY")
	for _, name := range append(names, "ANTHROPIC_AUTH_TOKEN", "OPENAI_ORG_ID") {
		t.Setenv(name, "of-the-process")
	}
	for provider, c := range map[string]struct{ key, url string }{
		"anthropic": {names[0], "ANTHROPIC_BASE_URL"}, "openai": {names[1], "OPENAI_BASE_URL"}, "openai-responses": {names[1], "OPENAI_BASE_URL"},
		"google": {names[2], "GOOGLE_GEMINI_BASE_URL"}, "xai": {key: names[3]}, "deepseek": {key: names[4]}, "my-host": {key: names[5]},
	} {
		for _, key := range []string{"the-key", ""} {
			mock := mockmodel.Start(t, turn{})
			given := map[string]string{"OPENAI_API_KEY": "of-another", c.key: key, c.url: mock.URL}
			e := loop.Endpoint{Model: provider + "/m", Getenv: func(name string) string { return given[name] }}
			if c.url == "" || key != "" {
				e.BaseURL = mock.URL // A variable is tried only without a key, so that nothing else can be reached.
			}
			model, err := Open(e)
			if err != nil {
				t.Fatal(provider, err)
			}
			verified(t, loop.Agent{Model: model})
			if sent := fmt.Sprint(mock.Received()[0].Header); !strings.Contains(sent, key) || strings.Contains(sent, "of-") {
				t.Errorf("%s with the key %q sent %s", provider, key, sent)
			}
		}
	}
}

func TestAModelThatCannotBeOpenedSaysWhy(t *testing.T) {
	for _, c := range []struct{ model, url, want string }{
		{"sonnet", "", "provider/model"},
		{"openai/", "", "provider/model"},
		{"antropic/m", "", `needs a base URL; did you mean "anthropic"`},
		{"ollama/m", "localhost:1", "not an http or https address"},
		{"anthropic/m", "", "set ANTHROPIC_API_KEY"},
		{"google/m", "", "set GOOGLE_API_KEY or GEMINI_API_KEY"},
		{"xai/m", "", "set XAI_API_KEY"},
	} {
		if _, err := Open(loop.Endpoint{Model: c.model, BaseURL: c.url, Getenv: noVariables}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %s", c.model, err, c.want)
		}
	}
}

// limitedMidway calls a tool, is then refused for some minutes, and finishes.
type limitedMidway struct{ calls, refusals int }

func (*limitedMidway) Name() string { return "m" }

func (m *limitedMidway) Generate(_ context.Context, r loop.Request) (loop.Reply, error) {
	m.calls++
	switch {
	case m.calls == 1:
		return loop.Reply{Calls: []loop.Call{{Tool: "look"}}}, nil
	case m.calls <= 1+m.refusals:
		return loop.Reply{}, &loop.Error{Type: escalation.RateLimit, Reset: time.Now().Add(time.Minute)}
	default:
		return loop.Reply{Text: fmt.Sprint(len(r.Messages), " messages")}, nil
	}
}

func TestALimitByTheMinuteDoesNotCostTheConversation(t *testing.T) {
	for refusals, want := range map[int]string{2: "3 messages", 4: ""} {
		synctest.Test(t, func(t *testing.T) {
			agent := loop.Agent{Model: &limitedMidway{refusals: refusals}, Retry: loop.Retry{LimitWait: 3 * time.Minute}}
			if result, err := agent.Run(t.Context(), "The task."); result.Text != want || (err == nil) != (want != "") {
				t.Errorf("%d refusals: got %q and %v", refusals, result.Text, err)
			}
		})
	}
}
