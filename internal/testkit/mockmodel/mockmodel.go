// Package mockmodel is a scripted stand-in for a model provider, on loopback.
package mockmodel

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// What every reply reports as its usage. Input includes the cached tokens.
const (
	InputTokens  = 1000
	CachedTokens = 600
	OutputTokens = 50
)

// Turn is one reply of the model: text, a shell command to run, or both.
type Turn struct {
	Text  string
	Shell string
}

// Server plays turns in order, and the last one for ever. A request that offers
// no tools, such as for a title, takes none.
type Server struct {
	URL string

	mu       sync.Mutex
	turns    []Turn
	requests []string
}

// Start serves the Anthropic Messages API until the test ends.
func Start(t testing.TB, turns ...Turn) *Server {
	t.Helper()
	s := &Server{turns: turns}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/messages", s.messages)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests returns the bodies of the requests that took a turn.
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// take returns the next turn, and its number.
func (s *Server) take(body []byte) (Turn, int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, string(body))
	return s.turns[min(len(s.requests), len(s.turns))-1], len(s.requests)
}

type object = map[string]any

func (s *Server) messages(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model string
		Tools []json.RawMessage
	}
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &request) != nil {
		http.Error(w, "the request is not JSON", http.StatusBadRequest)
		return
	}
	turn, n := Turn{Text: "Mock summary."}, 0
	if len(request.Tools) > 0 {
		turn, n = s.take(body)
	}

	var stream strings.Builder
	send := func(kind string, event object) {
		event["type"] = kind
		data, _ := json.Marshal(event)
		fmt.Fprintf(&stream, "event: %s\ndata: %s\n\n", kind, data)
	}
	index, stop := 0, "end_turn"
	block := func(start, delta object) {
		send("content_block_start", object{"index": index, "content_block": start})
		send("content_block_delta", object{"index": index, "delta": delta})
		send("content_block_stop", object{"index": index})
		index++
	}

	send("message_start", object{"message": object{
		"id": fmt.Sprint("msg_", n), "type": "message", "role": "assistant", "model": request.Model, "content": []any{},
		"usage": object{"input_tokens": InputTokens - CachedTokens, "cache_read_input_tokens": CachedTokens, "output_tokens": 1},
	}})
	if turn.Text != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": turn.Text})
	}
	if turn.Shell != "" {
		input, _ := json.Marshal(object{"command": turn.Shell})
		block(
			object{"type": "tool_use", "id": fmt.Sprint("toolu_", n), "name": "Bash", "input": object{}},
			object{"type": "input_json_delta", "partial_json": string(input)},
		)
		stop = "tool_use"
	}
	send("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": OutputTokens}})
	send("message_stop", object{})

	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, stream.String()) // The CLI may have been killed.
}
