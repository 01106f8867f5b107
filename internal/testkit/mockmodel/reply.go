package mockmodel

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// Signature is the opaque proof that comes with thinking, and that a client has
// to send back. It is valid base64, as Gemini's clients require.
const Signature = "bW9jayBzaWduYXR1cmUh"

type object = map[string]any

// reply is a model's message, in no protocol yet.
type reply struct {
	id             int
	model          string
	thinking, text string
	calls          []call
	usage          Usage
}

func newReply(id int, request Request, turn Turn) reply {
	r := reply{
		id: id, model: request.Model, thinking: turn.Thinking, text: turn.Text, calls: request.calls(turn),
		usage: Usage{Input: InputTokens, Cached: CachedTokens, Output: OutputTokens},
	}
	if turn.Usage != nil {
		r.usage = *turn.Usage
	}
	for i := range r.calls {
		r.calls[i].id = fmt.Sprintf("%d_%d", id, i)
	}
	return r
}

// renderers give a reply both whole and as the server-sent events of a stream.
var renderers = map[Protocol]func(reply) (whole object, events []string){
	Anthropic: reply.anthropic, Responses: reply.responses, Chat: reply.chat, Gemini: reply.gemini,
}

func (r reply) write(w http.ResponseWriter, request Request, fault Fault, pace time.Duration) {
	whole, events := renderers[request.Protocol](r)
	kind, pieces := "text/event-stream", events
	if !request.Stream {
		kind, pieces = "application/json", halves(encode(whole))
	}
	if fault != "" {
		pieces = pieces[:len(pieces)/2]
	}
	w.Header().Set("Content-Type", kind)
	for _, piece := range pieces {
		if pace > 0 {
			_ = http.NewResponseController(w).Flush() // The client may have been killed.
			time.Sleep(pace)
		}
		_, _ = io.WriteString(w, piece) // As above.
	}
	if fault == Cut {
		_ = http.NewResponseController(w).Flush() // As above.
		panic(http.ErrAbortHandler)
	}
}

func writeJSON(w http.ResponseWriter, status int, body object) { writeRaw(w, status, encode(body)) }

func writeRaw(w http.ResponseWriter, status int, body string) {
	w.Header().Set("Content-Type", "application/json")
	if strings.HasPrefix(body, "data:") {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // The client may have been killed.
}

// event is a server-sent event with a name, which its data repeats as "type".
func event(name string, fields object) string {
	fields["type"] = name
	return "event: " + name + "\n" + data(fields)
}

// data is a server-sent event without a name.
func data(fields object) string { return "data: " + encode(fields) + "\n\n" }

// halves splits text into two deltas, so that a client has to join them.
func halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

func encode(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprint("a turn cannot be written as JSON: ", err))
	}
	return string(encoded)
}
