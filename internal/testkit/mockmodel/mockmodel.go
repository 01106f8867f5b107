// Package mockmodel is a scripted stand-in for model providers, on loopback.
//
// One server speaks Anthropic Messages, OpenAI Responses, OpenAI Chat
// Completions and Gemini, streaming or not. The request's path picks which.
package mockmodel

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// What a reply reports as its usage unless its Turn says otherwise. Input
// includes the cached tokens.
const (
	InputTokens  = 1000
	CachedTokens = 600
	OutputTokens = 50
)

// Summary answers every request that offers no tools, such as for a title.
const Summary = "Mock summary."

// Turn is one reply of the model. Whichever of its parts are set go out
// together, in the order of the fields.
type Turn struct {
	Thinking string
	Text     string

	// Shell is a command for whichever shell tool the request offers.
	Shell string

	// Tool calls the offered tool of this name, else one whose name ends in it,
	// so that a bare name finds an MCP tool under any client's prefix. A tool
	// that is not offered is called as written.
	Tool string
	// Args are Tool's arguments.
	Args map[string]any
	// RawArgs replaces Args with text that need not be JSON.
	RawArgs string

	// Usage replaces the usual figures.
	Usage *Usage

	// Fault spoils the reply.
	Fault Fault
	// RetryAfter is the wait that a RateLimit names, if any, in whole seconds.
	RetryAfter time.Duration
	// Status, if set, has Body sent as it is in place of the reply. With 200, Body is a stream of events.
	Status int
	Body   string
	// Header is added to the response.
	Header map[string]string
	// Pace is the pause before each event of a streamed reply.
	Pace time.Duration
}

// Usage is the tokens of one reply. Input includes Cached.
type Usage struct{ Input, Cached, Output int }

// Server is a running mock.
type Server struct {
	// URL has no path. OpenAI's clients want "/v1" added.
	URL string

	choose  func(Request) Turn
	closing <-chan struct{}

	mu       sync.Mutex
	received []Request
	taken    int
}

// Start plays the turns in order, and the last one for ever, until the test
// ends. A request that offers no tools takes none.
func Start(t testing.TB, turns ...Turn) *Server {
	t.Helper()
	if len(turns) == 0 {
		t.Fatal("a mock model needs at least one turn")
	}
	return StartFunc(t, func(r Request) Turn { return turns[min(r.N, len(turns))-1] })
}

// StartFunc is Start with each turn chosen from its request. Calls of choose
// never overlap, and it must not call the Server's methods.
func StartFunc(t testing.TB, choose func(Request) Turn) *Server {
	t.Helper()
	s := &Server{choose: choose, closing: t.Context().Done()}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Requests returns the bodies of the requests that took a turn.
func (s *Server) Requests() []string {
	var bodies []string
	for _, r := range s.Received() {
		if r.N > 0 {
			bodies = append(bodies, r.Body)
		}
	}
	return bodies
}

// Received returns every request for a reply, whether or not it took a turn.
func (s *Server) Received() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.received)
}

// take records a request, and returns its turn and a number that no other has.
func (s *Server) take(r Request) (Turn, int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	turn := Turn{Text: Summary}
	if len(r.Tools) > 0 {
		s.taken++
		r.N = s.taken
		turn = s.choose(r)
	}
	s.received = append(s.received, r)
	return turn, len(s.received)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // The client is gone.
	}
	if strings.HasSuffix(r.URL.Path, "/count_tokens") || strings.HasSuffix(r.URL.Path, ":countTokens") {
		writeJSON(w, http.StatusOK, object{"input_tokens": len(body) / 4, "totalTokens": len(body) / 4})
		return
	}
	protocol, ok := protocolOf(r)
	if !ok {
		writeJSON(w, http.StatusNotFound, object{"error": object{"message": "the mock does not serve " + r.URL.Path}})
		return
	}
	request, err := parseRequest(protocol, r, body)
	if err != nil {
		writeJSON(w, http.StatusBadRequest, object{"error": object{"message": err.Error()}})
		return
	}

	turn, id := s.take(request)
	for name, value := range turn.Header {
		w.Header().Set(name, value)
	}
	if turn.Status != 0 {
		writeRaw(w, turn.Status, turn.Body)
		return
	}
	switch turn.Fault {
	case Hang:
		select {
		case <-r.Context().Done():
		case <-s.closing:
		}
		panic(http.ErrAbortHandler)
	case "", Cut, EndEarly:
		newReply(id, request, turn).write(w, request, turn.Fault, turn.Pace)
	default:
		refuse(w, protocol, turn)
	}
}
