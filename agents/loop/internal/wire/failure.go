package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/ralphfactory/ralph-factory/agents/internal/provider"
	"github.com/ralphfactory/ralph-factory/agents/loop"
	"github.com/ralphfactory/ralph-factory/escalation"
	"github.com/ralphfactory/ralph-factory/internal/text"
)

const maxMessageBytes = 1000

// Truncated is the [loop.Reply] Problem of a reply that reached the output limit.
const Truncated = "Your reply was cut off at the output limit. Carry on in smaller steps."

// Broken is the failure of a stream that did not reach its last event. The
// cause is the SDK's error, if it has one.
func Broken(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, ok := errors.AsType[*loop.Error](cause); ok {
		return failure
	}
	message := "the reply ended before it was complete"
	if cause != nil {
		message += ": " + brief(cause.Error())
	}
	return &loop.Error{Type: escalation.Unavailable, Message: message}
}

// Streamed is the failure that a provider sent within a stream, as JSON. Its
// code stands in for the status, which had already been given as a success.
func Streamed(said string) error {
	detail := readError([]byte(said))
	status := statusOf(fmt.Sprint(detail.Type, detail.Code))
	if code, ok := detail.Code.(float64); ok && code >= http.StatusBadRequest {
		status = int(code)
	}
	return classify(provider.Error{Status: status, Message: brief(detail.Message), Body: said})
}

// namedStatuses are tried in order on an error's type and code.
var namedStatuses = []struct {
	names  *regexp.Regexp
	status int
}{
	{regexp.MustCompile(`rate_limit|slow_down`), http.StatusTooManyRequests},
	{regexp.MustCompile(`authentication|permission`), http.StatusUnauthorized},
	{regexp.MustCompile(`invalid_|policy|content_filter|image`), http.StatusBadRequest},
	{regexp.MustCompile(`not_found`), http.StatusNotFound},
}

func statusOf(names string) int {
	for _, named := range namedStatuses {
		if named.names.MatchString(names) {
			return named.status
		}
	}
	return http.StatusInternalServerError
}

// Declined is the failure of a model that would not, or could not, answer.
func Declined(why string) error {
	return &loop.Error{Type: escalation.Error, Message: "the model gave no answer: " + brief(why)}
}

func unreachable(host string, cause error) error {
	failure := &loop.Error{Type: escalation.Unavailable, Message: fmt.Sprintf("%s cannot be reached: %v", host, cause)}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](cause)
	if _, plain := errors.AsType[tls.RecordHeaderError](cause); plain || untrusted {
		failure.Type = escalation.Setup // Waiting will not mend it.
	}
	return failure
}

func refused(response *http.Response, said []byte) error {
	headline := fmt.Sprintf("%s answered %d: ", response.Request.URL.Host, response.StatusCode)
	if response.StatusCode < http.StatusBadRequest {
		return &loop.Error{Type: escalation.Setup, Message: headline + "the base URL redirects to " + brief(response.Header.Get("Location"))}
	}
	return classify(provider.Error{
		Status: response.StatusCode, Body: string(said), RetryAfter: response.Header.Get("Retry-After"),
		Message: headline + cmp.Or(brief(readError(said).Message), http.StatusText(response.StatusCode)),
	})
}

func classify(e provider.Error) error {
	f := e.Failure(time.Now())
	return &loop.Error{Type: f.Type, Message: f.Message, Reset: f.Reset}
}

type errorDetail struct {
	Type, Message string
	Code          any
}

// readError takes an error that is or is not inside an "error" field. What has
// no message is its own.
func readError(said []byte) errorDetail {
	var outer struct {
		errorDetail
		Error errorDetail
	}
	_ = json.Unmarshal(said, &outer) // What did fit is of use.
	if outer.Error.Message != "" {
		return outer.Error
	}
	outer.Message = cmp.Or(outer.Message, string(said))
	return outer.errorDetail
}

func brief(s string) string { return text.Line(text.Head(strings.TrimSpace(s), maxMessageBytes)) }
