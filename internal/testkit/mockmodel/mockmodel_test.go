package mockmodel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

// clients make, in each protocol, a request that offers the tool "mcp_finish".
var clients = map[Protocol]struct{ path, tools string }{
	Anthropic: {"/v1/messages", `[{"name": "mcp_finish"}]`},
	Responses: {"/v1/responses", `[{"type": "namespace", "name": "n", "tools": [{"name": "mcp_finish"}]}]`},
	Chat:      {"/v1/chat/completions", `[{"type": "function", "function": {"name": "mcp_finish"}}]`},
	Gemini:    {"/v1beta/models/m:generateContent", `[{"functionDeclarations": [{"name": "mcp_finish"}]}]`},
}

type answer struct {
	status           int
	retryAfter, body string
}

func ask(ctx context.Context, s *Server, protocol Protocol, stream bool) (answer, error) {
	path := clients[protocol].path
	if stream {
		path = strings.Replace(path, ":generate", ":streamGenerate", 1)
	}
	body := fmt.Sprintf(`{"model": "m", "stream": %t, "system": "a \u003c b", "tools": %s}`, stream, clients[protocol].tools)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+path, strings.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer{}, err
	}
	data, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header.Get("Retry-After"), string(data)}, errors.Join(err, response.Body.Close())
}

func TestAWholeReplyHoldsEveryPartOfTheTurn(t *testing.T) {
	for protocol := range clients {
		s := Start(t, Turn{Thinking: "Hmm.", Text: "Finishing.", Tool: "finish", Args: map[string]any{"why": "ready"}, Usage: &Usage{Output: 777}})
		got, err := ask(t.Context(), s, protocol, false)
		if err != nil || !json.Valid([]byte(got.body)) {
			t.Fatalf("%s: %v: %s", protocol, err, got.body)
		}
		for _, want := range []string{"Hmm.", "Finishing.", `"mcp_finish"`, "ready", "777"} {
			if !strings.Contains(got.body, want) {
				t.Errorf("%s: no %s in %s", protocol, want, got.body)
			}
		}
	}
}

func TestATurnCanBeChosenFromTheRequest(t *testing.T) {
	for protocol := range clients {
		s := StartFunc(t, func(r Request) Turn { return Turn{Text: fmt.Sprint(r.N, r.Protocol, r.Model, r.Contains("a < b"))} })
		got, err := ask(t.Context(), s, protocol, false)
		if want := fmt.Sprint(1, protocol, "m", true); err != nil || !strings.Contains(got.body, want) {
			t.Errorf("%v: no %s in %s", err, want, got.body)
		}
	}
}

func TestEveryProtocolHasEveryRefusal(t *testing.T) {
	for protocol := range clients {
		for _, fault := range []Fault{ContextOverflow, RateLimit, NoCredit, Unauthorized, Overloaded, ServerError} {
			got, err := ask(t.Context(), Start(t, Turn{Fault: fault, RetryAfter: time.Minute}), protocol, true)
			var body struct{ Error struct{ Message string } }
			if err != nil || json.Unmarshal([]byte(got.body), &body) != nil || got.status < 400 || body.Error.Message == "" || got.retryAfter != "60" {
				t.Errorf("%s, %s: %v, %+v", protocol, fault, err, got)
			}
		}
	}
}

func TestASpoiltStreamStopsBeforeItsUsage(t *testing.T) {
	for protocol := range clients {
		for fault, want := range map[Fault]error{"": nil, EndEarly: nil, Cut: io.ErrUnexpectedEOF} {
			got, err := ask(t.Context(), Start(t, Turn{Text: "Some words.", Fault: fault, Usage: &Usage{Output: 987654321987}}), protocol, true)
			if !errors.Is(err, want) || got.body == "" || strings.Contains(got.body, "987654321987") != (fault == "") {
				t.Errorf("%s, %q: %v: %s", protocol, fault, err, got.body)
			}
		}
	}
}

func TestAHangLastsUntilTheClientGivesUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := StartFunc(t, func(Request) Turn {
		cancel()
		return Turn{Fault: Hang}
	})
	if _, err := ask(ctx, s, Chat, true); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
