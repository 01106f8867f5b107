// Package openai calls OpenAI's models, and the models of any server that speaks its
// Chat Completions API. A base URL usually ends in "/v1".
package openai

import (
	"context"
	"encoding/base64"
	"errors"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/agents/loop/internal/wire"
)

var openAI = wire.Provider{URL: "https://api.openai.com/v1", URLVariable: "OPENAI_BASE_URL", KeyVariables: []string{"OPENAI_API_KEY"}}

// New returns a model that speaks the Responses API at OpenAI's own address, and
// Chat Completions, which more servers know, at any other. The usual variables
// are OPENAI_API_KEY and OPENAI_BASE_URL.
func New(e loop.Endpoint) (loop.Model, error) {
	e, err := openAI.Access(e)
	if err != nil {
		return nil, err
	}
	if openAI.Owns(e.BaseURL) {
		return newResponses(e), nil
	}
	return newChat(e), nil
}

// Responses is [New] with the Responses API at any address.
func Responses(e loop.Endpoint) (loop.Model, error) {
	e, err := openAI.Access(e)
	if err != nil {
		return nil, err
	}
	return newResponses(e), nil
}

// XAI returns one of xAI's models. The usual variable is XAI_API_KEY.
func XAI(e loop.Endpoint) (loop.Model, error) {
	return chatAt(wire.Provider{URL: "https://api.x.ai/v1", KeyVariables: []string{"XAI_API_KEY"}}, e)
}

// DeepSeek returns one of DeepSeek's models. The usual variable is DEEPSEEK_API_KEY.
func DeepSeek(e loop.Endpoint) (loop.Model, error) {
	return chatAt(wire.Provider{URL: "https://api.deepseek.com", KeyVariables: []string{"DEEPSEEK_API_KEY"}}, e)
}

// Compatible returns a model of a server such as Ollama or vLLM. It needs a base
// URL, and reads no variable.
func Compatible(e loop.Endpoint) (loop.Model, error) { return chatAt(wire.Provider{}, e) }

func chatAt(p wire.Provider, e loop.Endpoint) (loop.Model, error) {
	e, err := p.Access(e)
	if err != nil {
		return nil, err
	}
	return newChat(e), nil
}

// options are for a service, which unlike a client takes nothing from this
// process's environment.
func options(e loop.Endpoint) []option.RequestOption {
	all := []option.RequestOption{option.WithBaseURL(e.BaseURL), option.WithHTTPClient(wire.Client()), option.WithMaxRetries(0)}
	if e.APIKey != "" {
		all = append(all, option.WithAPIKey(e.APIKey))
	}
	return all
}

// broken is the failure of a stream that did not reach its end.
func broken(ctx context.Context, cause error) error {
	if sent, ok := errors.AsType[*ssestream.StreamError](cause); ok {
		return wire.Streamed(string(sent.Event.Data))
	}
	return wire.Broken(ctx, cause)
}

func dataURL(f loop.File) string {
	return "data:" + f.MIMEType + ";base64," + base64.StdEncoding.EncodeToString(f.Data)
}
