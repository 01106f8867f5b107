package notify

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/ralphfactory/ralph-factory/internal/proc"
	"github.com/ralphfactory/ralph-factory/internal/text"
	"github.com/ralphfactory/ralph-factory/internal/text/envref"
	"github.com/ralphfactory/ralph-factory/internal/text/secret"
	"github.com/ralphfactory/ralph-factory/workflows"
)

// Send delivers a message. Its error contains no secret.
type Send func(context.Context, Message) error

// Outlet is where a process sends from.
type Outlet struct {
	// Dir is where commands run. Env is their environment, and fills references.
	Dir    string
	Env    []string
	Masker secret.Masker
}

// Open fails for a webhook whose references cannot be filled.
func (o Outlet) Open(r workflows.Notify) (Send, error) {
	if r.Command != "" {
		return func(ctx context.Context, m Message) error { return o.run(ctx, r, m) }, nil
	}
	address, err := envref.Expand(r.Webhook, o.lookup)
	address = strings.TrimSpace(address)
	if err == nil {
		err = workflows.CheckWebhook(address)
	}
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"ralph-factory"}}
	for name, value := range r.Headers {
		value, err = envref.Expand(value, o.lookup)
		if err != nil {
			return nil, err
		}
		header.Set(name, value)
	}
	if r.Format == "" && strings.HasPrefix(address, "https://hooks.slack.com/") {
		r.Format = "slack"
	}
	return func(ctx context.Context, m Message) error { return post(ctx, address, header, encode(m, r.Format)) }, nil
}

func (o Outlet) lookup(name string) (string, bool) {
	for _, entry := range slices.Backward(o.Env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value, true
		}
	}
	return "", false
}

// encode returns one line.
func encode(m Message, format string) *bytes.Buffer {
	var (
		body  bytes.Buffer
		value any = m
	)
	if format == "slack" {
		value = map[string]string{"text": m.slack()}
	}
	out := json.NewEncoder(&body)
	out.SetEscapeHTML(false)
	_ = out.Encode(value) // It contains nothing that cannot be encoded.
	return &body
}

func post(ctx context.Context, address string, header http.Header, body *bytes.Buffer) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, body)
	if err != nil {
		return withoutAddress(err)
	}
	request.Header, request.Close = header.Clone(), true
	// A redirect would turn the POST into a GET, whose success means nothing.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	_ = response.Body.Close() // The status says all.
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

func withoutAddress(err error) error {
	if full, ok := errors.AsType[*url.Error](err); ok {
		return full.Err
	}
	return err
}

func (o Outlet) run(ctx context.Context, r workflows.Notify, m Message) error {
	stderr := &text.Tail{Limit: 4 << 10}
	// The caller's bound leaves no time for grace.
	exit, err := proc.Run(ctx, proc.Command{
		Owner: proc.NewOwner(rand.Text()), Script: r.Command, Dir: o.Dir, Env: slices.Concat(o.Env, m.variables()),
		Stdin: encode(m, r.Format), Stdout: io.Discard, Stderr: stderr, Hurry: ctx.Done(),
	})
	switch {
	case err != nil:
		return err
	case exit.Stopped:
		return fmt.Errorf("the command was stopped: %w", context.Cause(ctx))
	case exit.Code != 0:
		return fmt.Errorf("the command failed: %s", text.Line(exit.String()+"\n"+o.Masker.String(stderr.String())))
	default:
		return nil
	}
}
