// Package wire contains what the providers' packages share: where a model is, the
// HTTP client, and how failures become the ladder's types.
package wire

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/escalation"
)

// Provider is a provider's own address, and its usual variables.
type Provider struct {
	URL         string
	URLVariable string
	// KeyVariables are tried in order.
	KeyVariables []string
}

// Access returns the endpoint with its address and its key filled in.
func (p Provider) Access(e loop.Endpoint) (loop.Endpoint, error) {
	if e.Model == "" {
		return e, errors.New("the model has no name")
	}
	if e.Getenv == nil {
		e.Getenv = os.Getenv
	}
	if e.BaseURL == "" && p.URLVariable != "" {
		e.BaseURL = e.Getenv(p.URLVariable)
	}
	e.BaseURL = cmp.Or(e.BaseURL, p.URL)
	if address, err := url.Parse(e.BaseURL); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return e, fmt.Errorf("the base URL %q is not an http or https address", e.BaseURL)
	}
	for _, name := range p.KeyVariables {
		e.APIKey = cmp.Or(e.APIKey, strings.TrimSpace(e.Getenv(name)))
	}
	if e.APIKey == "" && p.Owns(e.BaseURL) {
		return e, &loop.Error{Type: escalation.Auth, Message: "there is no API key: set " + strings.Join(p.KeyVariables, " or ")}
	}
	return e, nil
}

// Owns reports whether an address is on the provider's own host.
func (p Provider) Owns(address string) bool {
	own, _ := url.Parse(p.URL)
	given, err := url.Parse(address)
	return err == nil && own != nil && own.Host != "" && strings.EqualFold(own.Hostname(), given.Hostname())
}
