package mockmodel

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
)

// Protocol is a provider's wire format.
type Protocol string

// The protocols that a Server speaks.
const (
	Anthropic Protocol = "anthropic"
	Responses Protocol = "responses"
	Chat      Protocol = "chat"
	Gemini    Protocol = "gemini"
)

// Request is what a client asked the model.
type Request struct {
	// N counts the requests that offer tools, from 1. It is 0 for the others.
	N        int
	Protocol Protocol
	Model    string
	Stream   bool
	Header   http.Header
	Body     string
	// Tools are the names of the tools on offer.
	Tools []string

	namespaces map[string]string // By tool; only Responses has them.
}

// Contains reports whether any string in the body holds the text, however JSON
// has escaped it.
func (r Request) Contains(text string) bool {
	decoder := json.NewDecoder(strings.NewReader(r.Body))
	for {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		if s, ok := token.(string); ok && strings.Contains(s, text) {
			return true
		}
	}
}

func protocolOf(r *http.Request) (Protocol, bool) {
	for suffix, protocol := range map[string]Protocol{
		"/messages": Anthropic, "/responses": Responses, "/chat/completions": Chat,
		":generateContent": Gemini, ":streamGenerateContent": Gemini,
	} {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, suffix) {
			return protocol, true
		}
	}
	return "", false
}

// offer is an entry in a list of tools, in any protocol.
type offer struct {
	Type, Name           string
	Function             *offer  // Chat
	Tools                []offer // A namespace of Responses
	FunctionDeclarations []offer // Gemini
}

func parseRequest(protocol Protocol, r *http.Request, body []byte) (Request, error) {
	var fields struct {
		Model  string
		Stream bool
		Tools  []offer
		Input  json.RawMessage
	}
	if err := json.Unmarshal(body, &fields); err != nil {
		return Request{}, fmt.Errorf("the request cannot be read: %w", err)
	}
	request := Request{
		Protocol: protocol, Model: fields.Model, Stream: fields.Stream,
		Header: r.Header, Body: string(body), namespaces: map[string]string{},
	}
	if protocol == Gemini {
		model, method, _ := strings.Cut(path.Base(r.URL.Path), ":")
		request.Model, request.Stream = model, method == "streamGenerateContent"
	}
	request.add(fields.Tools, "")

	// Responses may carry tools in its input items too, unless the input is plain text.
	var items []struct{ Tools []offer }
	if json.Unmarshal(fields.Input, &items) == nil {
		for _, item := range items {
			request.add(item.Tools, "")
		}
	}
	return request, nil
}

func (r *Request) add(offers []offer, namespace string) {
	for _, o := range offers {
		switch {
		case o.Function != nil:
			r.add([]offer{*o.Function}, namespace)
		case o.Type == "namespace":
			r.add(o.Tools, o.Name)
		case o.Name != "":
			r.Tools = append(r.Tools, o.Name)
			r.namespaces[o.Name] = namespace
		default:
			r.add(o.FunctionDeclarations, namespace)
		}
	}
}
