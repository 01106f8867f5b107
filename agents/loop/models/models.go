// Package models makes a model from a name such as "anthropic/claude-sonnet-4-5".
// It links every provider's SDK. A program that needs only one provider imports
// that provider's package instead.
package models

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/agents/loop/anthropic"
	"github.com/ralphfactory/ralph-factory/agents/loop/google"
	"github.com/ralphfactory/ralph-factory/agents/loop/openai"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

var providers = map[string]func(loop.Endpoint) (loop.Model, error){
	"anthropic":        anthropic.New,
	"deepseek":         openai.DeepSeek,
	"google":           google.New,
	"openai":           openai.New,
	"openai-responses": openai.Responses,
	"xai":              openai.XAI,
}

// Open returns the model that e.Model names as "provider/model". The providers
// are anthropic, deepseek, google, openai, openai-responses and xai. Any other
// stands for an OpenAI-compatible server at e.BaseURL, whose key, if it has
// one, is in a variable named after it: "ollama/qwen3" reads OLLAMA_API_KEY.
func Open(e loop.Endpoint) (loop.Model, error) {
	provider, model, _ := strings.Cut(e.Model, "/")
	if provider == "" || model == "" {
		return nil, fmt.Errorf("the model %q is not named as provider/model", e.Model)
	}
	e.Model = model
	if open, known := providers[provider]; known {
		return open(e)
	}
	if e.BaseURL == "" {
		return nil, fmt.Errorf("the provider %q is not known, so it needs a base URL%s", provider, text.Choices(provider, slices.Sorted(maps.Keys(providers))))
	}
	if e.Getenv == nil {
		e.Getenv = os.Getenv
	}
	e.APIKey = cmp.Or(e.APIKey, e.Getenv(strings.ToUpper(strings.ReplaceAll(provider, "-", "_"))+"_API_KEY"))
	return openai.Compatible(e)
}
